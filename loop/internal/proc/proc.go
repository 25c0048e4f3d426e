// Package proc runs commands that cannot be trusted to end, and ends all that
// they leave behind. It signals nothing but this process's own descendants.
package proc

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

const (
	// grace is the time from SIGTERM to SIGKILL.
	grace = 2 * time.Second
	// giveUp is how long to wait for a process that even SIGKILL does not end.
	giveUp = 30 * time.Second
)

// A Supervisor runs commands and ends the processes that they leave behind.
type Supervisor struct {
	path        string          // where programs are found, unless ownsProcess
	ownsProcess bool            // every descendant of this process is the supervisor's to end
	hurry       <-chan struct{} // once closed, no process gets any grace
	children    chan os.Signal  // SIGCHLD; nil unless ownsProcess
	service     *process        // nil until StartService
}

// NewSupervisor makes this process the parent of its orphaned descendants, and
// shields it from them. Once hurry is closed, no process gets any grace.
//
// The supervisor collects and ends every descendant that it was not told to spare, so
// nothing else may start a process while one of its methods runs.
func NewSupervisor(hurry <-chan struct{}) (*Supervisor, error) {
	// An agent must not be able to end this process with a signal. PID 1 gets only the signals that
	// it has a handler for, but Go installs one for each, and most of those exit. An ignored signal
	// would stay ignored in children, so take them all and drop them.
	signal.Notify(make(chan os.Signal, 1))
	s := &Supervisor{ownsProcess: true, hurry: hurry, children: make(chan os.Signal, 1)}
	signal.Notify(s.children, syscall.SIGCHLD)
	if err := adoptOrphans(); err != nil {
		return nil, err
	}
	return s, shield()
}

// NewGroupSupervisor returns a supervisor for a process that has other children too. It changes
// nothing about the process, and signals only the process groups of the commands that it started,
// so a process that leaves its group is out of reach. It finds programs in the PATH of env.
func NewGroupSupervisor(env []string, hurry <-chan struct{}) *Supervisor {
	return &Supervisor{path: Getenv(env, "PATH"), hurry: hurry}
}

// StartService starts a command that lasts until EndAll. Run does not end it or its descendants.
func (s *Supervisor) StartService(c Command) (err error) {
	s.service, err = s.start(c)
	return err
}

// Idle collects orphans until ctx ends.
func (s *Supervisor) Idle(ctx context.Context) {
	for {
		select {
		case <-s.children:
			s.reap(s.service)
		case <-ctx.Done():
			return
		}
	}
}

// EndAll ends every process within reach, the service too.
func (s *Supervisor) EndAll() error {
	err := s.end(nil, s.service)
	if s.service != nil {
		s.service.drain()
		s.service = nil
	}
	return err
}

// end ends every process within reach, except spared and those below it. It is given the processes
// that this package has started, since their own goroutines must be the ones to collect them.
func (s *Supervisor) end(spared *process, started ...*process) error {
	started = slices.DeleteFunc(started, func(p *process) bool { return p == nil })
	began := time.Now()
	asked := map[int]bool{} // the targets that have had SIGTERM
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		s.reap(append(started, spared)...)
		left := s.living(spared, started)
		if len(left) == 0 && !slices.ContainsFunc(started, func(p *process) bool { return !p.hasExited() }) {
			return nil
		}
		if time.Since(began) > giveUp {
			return errors.New("a process in the box cannot be ended")
		}
		force := time.Since(began) > grace || isClosed(s.hurry)
		for _, target := range left {
			if force {
				_ = syscall.Kill(target, syscall.SIGKILL)
			} else if !asked[target] {
				_ = syscall.Kill(target, syscall.SIGTERM)
				asked[target] = true
			}
		}
		time.Sleep(pause)
	}
}

// reap collects the children that have ended, except the given ones.
func (s *Supervisor) reap(except ...*process) {
	if s.ownsProcess {
		reapChildren(except)
	}
}

// living returns the arguments for syscall.Kill that reach every process which is not spared.
func (s *Supervisor) living(spared *process, started []*process) []int {
	if s.ownsProcess && canAdoptOrphans {
		return livingDescendants(spared)
	}
	var targets []int
	for _, p := range started {
		if group := p.cmd.Process.Pid; isGroupAlive(group) {
			targets = append(targets, -group)
		}
	}
	return targets
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
