package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// An iteration is a feature that the box has claimed and not yet settled.
type iteration struct {
	number   int
	feature  plan.Feature
	repair   *link.Repair
	notes    string
	blocked  string           // the agent's reason for giving up
	saved    *event.WorkSaved // the attempt, if it was not committed
	snapshot snapshot

	checkpointTree, checkpointRef string // of the latest
	// The plan without and with its mark, which takes long to make in a large one.
	unmarked, marked *plan.Plan
}

var errNoIteration = errors.New("the box made a call that belongs in an iteration, outside one")

func (it *iteration) entry() progress.Entry {
	return progress.Entry{Time: time.Now(), Feature: it.feature, Notes: it.notes, Saved: it.saved}
}

func (r *run) setIteration(it *iteration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current, r.place.Iteration, r.place.Feature = it, 0, ""
	if it != nil {
		r.place.Iteration, r.place.Feature = it.number, it.feature.ID
	}
}

// settle closes an iteration that was accepted or rejected.
func (r *run) settle() {
	if err := r.mailbox.Drop(r.notes); err != nil {
		r.noticef(event.Warning, "A note will be given again: %v", err)
	}
	r.notes, r.losses, r.personIsWorking = nil, 0, false
	r.dropSnapshot()
	r.setIteration(nil)
	r.release()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spent = event.Spent{}
}

// forgetIteration closes one whose box was lost. It is taken again, and so does not count.
func (r *run) forgetIteration() {
	r.noteStopped("the box was lost")
	if r.current.number == r.numbered && r.Config.Parallel == 1 {
		r.numbered--
	}
	r.setIteration(nil)
	r.release()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.totals.Iterations--
}

// claim hands out the next feature, or nil when the run is over.
func (r *run) claim(ctx context.Context) (*link.Task, error) {
	if r.current != nil {
		return nil, errors.New("the box claimed a feature before it settled the last")
	}
	p, err := r.planWithWork(ctx)
	if p != nil && r.totals.Iterations > 0 && r.Config.Sleep > 0 {
		r.aside(func() { sleep(ctx, r.Config.Sleep) })
		p, err = r.planWithWork(ctx)
	}
	if p == nil {
		return nil, err
	}

	feature, repair := plan.Repair(), r.repair
	if r.repair = nil; repair == nil {
		feature = r.board.Free(p)[0]
	}
	if err := r.openBranch(feature); err != nil {
		return nil, err
	}
	filesErr := r.refreshBoxFiles()
	log, logErr := r.files.ReadProgress()
	commits, commitsErr := r.recentLog()
	if err := cmp.Or(filesErr, logErr, commitsErr); err != nil {
		return nil, err
	}

	r.numbered++
	r.board.Take(r.place.Box, feature)
	r.setIteration(&iteration{number: r.numbered, feature: feature, repair: repair})
	r.emit(event.IterationStarted{FeatureType: feature.Type, Description: feature.Description, Counts: p.Counts()})
	if r.Config.Parallel > 1 {
		r.widen(min(len(r.board.Free(p)), r.maxIterations()-r.totals.Iterations))
	}
	return &link.Task{
		Iteration: r.current.number, Feature: criterion.SpelledOut(feature), Repair: repair, PlanFormat: p.Format(), Memory: r.recall(feature), Tolerated: slices.Sorted(maps.Keys(r.known)),
		Remaining: p.Counts().Remaining(), LastAction: r.lastAction,
		Branch: r.branchName(), Tip: r.nameTip(), Commits: commits, Progress: progress.Recent(log),
	}, nil
}

// planWithWork returns the plan once there is to be another iteration, and ends
// the run if there is not. While other boxes work, that is still open.
func (r *run) planWithWork(ctx context.Context) (*plan.Plan, error) {
	if r.totals.Iterations > 0 && ctx.Err() == nil {
		r.syncPlan()
	}
	for ctx.Err() == nil {
		p, err := r.readPlan()
		if err != nil {
			return nil, err
		}
		halt := cmp.Or(r.isStuck(), r.outOfBudget(), r.isPaused())
		ending := cmp.Or(r.onceIsOver(p), outOfWork(p), halt, r.outOfIterations(p))
		switch {
		case r.board.Working() > 0:
			if ending == nil && r.repair == nil && len(r.board.Free(p)) > 0 {
				return p, nil
			}
			r.awaitChange(ctx)
		case ending == nil || r.repair != nil && halt == nil:
			return p, nil
		default:
			if over, err := r.tryEnding(ending, halt == nil && r.totals.Iterations < r.maxIterations()); over || err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// tryEnding ends the run, unless the last checks turn up more work.
func (r *run) tryEnding(ending *event.Ending, mayRepair bool) (over bool, err error) {
	r.board.Take(r.place.Box, plan.Repair()) // so that no other box starts on anything
	defer r.release()
	if ending, err = r.beforeEnding(ending, mayRepair); ending != nil {
		r.end(ending)
	}
	return ending != nil, r.check(err)
}

func (r *run) maxIterations() int {
	if r.Config.Once {
		return 1
	}
	return r.Config.MaxIterations
}

func (r *run) onceIsOver(p *plan.Plan) *event.Ending {
	switch counts := p.Counts(); {
	case !r.Config.Once || r.totals.Iterations == 0 || counts.IsComplete():
		return nil
	case r.totals.Rejected == 0:
		return &event.Ending{Reason: event.OnceAccepted, Message: "the iteration was accepted"}
	default:
		return &event.Ending{Reason: event.Rejected, Message: "the iteration was rejected", Fix: "read why in " + r.Config.Progress}
	}
}

// outOfWork is the only place that calls a plan complete.
func outOfWork(p *plan.Plan) *event.Ending {
	counts := p.Counts()
	if _, ok := p.Next(); ok {
		return nil
	}
	if counts.IsComplete() {
		return &event.Ending{Reason: event.Complete, Message: "every feature is done"}
	}
	if counts.Blocked == 0 {
		return &event.Ending{Reason: event.Blocked, Message: "every feature is skipped", Fix: "add one with `ralph-box plan add`, or `ralph-box plan reopen ID`"}
	}
	var blocked []string
	for _, f := range p.Features {
		if f.Blocked() {
			blocked = append(blocked, f.ID)
		}
	}
	message := fmt.Sprintf("%s blocked (%s)", text.Count(counts.Blocked, "feature"), text.List(blocked))
	if counts.Remaining() > 0 {
		message += fmt.Sprintf(", and %d more waiting for that", counts.Remaining())
	}
	return &event.Ending{Reason: event.Blocked, Message: message, Fix: "`ralph-box plan` shows the reasons; deal with them, then `ralph-box plan unblock ID`, and run again"}
}

func (r *run) outOfIterations(p *plan.Plan) *event.Ending {
	if r.totals.Iterations < r.maxIterations() {
		return nil
	}
	return &event.Ending{
		Reason:  event.MaxIterations,
		Message: fmt.Sprintf("the limit of %s was reached with %s left", text.Count(r.maxIterations(), "iteration"), text.Count(p.Counts().Remaining(), "feature")),
		Fix:     "run again, or raise --max-iterations",
	}
}
