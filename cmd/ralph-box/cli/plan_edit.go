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

var featureTypes = []string{"feature", "bug", "refactor", "test", "spike"}

func (p *planApp) addCommand() *cobra.Command {
	var f plan.Feature
	cmd := &cobra.Command{
		Use:     `add "what to build"`,
		Short:   "Add a feature, written as the plan's others are",
		Example: `  ralph-box plan add "Sums of negative numbers are wrong" --type bug --priority high --depends-on 002`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.Description, f.Type = strings.Join(args, " "), strings.ToLower(f.Type); !slices.Contains(featureTypes, f.Type) {
				return problem.Usage("--type %q is not valid", f.Type).WithFix("it must be %s", strings.Join(featureTypes, " or "))
			}
			return p.edit(cmd, "Added", func(desk *planstore.Desk, before *plan.Plan, err error) (after *plan.Plan, added plan.Feature, _ error) {
				if err != nil {
					after, err = desk.AddFirst(f, err)
					added.Position = 1
				} else {
					after, added, err = before.Add(f)
				}
				if err == nil && (before == nil || before.Check() == nil) {
					err = after.Check()
				}
				return after, added, err
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.ID, "id", "", "its `id` (default: the next in the plan's pattern)")
	flags.StringVar(&f.Type, "type", "feature", "its `type`: "+strings.Join(featureTypes, ", "))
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
			return p.change(cmd, "Blocked", args[0], func(before *plan.Plan, f plan.Feature) (*plan.Plan, error) {
				if !f.IsOpen() {
					return nil, problem.Usage("feature %s is not open, so there is nothing to block", f.ID).WithFix("first run `ralph-box plan reopen %s`", args[0])
				}
				return before.Block(f, strings.TrimSpace(strings.Join(append(args[1:], reason), " ")), -1)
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
			return p.change(cmd, "Unblocked", args[0], (*plan.Plan).Unblock)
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
				err := p.edit(cmd, "Reopened", func(desk *planstore.Desk, before *plan.Plan, err error) (_ *plan.Plan, f plan.Feature, _ error) {
					if err == nil {
						f, err = before.Lookup(name)
					}
					if err == nil {
						err = desk.Reopened(f)
					}
					if err != nil {
						return nil, f, err
					}
					after, err := before.Reopen(f)
					return after, f, err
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
			desk, err := p.openDesk(cmd)
			if err != nil {
				return err
			}
			defer desk.Close()
			var outcome struct {
				Changed bool `json:"changed"`
			}
			if outcome.Changed, err = desk.Merged(); err != nil {
				return err
			}
			return result(p.app, p.asJSON, outcome, "The next run of "+desk.Name()+" builds on HEAD\n")
		},
	}
}

func (p *planApp) change(cmd *cobra.Command, verb, name string, change func(*plan.Plan, plan.Feature) (*plan.Plan, error)) error {
	return p.edit(cmd, verb, func(_ *planstore.Desk, before *plan.Plan, err error) (_ *plan.Plan, f plan.Feature, _ error) {
		if err == nil {
			f, err = before.Lookup(name)
		}
		if err != nil {
			return nil, f, err
		}
		after, err := change(before, f)
		return after, f, err
	})
}

// A planEdit gets the plan, or why it cannot be read, and names the feature that it changes.
type planEdit func(*planstore.Desk, *plan.Plan, error) (*plan.Plan, plan.Feature, error)

// edit prints that feature as the edit leaves it.
func (p *planApp) edit(cmd *cobra.Command, verb string, edit planEdit) error {
	desk, err := p.openDesk(cmd)
	if err != nil {
		return err
	}
	defer desk.Close()
	var shown terminal.Feature
	unsent, err := desk.Edit(cmd.Context(), func(before *plan.Plan, err error) (*plan.Plan, error) {
		after, f, err := edit(desk, before, err)
		if err != nil {
			return nil, err
		}
		if shown = terminal.NewPlan("", after).Features[f.Position-1]; before != nil && slices.Equal(after.Bytes(), before.Bytes()) {
			verb = "Nothing to change for"
		}
		return after, nil
	})
	if err != nil {
		return err
	}
	if unsent != nil {
		p.view.Warn(fmt.Sprintf("%s gets this with the next `ralph-box plan` or `ralph-box run`: %v", desk.Name(), unsent))
	}
	return result(p.app, p.asJSON, shown, fmt.Sprintf("%s %s in %s, which is %s: %s\n",
		verb, text.Line(shown.ID, 100), desk.Name(), shown.State, text.Line(shown.Description, 200)))
}
