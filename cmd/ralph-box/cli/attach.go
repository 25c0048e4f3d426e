package cli

import (
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

// screenful is how many earlier events attach shows.
const screenful = 20

func (a *app) attachCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "attach",
		Short: "Follow the run, and exit as it does",
		Long: `Attach shows the last screenful of the latest run and follows it to its end. It exits
with the run's exit code, or 1 if the run was killed. Ctrl-C only detaches.`,
		Example: "  ralph-box run --detach && ralph-box attach",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			here, err := project.Locate(cmd.Context())
			if err != nil {
				return err
			}
			ctx, _ := a.signals.watch()
			signal.Reset(syscall.SIGPIPE) // unlike a run, this command may die when its reader has gone
			view := terminal.NewReplay(a.stdout, asJSON)
			settings, _ := config.Load(here.Repo.Dir, string(here.Repo.Dir), cmd.Flags())
			if settings.Header {
				view.WithHeader()
			}
			finished, err := status.Replay(ctx, here.State, status.ReplayOptions{Follow: true, Tail: screenful}, view)
			view.Close()
			switch {
			case finished != nil:
				a.exitCode = finished.ExitCode
			case ctx.Err() != nil:
				fmt.Fprintln(a.stderr, "\nDetached. The run goes on; `ralph-box stop` ends it.")
				a.exitCode = exitSignal + int(a.signals.first())
				return nil
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonEventsUsage)
	return cmd
}
