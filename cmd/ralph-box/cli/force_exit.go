package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/plugin"
	"github.com/ralph-box/ralph-box/internal/host/project"
)

func (a *app) forceExitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "force-exit",
		Short: "Let your Claude Code session stop once, although gates fail",
		Long: `Force-exit has the plugin's Stop hook let the next stop in this project through.
It has no effect on a run; for that there is ` + "`ralph-box stop`.",
		Example: "  ralph-box force-exit",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			here, err := project.Locate(cmd.Context())
			if err != nil {
				return err
			}
			hooks := plugin.Project{State: here.State, GitDir: here.Repo.GitDir}
			if !hooks.IsEnabled() {
				fmt.Fprintln(a.stdout, "The hooks are off in this project, so nothing blocks a stop.")
				return nil
			}
			if err := hooks.ForceExit(); err != nil {
				return err
			}
			fmt.Fprintln(a.stdout, "The next stop goes through without the gates.")
			return nil
		},
	}
}
