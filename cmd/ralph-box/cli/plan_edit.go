package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

func (p *planApp) addCommand() *cobra.Command {
	var f plan.Feature
	cmd := &cobra.Command{
		Use:   `add "what to build"`,
		Short: "Add a feature, written as the plan's others are",
		Example: `  ralph-box plan add "Sums of negative numbers are wrong"` +
			` --type bug --priority high --depends-on 002`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.Description = strings.Join(args, " ")
			f.Type = strings.ToLower(f.Type)
			if cmd.Flags().Changed("type") && !slices.Contains(plan.StandardTypes, f.Type) {
				return problem.Usage("--type %q is not valid", f.Type).
					WithFix("it must be one of %s", strings.Join(plan.StandardTypes, ", "))
			}
			return p.edit(cmd, "Added", func(editor *planstore.Editor) (planstore.Edited, error) {
				return editor.Add(cmd.Context(), f)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.ID, "id", "", "its `id` (default: the next in the plan's pattern)")
	flags.StringVar(&f.Type, "type", "",
		"its `type`: "+strings.Join(plan.StandardTypes, ", ")+" (default: what the title gives)")
	flags.StringVar(&f.Priority, "priority", "", "its `priority`: critical, high, medium, low or a number")
	flags.StringArrayVar(&f.Steps, "step", nil, "a `step`; may be repeated")
	flags.StringArrayVar(&f.TestFiles, "test-file", nil, "a test `file` that it must have; may be repeated")
	flags.StringSliceVar(&f.DependsOn, "depends-on", nil, "the `ids` of features that must be done first")
	return cmd
}

func (p *planApp) blockCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:     `block ID ["reason"]`,
		Short:   "Keep a feature from being built",
		Example: `  ralph-box plan block 004 "needs the API key"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			fullReason := strings.TrimSpace(strings.Join(args[1:], " ") + " " + reason)
			return p.edit(cmd, "Blocked", func(editor *planstore.Editor) (planstore.Edited, error) {
				return editor.Block(cmd.Context(), args[0], fullReason)
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "the `reason`, in place of the argument")
	return cmd
}

func (p *planApp) unblockCommand() *cobra.Command {
	return &cobra.Command{
		Use:   `unblock ID ["answer"]`,
		Short: "Let a blocked feature be tried again, with your answer in its prompt",
		Example: `  ralph-box plan unblock 004 "round half up"
  ralph-box plan unblock '#4'    # by position`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			answer := strings.TrimSpace(strings.Join(args[1:], " "))
			return p.edit(cmd, "Unblocked", func(editor *planstore.Editor) (planstore.Edited, error) {
				edited, err := editor.Unblock(cmd.Context(), args[0], answer)
				edited.Changed = edited.Changed || answer != ""
				return edited, err
			})
		},
	}
}

func (p *planApp) reopenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "reopen ID...",
		Short:   "Have features that are done or skipped built again",
		Example: "  ralph-box plan reopen 002 003",
		Args:    cobra.MinimumNArgs(1),
		RunE:    p.editEach("Reopened", (*planstore.Editor).Reopen),
	}
}

func (p *planApp) doneCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "done ID...",
		Short:   "Mark features done, on your own word",
		Example: "  ralph-box plan done 004",
		Args:    cobra.MinimumNArgs(1),
		PreRunE: refuseAgents,
		RunE:    p.editEach("Marked", (*planstore.Editor).MarkDone),
	}
}

func (p *planApp) skipCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "skip ID...",
		Short:   "Give features up, so that nothing waits for them",
		Example: "  ralph-box plan skip 004 007",
		Args:    cobra.MinimumNArgs(1),
		PreRunE: refuseAgents,
		RunE:    p.editEach("Marked", (*planstore.Editor).Skip),
	}
}

// refuseAgents tells an agent why a command is not for it. In a box, the command could only change a copy of the plan.
func refuseAgents(cmd *cobra.Command, _ []string) error {
	if os.Getenv("RALPH_ROLE") == "" {
		return nil
	}
	return problem.Usage("`%s` is for the user, and not for an agent", cmd.CommandPath()).
		WithFix("if the feature needs no change, end your last message with <no-change>the reason</no-change>")
}

// editEach returns a RunE that makes one edit to each feature that the arguments name.
func (p *planApp) editEach(
	verb string, edit func(*planstore.Editor, context.Context, string) (planstore.Edited, error),
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		for _, name := range args {
			err := p.edit(cmd, verb, func(editor *planstore.Editor) (planstore.Edited, error) {
				return edit(editor, cmd.Context(), name)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func (p *planApp) mergedCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "merged",
		Short: "Say that HEAD has the work of every feature that is done",
		Long: `Merged has runs build on HEAD again, and no longer on the plan's branch. They find a merge,
a rebase and most squashes by themselves, so it is for work that you took over in another way.
The work also leaves the report and the inbox, unless HEAD is the plan's own branch.`,
		Example: "  ralph-box plan merged",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			editor, err := p.openEditor(cmd)
			if err != nil {
				return err
			}
			defer editor.Close()
			var outcome struct {
				Changed bool `json:"changed"`
			}
			outcome.Changed, err = editor.MarkMerged()
			if err != nil {
				return err
			}
			return printResult(p.app, p.asJSON, outcome, "The next run of "+editor.Name()+" builds on HEAD\n")
		},
	}
}

// edit makes an edit to one feature, and prints the feature as the edit leaves it. verb says what was done.
func (p *planApp) edit(cmd *cobra.Command, verb string, edit func(*planstore.Editor) (planstore.Edited, error)) error {
	editor, err := p.openEditor(cmd)
	if err != nil {
		return err
	}
	defer editor.Close()
	edited, err := edit(editor)
	if err != nil {
		return err
	}
	p.warnIfUnsent(editor, edited.Unsent)
	if !edited.Changed {
		verb = "Nothing to change for"
	}
	feature := terminal.NewPlan("", edited.Plan).Features[edited.Position-1]
	words := fmt.Sprintf("%s %s in %s, which is %s: %s\n",
		verb, text.Line(feature.ID, 100), editor.Name(), feature.State, text.Line(feature.Description, 200))
	return printResult(p.app, p.asJSON, feature, words)
}

// warnIfUnsent tells the user if an edit was written, but could not be sent to the plan's store.
func (p *planApp) warnIfUnsent(editor *planstore.Editor, unsent error) {
	if unsent != nil {
		const format = "%s gets this with the next `ralph-box plan` or `ralph-box run`: %v"
		p.view.Warn(fmt.Sprintf(format, editor.Name(), unsent))
	}
}
