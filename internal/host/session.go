package host

import (
	"cmp"
	"io"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/sandbox"
)

// stopGrace is the box's time to end the agent and save its work. After that
// it is killed, and the host saves the work.
const stopGrace = 3500 * time.Millisecond

// A shell takes over a box that is set up, in place of the loop.
type shell func(box, link.Environment)

// An aftermath is the state in which a box leaves the project.
type aftermath int

const (
	unsettled    aftermath = iota // there may be work to save
	settled                       // there is none
	maybeRunning                  // the box could not be removed
)

// runBox returns when the box is gone and the run has an ending.
func (r *run) runBox(l launch, sh shell) (after aftermath) {
	settings, err := r.settings(l, sh != nil)
	if err = cmp.Or(err, r.stopping.Err()); err != nil {
		r.end(err)
		return settled
	}
	b, err := l.start()
	if err != nil {
		r.end(err)
		return settled
	}
	server, err := link.Listen(b)
	if err != nil {
		_, _ = b.Remove()
		r.end(err)
		return settled
	}

	var running sync.WaitGroup
	over := make(chan struct{})
	isOver := sync.OnceFunc(func() { close(over) })
	link.Hello.Handle(server, func(g link.Greeting) (link.Settings, error) { return settings, r.check(r.greet(g)) })
	link.Finish.Handle(server, func(f link.Farewell) (link.None, error) {
		if f.Settled {
			after = settled
		}
		if f.Ending != nil {
			r.end(endingFromBox(*f.Ending))
		}
		isOver()
		return link.None{}, nil
	})
	if sh == nil {
		r.handleLoop(server)
	} else {
		link.Ready.Handle(server, func(env link.Environment) (link.None, error) {
			running.Go(func() { sh(b, env); isOver() })
			return link.None{}, nil
		})
	}
	running.Go(func() { r.watchCovers(over) })
	running.Go(func() { r.gateway.Serve(server.Tunnels()) })
	running.Go(func() { _ = r.check(server.Serve(r.emit)); isOver() })

	select {
	case <-over:
	case <-r.stopping.Done():
		running.Go(server.Stop)
		select {
		case <-over:
		case <-r.Kill:
		case <-time.After(stopGrace):
		}
	}
	exit, err := b.Remove()
	server.Close()
	running.Wait()
	r.end(lost(exit)) // which counts only if nothing else has said why
	if err != nil {
		r.noticef(event.Warning, "%v", err)
		if after != settled {
			return maybeRunning
		}
	}
	return after
}

func (r *run) handleLoop(server *link.Server) {
	handle(r, server, link.Claim, func(link.None, io.Reader) (*link.Task, error) { return r.claim() })
	handle(r, server, link.Propose, func(edits link.Edits, _ io.Reader) (link.Ruling, error) { return r.propose(edits) })
	handle(r, server, link.Submit, r.accept)
	handle(r, server, link.Save, func(l link.Leftovers, pack io.Reader) (link.None, error) { return link.None{}, r.save(l, pack) })
	handle(r, server, link.Reject, func(why link.Rejection, _ io.Reader) (link.None, error) { return link.None{}, r.reject(why) })
}

// handle answers a call only while the host's files are out of the box's
// reach, and ends the run at any error.
func handle[Q, A any](r *run, server *link.Server, call link.Call[Q, A], answer func(Q, io.Reader) (A, error)) {
	call.HandleUpload(server, func(question Q, pack io.Reader) (result A, err error) {
		if err = r.covers.check(); err == nil {
			result, err = answer(question, pack)
		}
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

func lost(exit sandbox.Exit) error {
	const killed = 137
	said := ""
	if exit.Stderr != "" {
		said = ": " + text.Line(exit.Stderr, 600)
	}
	if exit.Code < 0 {
		return problem.Failure("the connection to the box was lost%s", said).WithFix("check that the engine is running, then run again to carry on")
	}
	if exit.Code == killed {
		return problem.Failure("the box was killed, from outside or for lack of memory%s", said).WithFix("run again to carry on")
	}
	return problem.Failure("the box ended unexpectedly (exit %d)%s", exit.Code, said).WithFix("run again to carry on")
}
