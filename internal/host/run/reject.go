package run

import (
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// maxRollbacks is how often a feature may fail before it is blocked.
const maxRollbacks = 3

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
	if !r.Config.Rollback {
		r.failed = it.saved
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
