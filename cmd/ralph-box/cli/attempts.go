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
			_, all, err := a.savedWork(cmd)
			if err != nil {
				return err
			}
			return result(a, asJSON, all, terminal.Attempts(all))
		},
	}
	// one makes a command that acts on the attempt which its argument names.
	one := func(sub *cobra.Command, act func(context.Context, location, attempts.Attempt) error) *cobra.Command {
		sub.Args, sub.RunE = cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
			here, all, err := a.savedWork(cmd)
			if err != nil {
				return err
			}
			attempt, err := attempts.Find(all, args[0])
			if err != nil {
				return err
			}
			return act(cmd.Context(), here, attempt)
		}
		return sub
	}
	cmd.AddCommand(one(&cobra.Command{
		Use:     "show ID",
		Short:   "Print an attempt's changes as a diff",
		Example: "  ralph-box attempts show 3f2a91c | less",
	}, func(ctx context.Context, here location, attempt attempts.Attempt) error {
		return a.showAttempt(ctx, here, attempt, asJSON)
	}), one(&cobra.Command{
		Use:   "restore ID",
		Short: "Bring an attempt's changes into the working tree",
		Long: `Restore merges an attempt's changes into the working tree, and stages and commits nothing.
If they conflict with later commits, or touch a protected file or one with changes of your own,
it changes nothing.`,
		Example: "  ralph-box attempts restore 3f2a91c",
	}, func(ctx context.Context, here location, attempt attempts.Attempt) (err error) {
		if attempt.Files, err = attempts.Restore(ctx, here.repo, attempt); err != nil {
			return err
		}
		return result(a, asJSON, attempt, terminal.Restored(attempt))
	}))
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, jsonUsage)
	return cmd
}

// savedWork does without a ledger that cannot be read, since git has the work.
func (a *app) savedWork(cmd *cobra.Command) (location, []attempts.Attempt, error) {
	here, err := locate(cmd.Context())
	if err != nil {
		return here, nil, err
	}
	all, err := attempts.List(cmd.Context(), here.repo, here.state, a.view.Warn)
	return here, all, err
}

func (a *app) showAttempt(ctx context.Context, here location, attempt attempts.Attempt, asJSON bool) error {
	diff := func(out io.Writer) error { return here.repo.Diff(ctx, attempt.Commit, out) }
	if asJSON {
		var whole strings.Builder
		if err := diff(&whole); err != nil {
			return err
		}
		attempt.Diff = whole.String()
		return result(a, true, attempt, "")
	}
	if _, terminal := term.GetFdInfo(a.stdout); !terminal {
		return diff(struct{ io.Writer }{a.stdout}) // not git's own output, so that a closed pipe ends this process quietly
	}
	lines := text.NewLines(64<<10, func(line []byte) { fmt.Fprintln(a.stdout, text.Clean(string(line))) })
	defer lines.Flush()
	return diff(lines)
}
