package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/plugin"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/loop"
)

func (a *app) pluginCommand() *cobra.Command {
	var dir string
	install := &cobra.Command{
		Use:   "install",
		Short: "Install the plugin, and turn its hooks on in this project",
		Long: `Install writes the plugin into Claude Code's folder, $CLAUDE_CONFIG_DIR or ~/.claude. Of your
settings it changes nothing, but adds a status line if you have none.

The hooks run a project's formatter and gates on this machine, outside any box. They do so
only in the projects in which you have run this command.`,
		Example: "  ralph-box plugin install\n  ralph-box plugin install --dir ~/plugins/ralph-box",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.installPlugin(cmd, dir) },
	}
	install.Flags().StringVar(&dir, "dir", "",
		"keep the plugin's files in this `folder`, and give Claude Code a link to it")
	cmd := &cobra.Command{
		Use:     "plugin",
		Short:   "Bring the hooks, commands and status line to your own Claude Code",
		Example: "  ralph-box plugin install\n  ralph-box plugin remove",
		Args:    cobra.NoArgs,
		RunE:    showHelp,
	}
	cmd.AddCommand(install, &cobra.Command{
		Use:     "remove",
		Short:   "Remove the plugin, and turn its hooks off in every project",
		Example: "  ralph-box plugin remove",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.removePlugin() },
	})
	return cmd
}

func (a *app) installPlugin(cmd *cobra.Command, dir string) error {
	home, err := plugin.FindHome()
	if err != nil {
		return err
	}
	program, err := plugin.ProgramPath()
	if err != nil {
		return err
	}
	p := plugin.Plugin{Program: program, Hooks: loop.HookSettings(program)}
	done, err := home.Install(p, dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Installed in %s, for Claude Code's next session.\n", done.Dir)
	if done.StatusLine == "" {
		fmt.Fprintf(a.stdout, "Your status line stays. For this one, set statusLine.command in %s to: %s\n",
			home.Path("settings.json"), p.Run("statusline"))
	}
	here, err := plugin.Find(cmd.Context(), ".")
	if errors.Is(err, plugin.ErrNoProject) {
		fmt.Fprintln(a.stdout,
			"The hooks act only in the projects in which you run this command, and this folder is in none.")
		return nil
	}
	if err != nil {
		return err
	}
	if err := here.Enable(); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout,
		"The hooks are on in %s: they run its formatter and gates on this machine, outside any box.\n", here.Dir)
	return nil
}

func (a *app) removePlugin() error {
	home, homeErr := plugin.FindHome()
	root, rootErr := state.Root()
	if err := errors.Join(homeErr, rootErr); err != nil {
		return err
	}
	found, err := home.Remove()
	if err != nil {
		return err
	}
	if err := plugin.DisableAll(root); err != nil {
		return err
	}
	if found {
		fmt.Fprintln(a.stdout, "Removed. The projects' memories stay.")
	} else {
		fmt.Fprintf(a.stdout, "The plugin is not installed in %s.\n", home.Dir)
	}
	return nil
}
