package command

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// Events passes all that happens in a command to the ledger and to the user's view, in one order.
// It is safe for concurrent use.
type Events struct {
	run      string
	view     func(event.Event)
	stopper  *Stopper
	stateDir folder.Dir

	mu           sync.Mutex
	ledger       *ledger.Ledger // nil while events are only shown
	allowance    event.OutputLimiter
	started      bool
	early        []event.Event // those from before Start
	counts       Counts
	accepted     []event.IterationAccepted
	refusedHosts []string
}

// Counts are how a command's iterations have gone so far.
type Counts struct {
	Iterations, Accepted, Rejected int
	// SetBack is how many were accepted and then taken off the branch. The counts of accepted work leave them out.
	SetBack int
	// Unchecked is how many of the accepted had no gate.
	Unchecked int
	Grades    event.Grades
}

func (c *Counts) addAccepted(accepted event.IterationAccepted, n int) {
	c.Accepted += n
	c.Grades.Add(accepted.Grade, n)
	if accepted.Unchecked {
		c.Unchecked += n
	}
}

// Start lets events out. It emits first, unless that is nil, before those that have waited for it.
func (e *Events) Start(first event.Payload) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.started = true
	if first != nil {
		e.publish(event.Event{Time: time.Now(), Run: e.run, Payload: first})
	}
	for _, waiting := range e.early {
		e.publish(waiting)
	}
	e.early = nil
}

// RecordIn chooses the ledger for the events that follow. With nil, they are only shown.
func (e *Events) RecordIn(l *ledger.Ledger) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ledger = l
}

// Counts returns the iterations so far.
func (e *Events) Counts() Counts {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.counts
}

// UncountIteration takes back an iteration whose box was lost, since it is done again.
func (e *Events) UncountIteration() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.counts.Iterations--
}

// RefusedHosts returns the hosts that the proxy has kept a box from reaching.
func (e *Events) RefusedHosts() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.refusedHosts)
}

func (e *Events) add(added event.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.started {
		e.publish(added)
	} else {
		e.early = append(e.early, added)
	}
}

// publish counts, records and shows an event. The caller holds mu.
func (e *Events) publish(published event.Event) {
	e.count(published.Payload)
	if _, isRecorded := published.Payload.(event.IterationAccepted); !isRecorded { // by RecordAccepted
		e.record(published)
	}
	e.view(published)
}

func (e *Events) count(payload event.Payload) {
	switch p := payload.(type) {
	case event.IterationStarted:
		e.counts.Iterations++
	case event.IterationAccepted:
		e.accepted = append(e.accepted, p)
		e.counts.addAccepted(p, 1)
	case event.BranchSetBack:
		for _, accepted := range e.accepted {
			if p.Has(accepted.Commit) {
				e.counts.addAccepted(accepted, -1)
				e.counts.SetBack++
			}
		}
	case event.IterationRejected:
		e.counts.Rejected++
	case event.HostRefused:
		e.refusedHosts = append(e.refusedHosts, p.Host)
	}
}

func (e *Events) record(published event.Event) {
	stored, ok := e.allowance.Filter(published)
	if !ok || e.ledger == nil {
		return
	}
	if err := e.ledger.Record(stored); err != nil {
		failure := problem.Failure("the ledger cannot be written: %v", err)
		e.stopper.End(failure.WithFix("free some space for %s", e.stateDir))
	}
}

// RecordAccepted emits the event of an accepted feature. Recovery after a crash goes by that event,
// so it is written to the ledger at once, and a failure to write it is an error.
func (c *Command) RecordAccepted(feature string, accepted event.IterationAccepted) error {
	e := c.stamp(accepted)
	e.Feature = feature // which no iteration gives during a recovery
	if err := c.Ledger.Record(e); err != nil {
		return fmt.Errorf("write the ledger: %w", err)
	}
	c.Events.add(e)
	return nil
}
