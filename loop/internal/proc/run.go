package proc

import (
	"context"
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
)

// A Command is a program to run.
type Command struct {
	Args    []string
	Dir     string
	Env     []string
	Stdin   string
	Stdout  io.Writer
	Stderr  io.Writer     // nil: the same stream as Stdout
	Timeout time.Duration // not counting time spent suspended
	// End, once closed, ends the command as its timeout would. It may be nil.
	End <-chan struct{}
	// OnInterval, if set, is called at each Interval while Run waits. It may start processes.
	OnInterval func()
	Interval   time.Duration
}

// A Result is how a command ended.
type Result struct {
	ExitCode int // as a shell gives it: 128+n after signal n
	TimedOut bool
}

// Run runs a command, and then ends whatever it started. If ctx ends first,
// Run ends the service as well and returns ctx's error.
func (s *Supervisor) Run(ctx context.Context, c Command) (result Result, err error) {
	err = s.RunAll(ctx, []Command{c}, func(_ int, r Result) { result = r })
	return result, err
}

// RunAll is Run for several commands at once. As each ends, done gets its index, unless ctx has
// ended. By then its output has been delivered. What the commands leave running is ended after the
// last of them, since orphans cannot be told apart.
func (s *Supervisor) RunAll(ctx context.Context, commands []Command, done func(int, Result)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var started []*process
	var watching sync.WaitGroup
	defer watching.Wait()
	type ending struct {
		index    int
		timedOut bool
	}
	ended := make(chan ending, len(commands))
	for i, c := range commands {
		p, err := s.start(c)
		if err != nil {
			return errors.Join(err, s.end(s.service, started...))
		}
		defer p.drain()
		started = append(started, p)
		watching.Go(func() { ended <- ending{index: i, timedOut: p.wait(ctx, c)} })
	}

	var due <-chan time.Time
	if len(commands) == 1 && commands[0].OnInterval != nil {
		due = time.Tick(commands[0].Interval)
	}
	for left := len(started); left > 0 && ctx.Err() == nil; {
		select {
		case <-due:
			commands[0].OnInterval()
		case <-s.children:
			s.reap(append(started, s.service)...)
		case <-ctx.Done():
		case e := <-ended:
			left--
			if left == 0 && ctx.Err() == nil {
				if err := s.end(s.service, started...); err != nil {
					return err
				}
			}
			if p := started[e.index]; ctx.Err() == nil {
				p.drain()
				done(e.index, Result{ExitCode: p.exitCode(), TimedOut: e.timedOut})
			}
		}
	}
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), s.end(nil, append(started, s.service)...))
	}
	return nil
}

// wait waits for the process, and ends its group at the command's Timeout or End.
func (p *process) wait(ctx context.Context, c Command) (timedOut bool) {
	select {
	case <-p.exited:
		return false
	case <-ctx.Done():
		return false
	case <-c.End:
	case <-awake.After(c.Timeout, p.exited):
		timedOut = true
	}
	if !p.signalGroup(ctx, syscall.SIGTERM, grace) {
		p.signalGroup(ctx, syscall.SIGKILL, giveUp)
	}
	return timedOut
}

// signalGroup signals the process's group, and reports whether the process or ctx ends within limit.
func (p *process) signalGroup(ctx context.Context, signal syscall.Signal, limit time.Duration) (ended bool) {
	_ = syscall.Kill(-p.cmd.Process.Pid, signal)
	select {
	case <-p.exited:
		return true
	case <-ctx.Done():
		return true
	case <-awake.After(limit, p.exited):
		return false
	}
}
