package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/task"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

func (a *app) lintFixCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "lint-fix",
		Short: "Run the formatters and the linters' fixers, and stage what they fix",
		Long: `Lint-fix runs the linters' own fixers and then the formatters in a box, with no agent.
It saves uncommitted work under refs/ralph/ before it changes any, stages the files that
were fixed unless they were partly staged, and lists what remains.

Exit codes: 0 format and lint are clean, 3 they are not or there is no such gate, and
the others as for run.`,
		Example: `  ralph-box lint-fix
  ralph-box lint-fix --all`,
	}
	a.setGatesAction(cmd, func(ctx context.Context, o command.Options) error {
		if all {
			return task.LintFix(ctx, o, link.LintFixAll)
		}
		return task.LintFix(ctx, o, link.LintFixChanged)
	})
	cmd.Flags().BoolVar(&all, "all", false, "format every file, and not only those that have changed")
	return cmd
}
