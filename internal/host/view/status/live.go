package status

import (
	"cmp"
	"errors"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// LiveRun returns the id of the run that holds the project's lock, or "". A run that started before the
// lock was taken is an earlier one, which has ended or crashed.
func LiveRun(project state.Project, l *ledger.Ledger) string {
	holder, running := project.LockHolder()
	if !running {
		return ""
	}
	if started, _ := ledger.Last[event.RunStarted](l); started != nil && !started.Time.Before(holder.Since) {
		return started.Run
	}
	return ""
}

// isStarting reports whether a run holds the project and has no event yet.
func isStarting(project state.Project) bool {
	if _, running := project.LockHolder(); !running {
		return false
	}
	l, err := ledger.OpenExisting(project.Ledger())
	if err != nil {
		return errors.Is(err, ledger.ErrNone)
	}
	defer l.Close()
	return LiveRun(project, l) == ""
}

// Work is an iteration that is under way.
type Work struct {
	Box         int       `json:"box,omitempty"`
	Iteration   int       `json:"iteration,omitempty"`
	Feature     string    `json:"feature,omitempty"`
	Description string    `json:"description,omitempty"`
	Since       time.Time `json:"since,omitzero"`
}

// Live is what a run is doing.
type Live struct {
	Work              // the latest of Iterations; absent between two iterations
	Iterations []Work `json:"iterations"`

	Wait        *event.WaitStarted `json:"wait"`
	NeedsPerson bool               `json:"needs_person"`
	event.Spent
}

func readLive(l *ledger.Ledger, run string) (*Live, error) {
	live := Live{Iterations: []Work{}}
	boxes, boxesErr := l.LatestByBox(run,
		event.IterationStarted{}, event.IterationAccepted{}, event.IterationRejected{}, event.BoxLost{})
	for _, e := range boxes {
		if started, ok := e.Payload.(event.IterationStarted); ok {
			live.Work = Work{
				Box:         e.Box,
				Iteration:   e.Iteration,
				Feature:     e.Feature,
				Description: started.Description,
				Since:       e.Time,
			}
			live.Iterations = append(live.Iterations, live.Work)
		}
	}
	// The run is waiting if none of the events that end a wait has come since one began.
	last, lastErr := l.Latest(run, event.WaitStarted{}, event.PersonNeeded{},
		event.WaitFinished{}, event.AgentFinished{}, event.GateStarted{}, event.IterationStarted{},
		event.ReviewFinished{})
	switch p := last.Payload.(type) {
	case event.WaitStarted:
		live.Wait = &p
	case event.PersonNeeded:
		live.NeedsPerson = true
	}
	byFeature, spentErr := l.Spent(run)
	for _, spent := range byFeature {
		live.Add(spent)
	}
	return &live, cmp.Or(boxesErr, lastErr, spentErr)
}
