package run

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
	"github.com/ralph-box/ralph-box/sandbox"
	"github.com/ralph-box/ralph-box/sandbox/kube"
)

// stopGrace is the box's time to end the agent and save its work. After that
// it is killed, and another box saves the work.
const stopGrace = 3500 * time.Millisecond

// A session is the host's side of one box's life.
type session struct {
	*link.Server
	box     box
	job     link.Job
	base    string          // the commit that it starts from
	has     string          // the latest whose history it has
	running sync.WaitGroup  // the session outlasts these
	over    func()          // ends it
	alive   context.Context // until then, or until the run is to wind down

	registries []registry.Registry // the image's, unless the box has
	askedTools bool
	// tunnel, if set, is offered each request from the box in place of the proxy and the memory.
	tunnel func(http.ResponseWriter, *http.Request) bool
}

// runBox returns when the box is gone. handle registers the calls of its job.
// It reports whether the box has left nothing to save, and returns an error if the box
// was lost before it had finished. The caller does not have the floor.
func (r *run) runBox(l launch, job link.Job, handle func(*session)) (isSettled bool, lost error) {
	settings, err := r.settings(l, job)
	if err = cmp.Or(err, r.stopping.Err()); err != nil {
		r.end(err)
		return true, nil
	}
	s := &session{job: job, base: settings.Base, has: settings.History.Tip}
	if known, ok := r.knownRegistries(); ok {
		s.registries, settings.AskTools = known, false
	}
	s.askedTools = settings.AskTools
	if s.box, err = l.start(); err != nil {
		return true, err
	}
	if s.Server, err = link.Listen(s.box); err != nil {
		_, _ = s.box.Remove()
		return true, err
	}

	over := make(chan struct{})
	var finished atomic.Bool
	alive, cancel := context.WithCancel(r.stopping)
	defer cancel()
	s.alive, s.over = alive, sync.OnceFunc(func() { cancel(); close(over) })
	link.Hello.Handle(s.Server, func(g link.Greeting) (link.Settings, error) {
		if err := r.greet(g); err != nil {
			return settings, r.check(err)
		}
		if r.hadBox = true; job.IsBlind() {
			return settings, nil
		}
		return settings, r.check(r.startServices(s))
	})
	link.Finish.Handle(s.Server, func(f link.Farewell) (link.None, error) {
		finished.Store(true)
		isSettled = f.Settled
		if l.workspace != nil {
			l.workspace.SetHistory(state.History{Tip: f.History.Tip, Sum: f.History.Sum, Rules: r.rulesDigest()})
		}
		if f.Ending != nil {
			r.end(endingFromBox(*f.Ending))
		}
		s.over()
		return link.None{}, nil
	})
	s.Mask = func(data []byte) []byte { return r.secrets.Mask(data) }
	unpublish := func() {}
	if !job.IsThrowaway() && !job.IsBlind() && r.place.Box <= 1 {
		unpublish, err = r.openPorts(s)
		_ = r.check(err)
	}
	if !job.IsBlind() {
		r.handleConnect(s)
	}
	handle(s)
	s.running.Go(func() { r.serveTunnels(s) })
	s.running.Go(func() { _ = r.check(s.Serve(r.hear)); s.over() })

	select {
	case <-over:
	case <-s.Closed(): // which Serve does not notice while it waits in a call
	case <-r.stopping.Done():
		s.running.Go(s.Stop)
		select {
		case <-over:
		case <-r.Kill:
		case <-time.After(stopGrace):
		}
	}
	if pod, ok := s.box.(*kube.Pod); ok && !finished.Load() {
		lost = pod.Fate(r.stopping)
	}
	exit, err := s.box.Remove()
	s.over()
	unpublish()
	s.Close()
	s.running.Wait()
	if !finished.Load() {
		lost = cmp.Or(lost, describeLoss(exit))
	}
	if err != nil {
		r.noticef(event.Warning, "%v", err)
	}
	return isSettled, lost
}

