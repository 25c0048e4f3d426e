package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/cleanup"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

func (a *app) cleanCommand() *cobra.Command {
	var asJSON bool
	var options cleanup.Options
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove this project's containers, volumes, old images and old runs",
		Long: `Clean removes the project's containers and its boxes' checkouts, the images that were built
for it but the latest, and the events and gate logs of all runs but the latest five. Work
that those runs saved stays, unless you pass --saved-work. So do the checkouts of a run
that crashed, and the evidence of a verdict that stands.`,
		Example: "  ralph-box clean --dry-run\n  ralph-box clean",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			here, err := project.Locate(cmd.Context())
			if err != nil {
				return err
			}
			options.Repo = here.Repo
			options.StateRoot = here.StateRoot
			options.State = here.State
			report, err := cleanup.Clean(cmd.Context(), options)
			if report == nil {
				return err
			}
			printErr := printResult(a, asJSON, report, terminal.Cleaned(*report))
			return cmp.Or(err, printErr)
		},
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be removed, and remove nothing")
	cmd.Flags().BoolVar(&options.SavedWork, "saved-work", false,
		"also remove the work that the old runs saved, of which there is no other copy")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	return cmd
}
