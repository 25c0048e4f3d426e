package host

import (
	"fmt"
	"io"
	"slices"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/memory"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/repo"
	"github.com/ralph-box/ralph-box/internal/text"
)

// maxRollbacks is how often a feature may fail before it is blocked.
const maxRollbacks = 3

// save keeps a tree that the box is about to remove.
func (r *run) save(l link.Leftovers, pack io.Reader) error {
	if l.Why == event.WhySnapshot && r.files.Copy {
		return r.takeSnapshot(l.Tree, pack)
	}
	if !slices.Contains([]event.Why{
		event.WhyRejected, event.WhyUnfinished, event.WhyGateWrites, event.WhyShelved, event.WhySetAside, event.WhyBeforeFix,
	}, l.Why) {
		return fmt.Errorf("the box wants to save work as %q", text.Line(string(l.Why), 40))
	}
	// If the user has checked out something else, the files are theirs.
	if err := r.keepBranch(); err != nil {
		return err
	}
	return r.keep(l, r.base, pack)
}

// keep stores a tree under refs/ralph/, as one commit on top of parent.
func (r *run) keep(l link.Leftovers, parent string, pack io.Reader) (err error) {
	if err := r.Repo.Receive(r.lasting, parent, l.Tree, pack); err != nil {
		return err
	}
	it, saved := r.current, event.WorkSaved{Why: l.Why}
	name, subject := r.describeSaved(l.Why)
	if saved.Ref, saved.Commit, err = r.Repo.Keep(r.lasting, name, l.Tree, parent, subject); err != nil {
		return err
	}
	if l.Why == event.WhySetAside {
		r.setAside = append(r.setAside, saved)
		return nil
	}
	if it != nil && it.saved == nil && (l.Why == event.WhyRejected || l.Why == event.WhyUnfinished) {
		it.saved = &saved
	}
	r.emit(saved)
	return nil
}

// describeSaved returns the name below refs/ralph/ and the message for saved work.
func (r *run) describeSaved(why event.Why) (name, message string) {
	name, message = string(why), fmt.Sprintf("Keep %s work", why)
	if it := r.current; it != nil {
		name = fmt.Sprintf("%d-%s-%s", it.number, repo.Slug(it.feature.ID, 30), why)
		message += fmt.Sprintf(" on %s: %s", it.feature.ID, text.Line(it.feature.Description, 200))
	}
	return r.id + "/" + name, message + "\n"
}

// dropSetAside is for when that work is back in the project, or saved again.
func (r *run) dropSetAside() {
	for _, saved := range r.setAside {
		_ = r.Repo.Drop(r.lasting, saved.Ref) // one too many does no harm
	}
	r.setAside = nil
}

// settleSetAside tells of the work that a box may not have put back.
func (r *run) settleSetAside(after aftermath) {
	if after == settled {
		r.dropSetAside()
	}
	for _, saved := range r.setAside {
		r.emit(saved)
	}
	r.setAside = nil
}

// reject closes an iteration that has been rolled back.
func (r *run) reject(why link.Rejection) error {
	it := r.current
	if it == nil {
		return errNoIteration
	}
	r.dropSetAside()
	rollbacks, err := r.ledger.Rollbacks(it.feature.Key())
	if err != nil {
		return err
	}
	rollbacks++
	rejected := event.IterationRejected{Cause: text.Line(why.Cause, 1000), FailedGates: why.Failed.Names(), Rollbacks: rollbacks, Spent: r.iterationSpent()}
	remembered := memory.Iteration{Cause: rejected.Cause, Failures: why.Failed.Describe(maxNotes)}
	if it.saved != nil {
		rejected.Ref, remembered.Commit = it.saved.Ref, it.saved.Commit
	}
	r.rememberIteration(remembered, r.base)
	blocked := it.blocked
	if blocked == "" && rollbacks >= maxRollbacks {
		blocked = fmt.Sprintf("rolled back %d times; the last time, %s", rollbacks, rejected.Cause)
	}

	if err := r.files.AppendProgress(it.entry().Rollback(rejected.Cause, why.Failed, blocked)); err != nil {
		return err
	}
	r.emit(rejected)
	if it.repair != nil {
		r.end(r.repairFailed(*it.repair))
		r.settle()
		return nil
	}
	if blocked != "" {
		if err := r.files.EditPlan(func(p *plan.Plan) (*plan.Plan, error) {
			if _, found := p.Find(it.feature); !found { // the user has taken it out meanwhile
				return p, nil
			}
			return p.Block(it.feature, blocked, it.feature.IterationsTaken+rollbacks)
		}); err != nil {
			return err
		}
		rollbacks = 0 // a person who unblocks it gets all its tries again
		r.emit(event.FeatureBlocked{Reason: blocked})
	}
	r.streak.add(it.feature.ID, why)
	r.lastAction = fmt.Sprintf("feature %s was rolled back: %s", it.feature.ID, rejected.Cause)
	r.settle()
	return r.ledger.SetRollbacks(it.feature.Key(), rollbacks)
}
