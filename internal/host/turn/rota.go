// Package turn decides which of a run's agents works next, and how long to wait
// when none can. It keeps no clock: times are given to it.
package turn

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// A backoff doubles with each failure in a row.
type backoff struct{ first, longest time.Duration }

var (
	afterOutage = backoff{2 * time.Second, 5 * time.Minute}
	afterLimit  = backoff{10 * time.Second, 15 * time.Minute} // that names no reset
	// afterReset keeps a service that is wrong about its reset from being hammered.
	afterReset = backoff{time.Second, 5 * time.Minute}
)

// resetMargin allows for a reset that was rounded down to the second.
const resetMargin = time.Second

func (b backoff) after(failures int) time.Duration {
	return min(b.first<<min(failures, 16), b.longest)
}

// A Slot is an agent with the time from which it can work.
type Slot struct {
	Agent   int
	From    time.Time
	Trouble model.Trouble // what holds it up until then

	failures int
}

// A Rota has a slot for each agent, the preferred one first.
type Rota []Slot

// New returns a rota in which every agent can work.
func New(agents int) Rota {
	r := make(Rota, agents)
	for i := range r {
		r[i].Agent = i
	}
	return r
}

// Bench keeps an agent from working until its trouble may be over.
func (r Rota) Bench(agent int, trouble model.Trouble, now time.Time) {
	s := &r[agent]
	pause := afterOutage
	switch {
	case trouble.Reset.After(now):
		pause = afterReset
	case trouble.Kind == model.Limited:
		pause = afterLimit
	}
	s.Trouble, s.From = trouble, now.Add(pause.after(s.failures))
	if reset := trouble.Reset.Add(resetMargin); reset.After(s.From) {
		s.From = reset
	}
	s.failures++
}

// IsNews reports whether the trouble of a turn in this slot adds to what is known.
// Several boxes meet the same outage, which is one failure and not several.
func (r Rota) IsNews(turn Slot, trouble model.Trouble) bool {
	from := r[turn.Agent].From
	return from.Equal(turn.From) || trouble.Reset.After(from)
}

// Worked records that an agent's service answers, which ends its backing off.
func (r Rota) Worked(agent int) { r[agent].failures = 0 }

// Next returns the first agent that can work now, or else the one that can soonest.
func (r Rota) Next(now time.Time) Slot {
	soonest := r[0]
	for _, s := range r {
		if !s.From.After(now) {
			return s
		}
		if s.From.Before(soonest.From) {
			soonest = s
		}
	}
	return soonest
}
