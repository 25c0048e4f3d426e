package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// openProject finds the project around the current directory and reads its settings. It does not check trust.
func (a *app) openProject(cmd *cobra.Command) (command.Options, error) {
	o, err := project.Open(cmd.Context(), cmd.Flags(), planNeedOf(cmd))
	a.connect(&o)
	return o, err
}

// planNeedOf returns what a command wants a plan for.
func planNeedOf(cmd *cobra.Command) planstore.Need {
	name := strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
	switch group, _, _ := strings.Cut(name, " "); {
	case name == "init":
		return planstore.NeedNew
	case name == "run" && cmd.Flags().NArg() == 0, name == "plan", name == "plan check", name == "tell":
		return planstore.NeedNext
	case group == "plan", group == "inbox", name == "verify", name == "pr", name == "redo", name == "drop":
		return planstore.NeedLast
	default:
		return planstore.NeedNone
	}
}

// connect fills in the options that come from this process.
func (a *app) connect(o *command.Options) {
	o.Version = a.version
	o.View = a.view.Show
	o.ExitCode = a.exitCodeFor
	o.StartProcess = a.startProcess
}

// prepare begins every command that starts a box. It opens the project, checks trust, and sets up the output and the
// signals. The context ends at the first signal.
func (a *app) prepare(cmd *cobra.Command, trust, asJSON bool) (context.Context, command.Options, error) {
	o, err := a.openProject(cmd)
	if err != nil {
		return nil, o, err
	}
	project.ReadWorkflow(&o)
	if err := a.ensureTrust(o, trust); err != nil {
		return nil, o, err
	}
	project.UseTrustedWorkflow(&o)
	if err := a.openLogFile(o); err != nil {
		return nil, o, err
	}
	setGCPercent(runGCPercent)
	ctx, kill := a.signals.watch()
	o.Kill = kill
	o.AwaitPerson = awaitEnter(a.stdin)
	err = a.view.Configure(terminal.Options{
		Level:      o.Config.LogLevel,
		File:       a.logFile,
		JSON:       asJSON,
		FullOutput: o.Config.TestOutput == link.OutputFull,
		Header:     o.Config.Header,
	})
	return ctx, o, err
}

// openLogFile opens the log file, if the settings name one.
func (a *app) openLogFile(o command.Options) error {
	name := o.Config.LogFile
	if name == "" {
		return nil
	}
	dir, rest := hostfiles.Locate(o.Repo.Dir, name)
	file, err := dir.Open(rest, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return problem.Usage("the log file %s cannot be opened: %v", name, err).
			WithFix("set LOG_FILE to a plain file in a folder that exists and that you can write")
	}
	a.logFile = file
	return nil
}

// awaitEnter returns a function that waits for the next line of stdin.
func awaitEnter(stdin io.Reader) func(context.Context) (string, error) {
	lines := make(chan string)
	listen := sync.OnceFunc(func() {
		go func() { // a read cannot be interrupted, so this lasts as long as the process
			defer close(lines)
			scanner := bufio.NewScanner(stdin)
			for scanner.Scan() {
				lines <- scanner.Text()
			}
		}()
	})
	return func(ctx context.Context) (string, error) {
		listen()
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case line, open := <-lines:
			if !open {
				return "", io.EOF
			}
			return line, nil
		}
	}
}
