package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/ship"
)

func (a *app) commitCommand() *cobra.Command {
	var message string
	cmd := &cobra.Command{
		Use:   "commit -m MESSAGE",
		Short: "Commit the working tree if the gates pass on it",
		Long: `Commit runs the gates in a box, and then commits exactly the files that they ran on:
every change that git does not ignore. On a protected branch it starts a new one.

Exit codes: 0 committed or nothing to commit, 3 a gate fails or there is none, and the
others as for run.`,
		Example: `  ralph-box commit -m 'fix: Round the total once'`,
		PreRunE: func(*cobra.Command, []string) error {
			if strings.TrimSpace(message) == "" {
				return problem.Usage("a commit needs a message").WithFix("give one with -m")
			}
			return nil
		},
	}
	a.setGatesAction(cmd, func(ctx context.Context, o command.Options) error { return ship.Commit(ctx, o, message) })
	addCommitFlags(cmd, &message)
	return cmd
}

func addCommitFlags(cmd *cobra.Command, message *string) {
	cmd.Flags().StringVarP(message, "message", "m", "", "the commit's `message`")
	config.AddFlags(cmd.Flags(), config.ForCommit)
}

// setGatesAction gives cmd the flags and the RunE of a command that runs the gates on the working tree. do does its
// work.
func (a *app) setGatesAction(cmd *cobra.Command, do func(context.Context, command.Options) error) {
	config.AddFlags(cmd.Flags(), config.ForGates)
	asJSON := cmd.Flags().Bool("json", false, jsonEventsUsage)
	trust := cmd.Flags().Bool("trust", false, trustUsage)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, options, err := a.prepare(cmd, *trust, *asJSON)
		if err != nil {
			return err
		}
		return do(ctx, options)
	}
}
