package loop

import (
	"context"
	"io"

	"github.com/ralph-box/ralph-box/loop/internal/hooks"
)

type (
	// HookOptions say where a hook runs, and give it what it needs of the host's code.
	HookOptions = hooks.Options
	// MemoryQuery says what an agent in a box should be reminded of.
	MemoryQuery = hooks.MemoryQuery
)

// Hook answers one of Claude Code's hooks. Its error is only to be reported.
func Hook(ctx context.Context, name string, options HookOptions, stdin io.Reader, stdout io.Writer) error {
	return hooks.Run(ctx, name, options, stdin, stdout)
}

// HookSettings returns the "hooks" object that has Claude Code call program in
// the user's own sessions.
func HookSettings(program string) string { return hooks.Settings(program, "") }
