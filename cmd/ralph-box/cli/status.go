package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show what is built and verified, what the run is doing and the last result of the gates",
		Long:    "Status reads the project's plan and ledger. It needs no engine, and works during a run.",
		Example: "  ralph-box status\n  ralph-box status --all\n  ralph-box status --json | jq .spent_by_feature",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			setGCPercent(shortCommandGCPercent)
			if !all {
				return a.status(cmd, asJSON)
			}
			if cmd.Flags().Changed("plan") {
				return problem.Usage("--plan is for one project, and --all for every one").
					WithFix("leave out one of the two")
			}
			root, err := state.Root()
			if err != nil {
				return err
			}
			statuses := status.All(cmd.Context(), root)
			return printResult(a, asJSON, statuses, terminal.Statuses(statuses))
		},
	}
	config.AddFlags(cmd.Flags(), config.ForStatus)
	cmd.Flags().BoolVar(&all, "all", false, "list every project, from any directory")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	return cmd
}

func (a *app) status(cmd *cobra.Command, asJSON bool) error {
	here, err := project.Locate(cmd.Context())
	if err != nil {
		return err
	}
	settings, configErr := project.LoadConfig(here.Repo.Dir, cmd.Flags())
	chosen := cmd.Flags().Changed("plan")
	if configErr != nil && chosen { // another plan's figures would mislead
		return configErr
	}
	configured, err := status.ConfiguredPlan(settings, here.Repo.Dir, here.State, chosen)
	if err != nil {
		return err
	}
	s, err := status.Of(cmd.Context(), here.Repo, here.State, configured)
	if err != nil {
		return err
	}
	if configErr != nil {
		s.Problem = configErr.Error()
	}
	return printResult(a, asJSON, s, terminal.Status(s))
}
