package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// openProject finds the project around the current directory and reads its
// settings. None of them is acted on yet, since they may need trust.
func (a *app) openProject(cmd *cobra.Command) (o command.Options, err error) {
	cwd, err := os.Getwd()
	if err != nil {
		return o, err
	}
	if o.Repo, err = repo.Open(cmd.Context(), cwd); err != nil {
		return o, err
	}
	if o.StateRoot, err = state.Root(); err != nil {
		return o, err
	}
	if o.Config, err = config.Load(o.Repo.Dir, cwd, cmd.Flags()); err != nil {
		return o, err
	}
	o.State = state.Find(o.StateRoot, string(o.Repo.Dir), o.Repo.GitDir)
	if cmd.Name() != "init" { // which writes a new plan
		if err := planstore.Choose(&o.Config, o.Repo.Dir, o.State); err != nil {
			return o, err
		}
	}
	o.Version, o.View, o.ExitCode = a.version, a.view.Show, a.exitCodeFor
	o.StartProcess = a.startProcess
	o.Dockerfile, err = dockerfileOf(o.Repo.Dir, o.Config)
	return o, err
}

// dockerfileOf returns the context of .ralph/Dockerfile, if these settings use it.
func dockerfileOf(project folder.Dir, c config.Config) (map[string][]byte, error) {
	if c.Engine == config.EngineNone || c.Image.Ref != "" {
		return nil, nil
	}
	return c.Layout(project).Dockerfile()
}

// prepare is the start of every command that launches a box. The context ends
// at the first signal.
func (a *app) prepare(cmd *cobra.Command, trust, asJSON bool) (context.Context, command.Options, error) {
	o, err := a.openProject(cmd)
	if err == nil {
		err = a.ensureTrust(o, trust)
	}
	if err != nil {
		return nil, o, err
	}
	var logFile io.WriteCloser
	if name := o.Config.LogFile; name != "" {
		dir, rest := hostfiles.Locate(o.Repo.Dir, name)
		if logFile, err = dir.Open(rest, os.O_WRONLY|os.O_CREATE|os.O_APPEND); err != nil {
			return nil, o, problem.Usage("the log file %s cannot be opened: %v", name, err).
				WithFix("set LOG_FILE to a plain file in a folder that exists and that you can write")
		}
		a.logFile = logFile
	}
	letHeapGrow(runGrowth)
	var ctx context.Context
	ctx, o.Kill = a.signals.watch()
	o.AwaitPerson = enterKey(a.stdin)
	return ctx, o, a.view.Configure(terminal.Options{
		Level: o.Config.LogLevel, File: logFile, JSON: asJSON, FullOutput: o.Config.TestOutput == link.OutputFull, Header: o.Config.Header,
	})
}

// enterKey returns a function that waits for the next line of stdin.
func enterKey(stdin io.Reader) func(context.Context) error {
	lines := make(chan struct{})
	listen := sync.OnceFunc(func() {
		go func() { // a read cannot be interrupted, so this lasts as long as the process
			defer close(lines)
			for scanner := bufio.NewScanner(stdin); scanner.Scan(); {
				lines <- struct{}{}
			}
		}()
	})
	return func(ctx context.Context) error {
		listen()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case _, open := <-lines:
			if !open {
				return io.EOF
			}
			return nil
		}
	}
}
