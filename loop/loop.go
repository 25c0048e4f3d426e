// Package loop is what runs inside a box: take one feature, start a fresh agent, run the gates and
// the review, and then submit the work, ask for a fix, or roll back. That is iterate, in iteration.go.
// A box's start, its other jobs and its end are in box.go.
//
// The loop decides nothing about the plan or the branch. Those belong to the host, which it reaches
// only over the link.
package loop

import (
	"context"
	"io"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// Main is the `ralph-box inside` command. It takes over the process: its standard input and output,
// its signals and its children.
func Main(version string, args []string) error {
	if len(args) > 1 && args[0] == keepCommand {
		return runKeeper(args[1:])
	}
	if len(args) > 1 && args[0] == serviceCommand {
		return runService(args[1:])
	}
	stdio := struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}
	if os.Getenv(link.AwaitVariable) != "" {
		if err := os.Unsetenv(link.AwaitVariable); err != nil {
			return err
		}
		if err := link.AwaitHost(stdio); err != nil {
			return err
		}
	}
	if len(args) > 0 && args[0] == link.ProbeCommand {
		return link.ServeProbes(stdio)
	}
	folder.NeverFlush()
	host, err := link.Dial(stdio)
	if err != nil {
		return err
	}
	supervisor, err := proc.NewSupervisor(host.Closed())
	if err != nil {
		return err
	}
	return serve(host, supervisor, version, os.Environ())
}

// Serve runs the loop over conn, inside a process that it shares with others, as tests do with
// the host. The settings must be those of --engine none. Several may run at once.
//
// Serve leaves the process's signals, streams, variables and other children alone. Commands start
// from env, and programs other than the loop's own git are found in its PATH. Hooks, init.sh and
// servers run os.Executable, which must therefore act as ralph-box. The caller closes conn when
// Serve returns.
func Serve(conn io.ReadWriter, version string, env []string) error {
	host, err := link.Dial(conn)
	if err != nil {
		return err
	}
	return serve(host, proc.NewGroupSupervisor(env, host.Closed()), version, env)
}

// serve asks the host for the box's settings, does the job that they name, and says how it ended.
func serve(host *link.Client, supervisor *proc.Supervisor, version string, env []string) error {
	settings, err := link.Hello.Do(host, link.HelloRequest{Protocol: link.Protocol, Version: version})
	if err != nil {
		return err
	}
	b := newBox(host, supervisor, settings, env)
	defer b.close()
	err = b.run(contextUntil(host.Stopping()))
	_, err = link.Finish.Do(host, b.finish(err))
	return err
}

// contextUntil returns a context that ends when done is closed.
func contextUntil(done <-chan struct{}) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-done
		cancel()
	}()
	return ctx
}

// noticef sends the user a message.
func noticef(host *link.Client, level event.Level, format string, args ...any) {
	host.Emit(event.Noticef(level, format, args...))
}
