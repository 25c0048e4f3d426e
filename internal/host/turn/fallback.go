package turn

import (
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// A backoff doubles with each failure in a row.
type backoff struct{ first, longest time.Duration }

var (
	afterOutage = backoff{2 * time.Second, 5 * time.Minute}
	// afterLimit is for a usage limit that names no time for its reset.
	afterLimit = backoff{10 * time.Second, 15 * time.Minute}
	// afterReset keeps a service that is wrong about its reset from being hammered.
	afterReset = backoff{time.Second, 5 * time.Minute}
)

// resetMargin allows for a reset that was rounded down to the second.
const resetMargin = time.Second

func (b backoff) after(failures int) time.Duration {
	return min(b.first<<min(failures, 16), b.longest)
}

// An availability is the time from which an agent can work.
type availability struct {
	agent    int // its place in the team
	from     time.Time
	trouble  model.Trouble // what holds it up until then
	failures int           // in a row
}

// A fallback decides which agent works next, and how long to wait when none can. It keeps no clock,
// and is safe for concurrent use.
type fallback struct {
	mu     sync.Mutex
	agents []availability // by their places in the team
}

// newFallback starts with every agent able to work.
func newFallback(agents int) *fallback {
	f := &fallback{agents: make([]availability, agents)}
	for i := range f.agents {
		f.agents[i].agent = i
	}
	return f
}

// next returns the first of some agents that can work now, or else the one that can soonest.
func (f *fallback) next(among []int, now time.Time) availability {
	f.mu.Lock()
	defer f.mu.Unlock()
	soonest := f.agents[among[0]]
	for _, place := range among {
		a := f.agents[place]
		if !a.from.After(now) {
			return a
		}
		if a.from.Before(soonest.from) {
			soonest = a
		}
	}
	return soonest
}

// of returns how an agent stands.
func (f *fallback) of(agent int) availability {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.agents[agent]
}

// failed keeps an agent from working until its trouble may be over. began is what next gave for the
// turn that has failed. Several boxes meet the same outage, which counts as one failure.
func (f *fallback) failed(began availability, trouble model.Trouble, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	a := &f.agents[began.agent]
	if isKnown := !a.from.Equal(began.from) && !trouble.Reset.After(a.from); isKnown {
		return
	}
	pause := afterOutage
	switch {
	case trouble.Reset.After(now):
		pause = afterReset
	case trouble.Kind == model.Limited:
		pause = afterLimit
	}
	a.trouble = trouble
	a.from = now.Add(pause.after(a.failures))
	if reset := trouble.Reset.Add(resetMargin); reset.After(a.from) {
		a.from = reset
	}
	a.failures++
}

// worked records that an agent's service answers, which ends its backing off.
func (f *fallback) worked(agent int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.agents[agent].failures = 0
}
