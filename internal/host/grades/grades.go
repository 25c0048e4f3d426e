// Package grades reads from the ledger how accepted work was graded, for the commands that show that after a run.
package grades

import (
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/unmerged"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Work is an accepted feature with its grade.
type Work struct {
	Feature string    `json:"feature"`
	Commit  string    `json:"commit"`
	Subject string    `json:"subject"`
	Branch  string    `json:"branch"` // the one that the run committed to
	Time    time.Time `json:"time"`
	event.Proof
	LeftOpen []string `json:"left_open,omitempty"` // what its agent has left for a person
}

func newWork(e event.Event, p event.IterationAccepted) Work {
	return Work{
		Feature:  e.Feature,
		Commit:   p.Commit,
		Subject:  p.Subject,
		Branch:   p.Branch,
		Time:     e.Time,
		Proof:    p.Proof,
		LeftOpen: p.LeftOpen,
	}
}

// A name tells a feature's commit from others even after a rebase, which changes its id.
type name struct{ feature, subject string }

// Read returns the graded work of all runs, the oldest first. Of a feature that was built again, it has only the last
// commit, and of one that was dropped only the revert. The ledger may be nil.
func Read(l *ledger.Ledger) ([]Work, error) {
	if l == nil {
		return nil, nil
	}
	events, err := l.All(event.IterationAccepted{})
	var all []Work
	var dropped []string
	seen := map[name]bool{}
	for _, e := range slices.Backward(events) {
		p, _ := e.Payload.(event.IterationAccepted)
		dropped = append(dropped, p.Reverted...)
		if slices.Contains(dropped, p.Commit) {
			continue
		}
		if key := (name{e.Feature, p.Subject}); p.Grade != "" && !seen[key] {
			seen[key] = true
			all = append(all, newWork(e.Event, p))
		}
	}
	slices.Reverse(all)
	return all, err
}

// OfPlan returns the work of a plan's done features, by their position. A feature has none if it was ticked by hand,
// or reworded since. One that was built in parts, under another unit, has the work of an unproven part if there is
// one, and else of a proven one.
func OfPlan(all []Work, p *plan.Plan) map[int]Work {
	byName := map[name]Work{}
	for _, w := range all {
		byName[name{w.Feature, w.Subject}] = w
		byName[name{subject: w.Subject}] = w
	}
	workOf := func(f plan.Feature) (Work, bool) {
		key := name{f.ID, repo.Subject(f)}
		if f.Unnamed || !f.InPlan() { // its id is its position, which shifts
			key.feature = ""
		}
		w, ok := byName[key]
		return w, ok
	}
	found := map[int]Work{}
	for _, f := range p.Features {
		if !f.Done || len(all) == 0 {
			continue
		}
		if w, ok := workOf(f); ok {
			found[f.Position] = w
			continue
		}
		for _, part := range p.Parts(f) {
			w, ok := workOf(part)
			if other, hasOther := found[f.Position]; ok && (!hasOther || doubt[w.Grade] > doubt[other.Grade]) {
				found[f.Position] = w
			}
		}
	}
	return found
}

// doubt orders the grades by which of a feature's parts stands for the whole.
var doubt = map[event.Grade]int{event.Checked: 0, event.Proven: 1, event.Unproven: 2}

// Waiting returns the work that a person can still look at before it is merged, the oldest first. Of a feature that was
// built again it has only the last commit, and of one that was dropped it has none.
func Waiting(commits []unmerged.Commit) []Work {
	var waiting []Work
	seen := map[name]bool{}
	for _, c := range slices.Backward(commits) {
		key := name{c.Feature, c.Accepted.Subject}
		if !seen[key] && !c.IsDropped {
			work := newWork(c.Event, c.Accepted)
			work.Commit = c.ID
			waiting = append(waiting, work)
		}
		seen[key] = true
	}
	slices.Reverse(waiting)
	return waiting
}
