// Package cli is the command line: it turns flags into options, signals into requests to stop, and
// errors into exit codes. Results go to standard output, and progress to standard error.
//
// Each command is in the file of its name, and root.go lists them. The work itself is done in internal/host.
package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/sandbox"
)

// A Program is ralph-box, together with what it takes from its process.
type Program struct {
	Version        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// StartProcess starts the loop under --engine none, with the given environment.
	StartProcess func(env []string) (sandbox.Running, error)
}

// app is what the commands share.
type app struct {
	version        string
	startProcess   func(env []string) (sandbox.Running, error)
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	view           *terminal.View
	signals        signals
	logFile        io.WriteCloser
	exitCode       int // of a command that has reported its own outcome
}

// Run carries out one command line, and returns the exit code.
func (p Program) Run(args []string) int {
	folder.TempPrefix = ".ralph-box-"
	a := &app{
		version:      p.Version,
		startProcess: p.StartProcess,
		args:         args,
		stdin:        p.Stdin,
		stdout:       p.Stdout,
		stderr:       p.Stderr,
		view:         terminal.New(p.Stdout, p.Stderr),
	}
	root := a.rootCommand()
	root.SetArgs(withCommand(args))

	began := false
	root.PersistentPreRun = func(*cobra.Command, []string) { began = true }
	if cmd, err := root.ExecuteC(); err != nil {
		if !began {
			err = asUsageError(cmd, err)
		}
		a.exitCode = a.showError(err)
	}
	a.view.Close(a.signals.stopped)
	if a.logFile != nil {
		a.logFile.Close()
	}
	return a.exitCode
}

// asUsageError turns an error from parsing the command line into wrong use, unless it already says what kind it is.
func asUsageError(cmd *cobra.Command, err error) error {
	if _, described := errors.AsType[*problem.Error](err); described {
		return err
	}
	oneLine := strings.Join(strings.Fields(err.Error()), " ")
	return problem.Usage("%s", oneLine).WithFix("see `%s --help`", cmd.CommandPath())
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ralph-box",
		Short: "Leave a coding agent alone with a project",
		Long: `ralph-box runs a coding agent through a plan, one feature at a time, in a container
that sees only the project. It runs the gates itself, and commits only what passes.`,
		Example: `  ralph-box init --from requirements.md
  ralph-box run --max-cost 20
  ralph-box report`,
		Version:       a.version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.addCommands(root)
	completeHelp(root)
	return root
}

// addCommands adds every command, in the order in which the help lists them.
func (a *app) addCommands(root *cobra.Command) {
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Every day", a.initCommand(), a.planCommand(), a.runCommand(), a.statusCommand(), a.reportCommand())
	group("During and after a run", a.logsCommand(), a.attachCommand(), a.tellCommand(), a.stopCommand(),
		a.redoCommand(), a.dropCommand(), a.verifyCommand(), a.inboxCommand(), a.attemptsCommand(),
		a.memoryCommand(), a.learnCommand(), a.cleanCommand())
	group("Your own work", a.gatesCommand(), a.commitCommand(), a.lintFixCommand(), a.prCommand(),
		a.pluginCommand(), a.forceExitCommand())
	group("Set-up", a.doctorCommand(), a.loginCommand(), a.trustCommand(), a.shellCommand(), a.imageCommand())
	root.SetCompletionCommandGroupID("Set-up")
	root.SetHelpCommandGroupID("Set-up")
	root.AddCommand(a.hookCommand(), a.statuslineCommand(), a.observeCommand(), a.insideCommand())
}

// withCommand adds the command to a command line that has only flags, as in `ralph-box --branch-name x`. The shell kit
// is called in that way.
func withCommand(args []string) []string {
	if len(args) == 0 {
		return []string{} // nil would make cobra read os.Args
	}
	if args[0] == "--doctor" {
		return append([]string{"doctor"}, args[1:]...)
	}
	first, _, _ := strings.Cut(args[0], "=")
	isRunFlag := slices.Contains([]string{"--branch-name", "--verbose", "--quiet"}, first)
	isCommand := func(arg string) bool { return arg == "run" || arg == "gates" || arg == "shell" }
	if isRunFlag && !slices.ContainsFunc(args, isCommand) {
		return append([]string{"run"}, args...)
	}
	return args
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
