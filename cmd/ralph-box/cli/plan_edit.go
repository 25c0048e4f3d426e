package cli

import (
	"fmt"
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
		Use:     "unblock ID",
		Short:   "Let a blocked feature be tried again",
		Example: "  ralph-box plan unblock 004\n  ralph-box plan unblock '#4'    # by position",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.edit(cmd, "Unblocked", func(editor *planstore.Editor) (planstore.Edited, error) {
				return editor.Unblock(cmd.Context(), args[0])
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
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range args {
				err := p.edit(cmd, "Reopened", func(editor *planstore.Editor) (planstore.Edited, error) {
					return editor.Reopen(cmd.Context(), name)
				})
				if err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func (p *planApp) mergedCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "merged",
		Short: "Say that HEAD has the work of every feature that is done",
		Long: `Merged has runs build on HEAD again, and no longer on the plan's branch. They find a merge,
a rebase and most squashes by themselves, so it is for work that you took over in another way.`,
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
