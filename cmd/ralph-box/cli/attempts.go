package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/moby/term"
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/attempts"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

func (a *app) attemptsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "attempts",
		Short:   "List, show and restore work that was not accepted",
		Long:    "Attempts lists the work that runs have saved under refs/ralph/, the newest first.",
		Example: "  ralph-box attempts\n  ralph-box attempts show 3f2a91c\n  ralph-box attempts restore 3f2a91c",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, all, err := a.listAttempts(cmd.Context())
			if err != nil {
				return err
			}
			return printResult(a, asJSON, all, terminal.Attempts(all))
		},
	}
	cmd.AddCommand(a.showAttemptCommand(&asJSON), a.restoreAttemptCommand(&asJSON))
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, jsonUsage)
	return cmd
}

func (a *app) showAttemptCommand(asJSON *bool) *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Print an attempt's changes as a diff",
		Example: "  ralph-box attempts show 3f2a91c | less",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, attempt, err := a.findAttempt(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.showAttempt(cmd.Context(), r, attempt, *asJSON)
		},
	}
}

func (a *app) restoreAttemptCommand(asJSON *bool) *cobra.Command {
	return &cobra.Command{
		Use:   "restore ID",
		Short: "Bring an attempt's changes into the working tree",
		Long: `Restore merges an attempt's changes into the working tree, and stages and commits nothing.
If they conflict with later commits, or touch a protected file or one with changes of your own,
it changes nothing.`,
		Example: "  ralph-box attempts restore 3f2a91c",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, attempt, err := a.findAttempt(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			attempt.Files, err = attempts.Restore(cmd.Context(), r, attempt)
			if err != nil {
				return err
			}
			return printResult(a, *asJSON, attempt, terminal.Restored(attempt))
		},
	}
}

// listAttempts returns the project's repository and saved attempts. A ledger that cannot be read causes only a warning,
// because git has the work.
func (a *app) listAttempts(ctx context.Context) (*repo.Repo, []attempts.Attempt, error) {
	here, err := project.Locate(ctx)
	if err != nil {
		return nil, nil, err
	}
	all, err := attempts.List(ctx, here.Repo, here.State, a.view.Warn)
	return here.Repo, all, err
}

func (a *app) findAttempt(ctx context.Context, id string) (*repo.Repo, attempts.Attempt, error) {
	r, all, err := a.listAttempts(ctx)
	if err != nil {
		return nil, attempts.Attempt{}, err
	}
	attempt, err := attempts.Find(all, id)
	return r, attempt, err
}

func (a *app) showAttempt(ctx context.Context, r *repo.Repo, attempt attempts.Attempt, asJSON bool) error {
	diff := func(out io.Writer) error { return r.Diff(ctx, attempt.Commit, out) }
	if asJSON {
		var whole strings.Builder
		if err := diff(&whole); err != nil {
			return err
		}
		attempt.Diff = whole.String()
		return printResult(a, true, attempt, "")
	}
	if _, isTerminal := term.GetFdInfo(a.stdout); !isTerminal {
		// The wrapper keeps git from writing to the file itself, so that a closed pipe ends this process quietly.
		return diff(struct{ io.Writer }{a.stdout})
	}
	lines := text.NewLines(64<<10, func(line []byte) { fmt.Fprintln(a.stdout, text.Clean(string(line))) })
	defer lines.Flush()
	return diff(lines)
}
