package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/project"
)

func (a *app) stopCommand() *cobra.Command {
	var asJSON, afterIteration bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "End the run, from any shell",
		Long: `Stop ends the project's run as SIGTERM would: the work in hand is saved, and the checkout
follows the accepted commits. It returns when the project is free, and says how the run
ended.`,
		Example: "  ralph-box stop\n  ralph-box stop --after-iteration",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			here, err := project.Locate(cmd.Context())
			if err != nil {
				return err
			}
			stop := control.StopNow
			if afterIteration {
				stop = control.StopAfterIteration
			}
			stopped, err := control.RequestStop(here.State, here.Repo.GitDir, stop, timeout)
			if err != nil {
				return err
			}
			return printResult(a, asJSON, stopped, stopped.String())
		},
	}
	cmd.Flags().BoolVar(&afterIteration, "after-iteration", false,
		"let the run finish its iteration first, and return at once")
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long to wait for the run to end")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	return cmd
}
