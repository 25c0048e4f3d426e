package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/plugin"
)

func (a *app) statuslineCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "statusline",
		Short: "Print Claude Code's status line",
		Long: `Statusline reads Claude Code's JSON on stdin. It prints how full the context is, whether
a checkpoint is due, a live run's iteration and the last result of the gates.`,
		Example: `  echo '{"cwd": ".", "context_window": {"used_percentage": 72}}' | ralph-box statusline`,
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			input, _ := io.ReadAll(io.LimitReader(a.stdin, 1<<20))
			// Stdout is a pipe, but Claude Code shows its colours.
			fmt.Fprintln(a.stdout, plugin.StatusLine(cmd.Context(), input, os.Getenv("NO_COLOR") == ""))
		},
	}
}
