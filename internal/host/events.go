package host

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/problem"
)

const (
	// maxTurnCost keeps the sum of what agents claim a number that JSON can hold.
	maxTurnCost = 1e6
	// viewGrace is how long an event waits to be shown after a signal.
	viewGrace = 300 * time.Millisecond
)

// start emits the first event, if there is one, and then those that waited for it.
func (r *run) start(first event.Payload) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started = true
	if first != nil {
		r.publish(event.Event{Time: time.Now(), Run: r.id, Payload: first})
	}
	for _, e := range r.backlog {
		r.publish(e)
	}
}

func (r *run) emit(payload event.Payload) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.place
	e.Time, e.Payload = time.Now(), payload
	if r.started {
		r.publish(e)
	} else {
		r.backlog = append(r.backlog, e)
	}
}

func (r *run) noticef(level event.Level, format string, args ...any) {
	r.emit(event.Noticef(level, format, args...))
}

func (r *run) publish(e event.Event) {
	switch p := e.Payload.(type) {
	case event.IterationStarted:
		r.totals.Iterations++
	case event.IterationAccepted:
		if r.totals.Accepted++; p.Unchecked {
			r.totals.Unchecked++
		}
	case event.HostRefused:
		r.refused = append(r.refused, p.Host)
	case event.IterationRejected:
		r.totals.Rejected++
	case event.AgentFinished:
		r.totals.CostUSD += min(max(p.CostUSD, 0), maxTurnCost)
	}
	if r.ledger != nil {
		if err := r.ledger.Record(e); err != nil {
			r.endLocked(problem.Failure("the ledger cannot be written: %v", err).WithFix("free some space for %s", r.State.Dir))
		}
	}
	r.show(e)
}

// show waits for the view, and so for whoever reads the output. After a signal
// it gives up on a reader that has stalled, such as a pager.
func (r *run) show(e event.Event) {
	if r.stalled {
		return
	}
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		r.View(e)
	}()
	select {
	case <-shown:
	case <-r.signalled:
		select {
		case <-shown:
		case <-time.After(viewGrace):
			r.stalled = true
		}
	}
}
