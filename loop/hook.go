package loop

import (
	"context"
	"io"

	"github.com/ralph-box/ralph-box/loop/internal/hooks"
)

// Hook answers one of Claude Code's hooks, in a box if boxURL is set.
func Hook(ctx context.Context, name, boxURL string, stdin io.Reader, stdout io.Writer) error {
	return hooks.Run(ctx, name, boxURL, stdin, stdout)
}

// HookSettings returns the "hooks" object that has Claude Code call program in
// the user's own sessions.
func HookSettings(program string) string { return hooks.Settings(program, "") }
