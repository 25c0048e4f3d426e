package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/task"
	"github.com/ralph-box/ralph-box/sandbox"
)

func (a *app) shellCommand() *cobra.Command {
	var trust bool
	cmd := &cobra.Command{
		Use:   "shell [flags] [command [argument...]]",
		Short: "Open a terminal in the box that a run would get",
		Long: `Shell opens a terminal, or runs one command, in the same kind of box as a run's: the
same image, user and limits. The box gets a snapshot of the working tree, and what you
change there comes back when the shell ends. It exits as the command does.`,
		Example: `  ralph-box shell
  ralph-box shell npm test`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, options, err := a.prepare(cmd, trust, false)
			if err != nil {
				return err
			}
			a.exitCode, err = task.Shell(ctx, options, sandbox.Session{
				Command: args,
				Env:     []string{"TERM=" + cmp.Or(os.Getenv("TERM"), "xterm")},
				Stdin:   a.stdin,
				Stdout:  a.stdout,
				Stderr:  a.stderr,
			})
			return err
		},
	}
	config.AddFlags(cmd.Flags(), config.ForShell)
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	cmd.Flags().SetInterspersed(false) // flags after the command are the command's
	return cmd
}
