package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// ForDrop returns the options of a run that only takes one feature off the branch. It turns off all that needs an
// agent.
func ForDrop(o command.Options, feature string) command.Options {
	o.Feature = feature
	o.Drop = true
	o.Config.Once = false
	o.Config.Rollback = true
	o.Config.Verifier.AfterBuilding = false
	if o.Config.Baseline == config.BaselineRepair {
		o.Config.Baseline = config.BaselineStop
	}
	return o
}

// checkDrop refuses to drop a feature that the run's branch does not have, or to do so with too few gates.
func (r *run) checkDrop(p *plan.Plan) error {
	if !r.cmd.Drop {
		return nil
	}
	if _, err := planstore.FindDrop(r.cmd.Ctx, r.cmd.Repo, r.branch.Head.Commit, p, *r.scope.only); err != nil {
		return err
	}
	return r.branch.CheckGatesForDrop(*r.scope.only)
}

// recordDrop leaves the wish to drop the named feature, so that the next run carries it out if this one does not.
func (r *run) recordDrop() error {
	if !r.cmd.Drop {
		return nil
	}
	return control.MailboxOf(r.cmd.State).AskDrop(r.cmd.Files.Plan, *r.scope.only)
}

// nextDrop returns a feature that waits to be dropped, and that this run has not tried to drop yet.
func (s *scope) nextDrop(p *plan.Plan) (plan.Feature, bool) {
	if s.only != nil && !s.cmd.Drop {
		return plan.Feature{}, false
	}
	for _, f := range control.MailboxOf(s.cmd.State).Drops(s.cmd.Files.Plan, p) {
		isInScope := s.only == nil || f.IsVersionOf(*s.only)
		if isInScope && !slices.Contains(s.failedDrops, f.Key()) {
			return f, true
		}
	}
	return plan.Feature{}, false
}

// dropFailed leaves a feature on the branch for the rest of the run.
func (s *scope) dropFailed(f plan.Feature, cause, fix string) {
	s.failedDrops = append(s.failedDrops, f.Key())
	message := fmt.Sprintf("feature %s is not dropped, and nothing of that is committed: %s", f.ID, cause)
	s.notDropped = &event.Ending{Reason: event.Rejected, Message: message, Fix: fix}
}

// findDrop returns what to revert for a feature, or nil if this run cannot. If the branch has nothing to revert, it
// also withdraws the wish.
func (w *worker) findDrop(p *plan.Plan, f plan.Feature) (*planstore.Drop, error) {
	drop, err := planstore.FindDrop(w.cmd.LastingCtx, w.cmd.Repo, w.branch.Head.Commit, p, f)
	if err != nil || drop.Commits == nil {
		if err := w.refuseDrop(f, err); err != nil {
			return nil, err
		}
		return nil, control.MailboxOf(w.cmd.State).Withdraw(control.WishDrop, w.cmd.Files.Plan, f)
	}
	if err := w.branch.CheckGatesForDrop(f); err != nil {
		return nil, w.refuseDrop(f, err)
	}
	return &drop, nil
}

// refuseDrop keeps a usage error for the run's ending, so that the run goes on. It returns any other error.
func (w *worker) refuseDrop(f plan.Feature, err error) error {
	refusal, ok := errors.AsType[*problem.Error](err)
	if !ok || refusal.Kind != problem.KindUsage {
		return err
	}
	w.scheduler.scope.dropFailed(f, refusal.Cause, refusal.Fix)
	return nil
}

// beginDrop returns the revert for a box, or nil if the iteration is no drop. The work may remove the tests and the
// checks in the files that the feature has changed, and in no others. The verdict narrows that where an agent has a
// hand in a file.
func (w *worker) beginDrop(it *iteration) (*link.Drop, error) {
	drop, work := it.drop, &it.feature
	if drop == nil {
		return nil, nil
	}
	for _, commit := range drop.Commits {
		changed, err := w.cmd.Repo.Changed(w.cmd.LastingCtx, commit+"^", commit)
		if err != nil {
			return nil, err
		}
		work.AllowChanges = append(work.AllowChanges, changed...)
	}
	work.AllowChanges = slices.DeleteFunc(work.AllowChanges, w.boxes.Source.Survey.Rules.IsReserved)
	slices.Sort(work.AllowChanges)
	work.AllowChanges = slices.Compact(work.AllowChanges)
	if len(drop.Dependents) > 0 {
		w.cmd.Warnf("These features depend on %s, and stay as they are: %s", work.ID, text.List(drop.Dependents))
	}
	w.turns.BeginWithoutAgent()
	return &link.Drop{Commits: drop.Commits, HasAgent: !w.cmd.Drop}, nil
}

// rejectDrop closes the iteration of a drop that has failed. The wish stays for the next run.
func (w *worker) rejectDrop(cause string) {
	f := w.current.drop.Feature
	fix := fmt.Sprintf("the next `ralph-box run` has an agent resolve that; "+
		"to keep the feature, run `ralph-box plan done %s`", f.ID)
	w.scheduler.scope.dropFailed(f, cause, fix)
	w.settle(false)
}
