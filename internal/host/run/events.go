package run

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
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

func (r *run) emit(payload event.Payload) { r.announce(r.stamp(payload)) }

// stamp gives a payload its time and place.
func (r *run) stamp(payload event.Payload) event.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.place
	e.Time, e.Payload = time.Now(), payload
	return e
}

func (r *run) announce(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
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
		r.View(e) // recordAccepted has stored it
		return
	case event.HostRefused:
		r.refused = append(r.refused, p.Host)
	case event.IterationRejected:
		r.totals.Rejected++
	case event.AgentFinished:
		r.settleTurnCost(p.CostUSD)
	}
	if stored, ok := r.stored.Admit(e); ok && r.ledger != nil {
		if err := r.ledger.Record(stored); err != nil {
			r.endLocked(problem.Failure("the ledger cannot be written: %v", err).WithFix("free some space for %s", r.State.Dir))
		}
	}
	r.View(e)
}
