package box

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/sandbox"
	"github.com/ralph-box/ralph-box/sandbox/kube"
)

// A Session is the host's side of one box's link.
type Session struct {
	*link.Server
	// Alive lasts until the box is gone or the command is to wind down.
	Alive context.Context

	cmd       *command.Command
	running   sandbox.Running
	lock      sync.Locker
	listeners []net.Listener // of the published ports
	work      sync.WaitGroup

	// end ends Alive and closes ended. It may be called twice.
	end   func()
	ended chan struct{}

	answered, hasFinished, allSaved atomic.Bool
}

// openSession takes charge of a box that has started. lock may be nil.
func openSession(cmd *command.Command, b sandbox.Running, lock sync.Locker) (*Session, error) {
	server, err := link.Listen(b)
	if err != nil {
		_, _ = b.Remove()
		return nil, err
	}
	server.Mask = cmd.Secrets.Mask
	if lock == nil {
		lock = new(sync.Mutex)
	}
	alive, cancel := context.WithCancel(cmd.Ctx)
	s := &Session{Server: server, Alive: alive, cmd: cmd, running: b, lock: lock, ended: make(chan struct{})}
	s.end = sync.OnceFunc(func() {
		cancel()
		close(s.ended)
	})
	return s, nil
}

// Go starts work that the session waits for before it counts as over.
func (s *Session) Go(work func()) { s.work.Go(work) }

// Exec runs a command beside the loop in a Docker container, and returns its exit code.
func (s *Session) Exec(terminal sandbox.Session) (int, error) {
	return s.running.(*sandbox.Box).Exec(s.cmd.Ctx, terminal)
}

// AnswerUpload registers the answer to a call that comes with a git pack. The pack is read before the job's
// lock is taken, so that a slow link holds up no other box. An error ends the command, unless the box has
// died in the middle of the call.
func AnswerUpload[Q, A any](s *Session, call link.Call[Q, A], answer func(Q, *branch.Pack) (A, error)) {
	call.HandleUpload(s.Server, func(question Q, upload io.Reader) (result A, err error) {
		pack, err := branch.ReadPack(upload, s.cmd.State)
		if err != nil {
			if _, cutOff := io.Copy(io.Discard, upload); cutOff != nil {
				return result, cutOff
			}
			return result, s.cmd.EndOn(err)
		}
		defer pack.Close()
		s.lock.Lock()
		defer s.lock.Unlock()
		result, err = answer(question, pack)
		return result, s.cmd.EndOn(err)
	})
}

// Answer is AnswerUpload for a call without a pack.
func Answer[Q, A any](s *Session, call link.Call[Q, A], answer func(Q) (A, error)) {
	AnswerUpload(s, call, func(question Q, _ *branch.Pack) (A, error) { return answer(question) })
}

// Receive is Answer for a call that has no answer.
func Receive[Q any](s *Session, call link.Call[Q, link.None], take func(Q) error) {
	Answer(s, call, func(question Q) (link.None, error) { return link.None{}, take(question) })
}

// ReceiveUpload is AnswerUpload for a call that has no answer.
func ReceiveUpload[Q any](s *Session, call link.Call[Q, link.None], take func(Q, *branch.Pack) error) {
	AnswerUpload(s, call, func(question Q, pack *branch.Pack) (link.None, error) {
		return link.None{}, take(question, pack)
	})
}

func (s *Session) handleHello(settings link.Settings) {
	link.Hello.Handle(s.Server, func(hello link.HelloRequest) (link.Settings, error) {
		if err := checkVersion(hello, s.cmd.Version); err != nil {
			return settings, s.cmd.EndOn(err)
		}
		s.answered.Store(true)
		if settings.Job.IsBlind() {
			return settings, nil
		}
		return settings, s.cmd.EndOn(s.startServices())
	})
}

func checkVersion(hello link.HelloRequest, version string) error {
	// A guest that the host has built from its own source has no version.
	isSame := hello.Version == version || hello.Version == command.DevelopmentVersion
	if hello.Protocol == link.Protocol && isSame {
		return nil
	}
	return problem.Failure("the box runs ralph-box %s, and this is %s", text.Line(hello.Version, 80), version).
		WithFix("replace or remove the ralph-box-linux-* file beside this program")
}

// handleFinish takes a box's last call. w is its workspace, or nil.
func (s *Session) handleFinish(w *state.Workspace, rules worktree.Rules) {
	link.Finish.Handle(s.Server, func(last link.FinishRequest) (link.None, error) {
		s.hasFinished.Store(true)
		s.allSaved.Store(last.AllSaved)
		if w != nil {
			w.SetHistory(state.History{Tip: last.History.Tip, Sum: last.History.Checksum, Rules: rulesDigest(rules)})
		}
		if last.Ending != nil {
			s.cmd.End(endingFromBox(*last.Ending))
		}
		s.end()
		return link.None{}, nil
	})
}

// endingFromBox lets a box end a command, but never call it a success.
func endingFromBox(e event.Ending) *event.Ending {
	switch e.Reason {
	case event.Fatal, event.AgentFailed, event.Rejected, event.WrongUse:
	default:
		e.Reason = event.Failed
	}
	return &event.Ending{Reason: e.Reason, Message: text.Line(e.Message, 1000), Fix: text.Line(e.Fix, 1000)}
}

// awaitEnd returns when the box has finished, is lost, or has had its time to stop.
func (s *Session) awaitEnd() {
	select {
	case <-s.ended:
	case <-s.Closed(): // which Serve does not notice while it waits in a call
	case <-s.cmd.Ctx.Done():
		s.Go(s.Stop)
		select {
		case <-s.ended:
		case <-s.cmd.Kill:
		case <-time.After(stopGrace):
		}
	}
}

// remove returns when nothing is left of the box or of the session.
func (s *Session) remove() Outcome {
	var lost error
	if pod, isPod := s.running.(*kube.Pod); isPod && !s.hasFinished.Load() {
		lost = pod.Diagnose(s.cmd.Ctx)
	}
	exit, err := s.running.Remove()
	s.end()
	for _, listener := range s.listeners {
		listener.Close()
	}
	s.Close()
	s.work.Wait()
	if err != nil {
		s.cmd.Warnf("%v", err)
	}
	if lost == nil && !s.hasFinished.Load() {
		lost = describeLoss(exit)
	}
	return Outcome{Answered: s.answered.Load(), AllSaved: s.allSaved.Load(), Lost: lost}
}

func describeLoss(exit sandbox.Exit) error {
	const killed = 128 + 9
	said := ""
	if exit.Stderr != "" {
		said = ": " + text.Line(exit.Stderr, 600)
	}
	switch {
	case exit.Code < 0:
		return problem.Failure("the connection to the box was lost%s", said).
			WithFix("check that the engine is running, then run again to carry on")
	case exit.Code == killed:
		return problem.Failure("the box was killed, from outside or for lack of memory%s", said).
			WithFix(command.CarryOn)
	default:
		return problem.Failure("the box ended unexpectedly (exit %d)%s", exit.Code, said).WithFix(command.CarryOn)
	}
}

// Note is Answer for a call that has no answer and cannot be refused.
func Note[Q any](s *Session, call link.Call[Q, link.None], note func(Q)) {
	Receive(s, call, func(question Q) error {
		note(question)
		return nil
	})
}
