package cli

import (
	"errors"

	"github.com/spf13/cobra"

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
			here, err := locate(cmd.Context())
			if err != nil {
				return err
			}
			_, err = status.Replay(cmd.Context(), here.state, options, terminal.NewReplay(a.stdout, asJSON))
			if errors.Is(err, status.ErrCrashed) { // which is no failure of this command
				a.view.Warn("The run did not end in order; the next one clears up after it")
				return nil
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&options.Follow, "follow", "f", false, "go on until the run ends")
	cmd.Flags().StringVar(&options.Run, "run", "", "the `id` of an earlier run")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each event as a line of JSON")
	return cmd
}