// handleGates answers the calls of any box that runs gates and agents in the project.
func (r *run) handleGates(s *session) {
	r.handleCheckout(s)
	r.handleTurns(s)
	handle(r, s, link.Propose, func(edits link.Edits, _ *upload) (link.Ruling, error) { return r.propose(edits) })
	handle(r, s, link.Save, func(l link.Leftovers, pack *upload) (link.None, error) { return link.None{}, r.save(l, pack) })
}

func (r *run) handleLoop(s *session) {
	r.handleGates(s)
	claimed := false
	var sent []folder.File
	handle(r, s, link.Report, func(v link.Verdict, _ *upload) (link.None, error) {
		if claimed {
			return link.None{}, errors.New("the box reported a baseline after its first iteration")
		}
		r.takeBaseline(v)
		return link.None{}, nil
	})
	handle(r, s, link.Claim, func(link.None, *upload) (*link.Task, error) {
		claimed = true
		task, err := r.claim(s.alive)
		if task != nil {
			task.Files, sent = link.Updates(sent, r.boxFiles), r.boxFiles
		}
		return task, err
	})
	handle(r, s, link.Land, func(link.None, *upload) (*link.Tip, error) { return r.awaitTurn(s.alive) })
	handle(r, s, link.Yield, func(link.None, *upload) (link.None, error) {
		r.yield()
		return link.None{}, nil
	})
	handle(r, s, link.Submit, r.accept)
	handle(r, s, link.Reject, func(why link.Rejection, _ *upload) (link.None, error) { return link.None{}, r.reject(why) })
}

// handle answers a call with the floor. It ends the run at any error but that of a box that
// died in mid-call.
func handle[Q, A any](r *run, s *session, call link.Call[Q, A], answer func(Q, *upload) (A, error)) {
	call.HandleUpload(s.Server, func(question Q, content io.Reader) (result A, err error) {
		pack, err := r.spool(content)
		if _, cut := io.Copy(io.Discard, content); cut != nil {
			return result, cut
		}
		if err != nil {
			return result, r.check(err)
		}
		defer pack.Close()
		r.floor.Lock()
		defer r.floor.Unlock()
		result, err = answer(question, pack)
		return result, r.check(err)
	})
}

// check ends the run if err is not nil, and returns it.
func (r *run) check(err error) error {
	if err != nil {
		r.end(err)
	}
	return err
}

// DevelopmentVersion is the version of a build that was given none.
const DevelopmentVersion = "(devel)"

func (r *run) greet(g link.Greeting) error {
	// A guest that the host built from its own source has no version.
	if g.Protocol != link.Protocol || g.Version != r.Version && g.Version != DevelopmentVersion {
		return problem.Failure("the box runs ralph-box %s, and this is %s", text.Line(g.Version, 80), r.Version).
			WithFix("replace or remove the ralph-box-linux-* file beside this program")
	}
	return nil
}

// endingFromBox lets a box end a run, but never call it a success.
func endingFromBox(e event.Ending) *event.Ending {
	switch e.Reason {
	case event.Fatal, event.AgentFailed, event.Rejected, event.WrongUse:
	default:
		e.Reason = event.Failed
	}
	return &event.Ending{Reason: e.Reason, Message: text.Line(e.Message, 1000), Fix: text.Line(e.Fix, 1000)}
}

func describeLoss(exit sandbox.Exit) error {
	const killed = 137
	said := ""
	if exit.Stderr != "" {
		said = ": " + text.Line(exit.Stderr, 600)
	}
	if exit.Code < 0 {
		return problem.Failure("the connection to the box was lost%s", said).WithFix("check that the engine is running, then run again to carry on")
	}
	if exit.Code == killed {
		return problem.Failure("the box was killed, from outside or for lack of memory%s", said).WithFix(carryOn)
	}
	return problem.Failure("the box ended unexpectedly (exit %d)%s", exit.Code, said).WithFix(carryOn)
}
