package run

import (
	"cmp"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const (
	// maxRollbacks is how often a feature may fail before it is blocked.
	maxRollbacks = 3
	// maxCause bounds what a box says of why an iteration failed.
	maxCause = 1000
	// maxQuestion bounds an agent's words in the reason of a feature that waits for an answer.
	maxQuestion = 500
)

// reject closes an iteration whose work the box has saved and rolled back.
func (w *worker) reject(why link.Rejection) error {
	it := w.current
	if it == nil {
		return branch.ErrNoIteration
	}
	w.saver.DropSetAside()
	rollbacks, err := w.cmd.Ledger.Rollbacks(it.feature)
	if err != nil {
		return err
	}
	rollbacks++
	cause := text.Line(why.Cause, maxCause)
	waits := whyItWaits(why.Needs)
	if waits != "" {
		cause += "; " + waits
	}
	blocked := cmp.Or(waits, it.blocked, w.cmd.Secrets.MaskString(whatTheUserDecides(why, w.cmd.Job != nil)))
	if waits != "" && it.blocked != "" {
		blocked += agentsWords + it.blocked + ")"
	}
	// To build the feature again would not mend the reviewer. One that has passed other work in this run is put out by
	// this feature alone. Any other would likely fail on every feature.
	isReviewerBroken := why.NoReview && len(w.branch.Landed()) == 0
	if why.NoReview && !isReviewerBroken {
		blocked = cause + "; " + link.OtherReviewer
	}
	if blocked == "" && w.cmd.Job.IsFollowUp() { // its tries are counted on the forge
		blocked = cause
	}
	if blocked == "" && rollbacks >= maxRollbacks {
		blocked = fmt.Sprintf("rolled back %d times; the last time, %s", rollbacks, cause)
	}

	// Tell memory, the next agent and the user.
	var saved event.WorkSaved
	if attempt := w.saver.Attempt(); attempt != nil {
		saved = *attempt
	}
	if !w.cmd.Config.Rollback {
		w.outcomes.keptAttempt = w.saver.Attempt()
	}
	failures := why.Failed.Describe(turn.MaxMessage)
	w.remember(memory.Iteration{Cause: cause, Failures: failures, Commit: saved.Commit}, w.saver.Base)
	if err := w.cmd.Files.AppendProgress(w.progressEntry().Rollback(cause, why.Failed, blocked)); err != nil {
		return err
	}
	w.cmd.Emit(event.IterationRejected{
		Cause:       cause,
		FailedGates: why.Failed.Names(),
		Rollbacks:   rollbacks,
		Ref:         saved.Ref,
		Spent:       w.turns.Meter.Iteration(),
	})

	// A broken reviewer or a failed repair ends the run. A feature is tried again, unless it is now blocked.
	if isReviewerBroken {
		fix := link.OtherReviewer + "\n`ralph-box attempts` has the work, which passed its gates"
		w.cmd.End(&event.Ending{Reason: event.AgentFailed, Message: cause, Fix: fix})
	}
	if it.drop != nil {
		w.rejectDrop(cause)
		return nil
	}
	if it.repair != nil {
		ending := repairFailed(w.boxes.Source, w.cmd.Config.Progress, *it.repair)
		if waits != "" {
			ending.Fix = "as for the repair, " + waits + "\n" + ending.Fix
		}
		w.cmd.End(ending)
		w.settle(false)
		return nil
	}
	if blocked != "" {
		if err := w.plan.Block(it.feature, blocked, it.feature.IterationsTaken+rollbacks); err != nil {
			return err
		}
		w.cmd.Emit(event.FeatureBlocked{Reason: blocked})
		rollbacks = 0 // a person who unblocks it gets all its tries again
	}
	w.outcomes.rejected(it.feature.ID, why)
	w.settle(false)
	return w.cmd.Ledger.SetRollbacks(it.feature, rollbacks)
}
