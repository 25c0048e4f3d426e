package cli

import (
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/plugin"
	"github.com/ralph-box/ralph-box/loop"
)

func (a *app) hookCommand() *cobra.Command {
	options := loop.HookOptions{Recall: recallMemory, OpenTracker: plugin.OpenTracker}
	// Errors are only printed. Claude Code takes exit 2, which elsewhere is wrong use, for "do not stop".
	report := func(err error) {
		if err != nil {
			fmt.Fprintln(a.stderr, "ralph-box: hook:", text.Line(err.Error(), 500))
		}
	}
	cmd := &cobra.Command{
		Use:   "hook session-start|post-tool-use|stop",
		Short: "Answer one of Claude Code's hooks",
		Long: `Hook reads Claude Code's JSON on stdin, and prints its answer. session-start injects
memory, post-tool-use formats the edited file and watches the context, and stop blocks
while required gates fail. A run and the plugin set them up. It always exits 0.`,
		Example: `  echo '{"hook_event_name": "Stop", "session_id": "try", "cwd": "."}' | ralph-box hook stop`,
		Run: func(cmd *cobra.Command, args []string) {
			if len(args) != 1 {
				report(fmt.Errorf("name one hook; see `%s --help`", cmd.CommandPath()))
				return
			}
			ctx, release := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
			defer release()
			report(loop.Hook(ctx, args[0], options, a.stdin, a.stdout))
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		report(err)
		return nil
	})
	cmd.Flags().StringVar(&options.BoxURL, "box", "", "the loop's `URL`, for a hook in a box")
	return cmd
}

// recallMemory asks the host's memory service, from inside a box.
func recallMemory(url string, query loop.MemoryQuery) (string, error) {
	request := memory.Request{Feature: query.Feature, About: query.About, Budget: query.Budget, Format: memory.Inject}
	return memory.Dial(url).Context(request)
}
