// Package loop is what runs inside a box: take one feature, start a fresh
// agent, run the gates, and then submit the work, ask for a fix, or roll back.
//
// It decides nothing about the plan or the branch. Those are the host's, which
// it reaches only over its standard input and output.
package loop

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"net"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/agent"
	"github.com/ralph-box/ralph-box/loop/internal/hooks"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// Main is the `ralph-box inside` command. It takes over the process: its
// standard input and output, its signals and its children.
func Main(version string, args []string) error {
	if len(args) > 1 && args[0] == keepCommand {
		return keep(args[1:])
	}
	if len(args) > 1 && args[0] == serviceCommand {
		return runService(args[1:])
	}
	stdio := struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}
	if os.Getenv(link.AwaitVariable) != "" {
		if err := errors.Join(os.Unsetenv(link.AwaitVariable), link.Await(stdio)); err != nil {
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

func serve(host *link.Client, supervisor *proc.Supervisor, version string, env []string) error {
	settings, err := link.Hello.Do(host, link.Greeting{Protocol: link.Protocol, Version: version})
	if err != nil {
		return err
	}

	l := &loop{
		Settings: settings, host: host, supervisor: supervisor, linked: until(host.Closed()),
		initWrote: map[string]bool{}, shelved: map[string]bool{}, ownEnv: env,
	}
	defer l.close()
	err = l.run(until(host.Stopping()))
	_, err = link.Finish.Do(host, l.windDown(err))
	return err
}

// close releases what the end of the process would.
func (l *loop) close() {
	if l.hooks != nil {
		_ = l.hooks.Close()
	}
	if l.lock != nil {
		_ = l.lock.Close()
	}
}

func until(done <-chan struct{}) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-done
		cancel()
	}()
	return ctx
}

type loop struct {
	link.Settings
	host       *link.Client
	supervisor *proc.Supervisor
	// linked lasts as long as the host does. Snapshots use it, since they go
	// on after a request to stop.
	linked context.Context

	runners   []agent.Runner // for Agents
	hooks     *hooks.Server
	memoryURL string
	judge     *verdict.Judge
	ownEnv    []string // what the loop was started with
	env       []string // what every command starts from
	network   link.Network
	bundle    folder.File        // the certificates that tools trust
	fromInit  *worktree.Snapshot // the files as init.sh left them; nil without one
	initWrote map[string]bool
	shelved   map[string]bool // the trees that saveShelved has saved
	taskFiles []folder.File   // the host's files, as the last task had them
	advanced  bool            // the base, since the box began
	checkout
	// outside is the state of the ignored files before any agent ran.
	outside [sha256.Size]byte
}

// run returns nil when the host has no more work. ctx ends when it says stop.
func (l *loop) run(ctx context.Context) error {
	gateway, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer gateway.Close()
	go l.host.Forward(gateway)

	if l.Job.IsBlind() {
		return l.runBlind(ctx, "http://"+gateway.Addr().String())
	}
	if err := l.checkBox(); err != nil {
		return err
	}
	earlier, err := l.openWorkspace(ctx)
	if err != nil || l.Job == link.JobRescue {
		return err
	}
	if err := l.setUp(ctx, gateway.Addr().String(), earlier); err != nil {
		return err
	}
	for _, runner := range l.runners {
		if err := runner.Check(); err != nil && l.Job != link.JobShell {
			return err
		}
	}
	switch l.Job {
	case link.JobShell:
		return l.serveShell(ctx)
	case link.JobCheck:
		return l.check(ctx)
	case link.JobInit:
		return l.initialize(ctx)
	case link.JobServe:
		return l.serveProduct(ctx)
	case link.JobClean:
		return l.reportOn(ctx, event.StageClean)
	default:
		return l.build(ctx)
	}
}

