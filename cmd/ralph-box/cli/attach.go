package cli

import (
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

// screenful is in events.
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
			here, err := locate(cmd.Context())
			if err != nil {
				return err
			}
			ctx, _ := a.signals.watch()
			signal.Reset(syscall.SIGPIPE) // with its reader gone, this command has no use
			view := terminal.NewReplay(a.stdout, asJSON)
			if settings, _ := config.Load(here.repo.Dir, string(here.repo.Dir), cmd.Flags()); settings.Header {
				view.WithHeader()
			}
			finished, err := status.Replay(ctx, here.state, status.ReplayOptions{Follow: true, Tail: screenful}, view)
			view.Close()
			switch {
			case finished != nil:
				a.exitCode = finished.ExitCode
			case ctx.Err() != nil:
				fmt.Fprintln(a.stderr, "\nDetached. The run goes on; `ralph-box stop` ends it.")
				a.exitCode, err = exitSignal+int(a.signals.first()), nil
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each event as a line of JSON")
	return cmd
}
