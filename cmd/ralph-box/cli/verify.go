package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/verify/verifier"
)

func (a *app) verifyCommand() *cobra.Command {
	var scope verifier.Scope
	var asJSON, trust bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the running product against its acceptance criteria",
		Long: `Verify starts the last commit of the plan's branch in a clean box, or takes a deployed
address, and records evidence for each criterion of the features that are done. Agents
that cannot see the code observe and judge those in prose. What does not work goes back
into the plan.

Exit codes: 0 all that was checked is confirmed, 3 it is not, and the others as for run.`,
		Example: `  ralph-box verify
  ralph-box verify --spec 003 --force
  ralph-box verify --url https://staging.example.com --spec specs/checkout.md --watch`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, o, err := a.prepare(cmd, trust, asJSON)
			if err != nil {
				return err
			}
			if err := scope.ReadSpecFile(o.Repo.Dir); err != nil {
				return err
			}
			closeNotifiers := a.addNotifiers(ctx, &o)
			defer closeNotifiers()
			return verifier.Verify(ctx, o, scope)
		},
	}
	flags := cmd.Flags()
	config.AddFlags(flags, config.ForVerify)
	flags.StringVar(&scope.Spec, "spec", "", "check only this feature's `id`, or this Markdown file")
	flags.StringVar(&scope.Criterion, "criterion", "",
		"check only the criteria that have this `text`, or else the text itself")
	flags.BoolVar(&scope.DryRun, "dry-run", false, "check, and record nothing")
	flags.BoolVar(&scope.Force, "force", false, "check even if nothing is new")
	flags.BoolVar(&scope.Watch, "watch", false, "repeat until stopped, less often while nothing is new")
	flags.BoolVar(&asJSON, "json", false, jsonEventsUsage)
	flags.BoolVar(&trust, "trust", false, trustUsage)
	return cmd
}