func (l *loop) build(ctx context.Context) (err error) {
	if l.Standing == nil {
		err = l.reportOn(ctx, event.StageBaseline)
	} else {
		err = l.join(ctx)
	}
	if err != nil {
		return err
	}
	if len(l.judge.Project().Installs) == 0 && len(l.keptFolders) == 0 {
		if l.outside, err = l.workspace.Outside(l.linked, cmp.Or(l.fromInit, l.base)); err != nil {
			return err
		}
	}
	for ctx.Err() == nil {
		task, err := link.Claim.Do(l.host, link.None{})
		if err != nil || task == nil {
			return err
		}
		if err := l.iterate(ctx, *task); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// serveShell returns when the host says stop, and hands back what the person has changed.
func (l *loop) serveShell(ctx context.Context) error {
	if err := l.furnish(folder.Dir(proc.Getenv(l.env, "HOME"))); err != nil {
		return err
	}
	if err := l.beginWork(""); err != nil {
		return err
	}
	if _, err := link.Ready.Do(l.host, link.Environment{Variables: l.runners[0].Variables()}); err != nil {
		return err
	}
	l.supervisor.Idle(ctx)
	return l.handBackFiles()
}

// windDown ends every process, and then saves unfinished work. What it cannot save stays
// in the checkout, for the next box.
func (l *loop) windDown(cause error) link.Farewell {
	err := l.supervisor.EndAll()
	if err == nil && l.unsaved != nil {
		err = l.rollBack(event.WhyUnfinished)
	}
	ending, deliberate := errors.AsType[*event.Ending](cause)
	if cause != nil && !errors.Is(cause, context.Canceled) {
		err = cause
	}
	if err != nil && !deliberate {
		ending = event.EndingOf(problem.From(err))
	}
	return link.Farewell{Settled: l.unsaved == nil, History: l.leaveWorkspace(), Ending: ending}
}

// isUntouched reports whether all that is in the project and not in a snapshot
// is as it was before any agent ran.
func (l *loop) isUntouched(s *worktree.Snapshot) bool {
	if l.outside == [sha256.Size]byte{} { // not measured, or the project has dependencies
		return false
	}
	outside, err := l.workspace.Outside(l.linked, s)
	return err == nil && outside == l.outside
}

// rollBack makes the checkout the base commit again, once the host has saved the work.
func (l *loop) rollBack(why event.Why) error {
	if err := l.putInOrder(); err != nil {
		return err
	}
	if err := l.workspace.RollBack(l.linked, l.base, l.keeper(why)); err != nil {
		return err
	}
	if err := l.endWork(); err != nil {
		return err
	}
	if _, err := l.restoreSubmodules(); err != nil {
		return err
	}
	if len(l.workspace.Rules.ChangedFiltered(l.workspace.Dir)) > 0 { // git has put back their bare blobs
		if err := l.fetchPinned(); err != nil {
			return err
		}
	}
	_, err := l.workspace.Tidy(l.linked, l.spared) // what only the attempt's own rules ignored
	return err
}

// saveShelved saves what the agent keeps in its git directory alone, which the
// next lend throws away.
func (l *loop) saveShelved() error {
	return l.workspace.Shelved(l.linked, folder.Dir(l.gitDir()), l.base, func(s *worktree.Snapshot) error {
		if l.shelved[s.Tree] {
			return nil
		}
		l.shelved[s.Tree] = true
		return l.keeper(event.WhyShelved)(s)
	})
}

func (l *loop) keeper(why event.Why) worktree.Keeper {
	return func(s *worktree.Snapshot) error {
		if l.Job.IsThrowaway() {
			return nil
		}
		_, err := link.Save.Upload(l.host, link.Leftovers{Tree: s.Tree, Why: why}, s.Pack())
		return err
	}
}

// moveTo makes commit the one that work is measured from and rolled back to.
func (l *loop) moveTo(commit string) (err error) {
	l.Base = commit
	l.base, err = l.workspace.Base(l.linked, commit, l.base)
	return err
}

// lend resets the git directory that the agent and the gates see.
func (l *loop) lend(staged *worktree.Snapshot) error {
	return l.workspace.Lend(l.gitDir(), l.Branch, l.Base, staged)
}

func (l *loop) noticef(level event.Level, format string, args ...any) {
	l.host.Emit(event.Noticef(level, format, args...))
}
