package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

func (a *app) logsCommand() *cobra.Command {
	var asJSON bool
	var options status.ReplayOptions
	cmd := &cobra.Command{
		Use:     "logs",
		Short:   "Print what a run has done",
		Long:    "Logs prints the events of the latest run from the ledger, each with its own time.",
		Example: "  ralph-box logs -f\n  ralph-box logs --run 20260126-223015-k3xq --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			here, err := project.Locate(cmd.Context())
			if err != nil {
				return err
			}
			_, err = status.Replay(cmd.Context(), here.State, options, terminal.NewReplay(a.stdout, asJSON))
			if errors.Is(err, status.ErrCrashed) { // the run's crash is not a failure of this command
				a.view.Warn("The run did not end in order; the next one clears up after it")
				return nil
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&options.Follow, "follow", "f", false, "go on until the run ends")
	cmd.Flags().StringVar(&options.Run, "run", "", "the `id` of an earlier run")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonEventsUsage)
	return cmd
}
