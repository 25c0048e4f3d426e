package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// mergeState is what an iteration knows of its merges with other boxes' work, under --parallel.
type mergeState struct {
	holdsLock bool               // the other boxes wait to submit until this one has, or yields
	failures  int                // how many merges had conflicts or failed the gates
	conflicts worktree.Conflicts // of the last merge
	carried   []string           // the files of this work that its merges have brought along
}

// mergeAndSubmit waits for this box's turn to submit work that has passed. If other boxes have
// committed meanwhile, it merges their work in, and the two together must pass the gates.
func (it *iteration) mergeAndSubmit(ctx context.Context, passed verdict.Verdict) error {
	asked := awake.Now()
	tip, err := link.WaitToLand.Do(it.host, link.None{})
	it.turns.timer.exclude(awake.Since(asked))
	if err != nil || tip == nil {
		return cmp.Or(err, context.Canceled)
	}
	it.merging.holdsLock = true
	if tip.Commit == it.checkout.Commit() {
		return it.submit(passed)
	}

	if err := it.merge(passed.Work, *tip); err != nil {
		return err
	}
	if len(it.merging.conflicts.Files) > 0 {
		return it.mergeFailed(conflictFailure(it.merging.conflicts))
	}
	var merged verdict.Verdict
	work, err := it.snapshot(it.keepNoChange)
	if err == nil {
		a := it.attemptOf(work)
		a.IsMerge = true
		merged, err = it.runGates(ctx, a)
	}
	// The review holds for the merged work too, unless that raises a question on which nobody has ruled.
	isNew := func(question string) bool { return !slices.Contains(passed.Questions, question) }
	if err == nil && it.turns.isReviewed && slices.ContainsFunc(merged.Questions, isNew) {
		err = it.reviewer.review(ctx, it.attempt, merged, it.noChange)
	}
	defer func() { // a step that fails may still return its snapshot
		merged.Work.Close()
		work.Close()
	}()
	if failed, isFailure := errors.AsType[*failure](err); isFailure {
		failed.Cause = "with the features that have landed meanwhile, " + failed.Cause
		return it.mergeFailed(failed)
	}
	if err != nil {
		return err
	}
	if merged.Proof.Grade != event.Unproven {
		merged.Proof = passed.Proof
	}
	return it.submit(merged)
}

// merge moves the work onto tip, and leaves any conflicts in the files.
func (it *iteration) merge(work *worktree.Snapshot, tip link.Tip) error {
	if err := it.checkout.Fetch(tip.Commit); err != nil {
		return err
	}
	work, err := it.withoutInitFiles(work)
	if err != nil {
		return err
	}
	defer work.Close()
	conflicts, err := it.checkout.MergeOnto(tip.Commit, it.task.Feature.ID, work)
	if err != nil {
		return err
	}
	it.merging.conflicts = conflicts
	it.merging.carried = append(it.merging.carried, work.Changed...)
	for _, sentence := range conflicts.Unmarked {
		noticef(it.host, event.Warning, "No marker shows this conflict, so review how it is settled: %s", sentence)
	}
	if err := it.judge.Adopt(tip.GateBaseline); err != nil {
		return err
	}
	if err := it.hostFiles.Restore(); err != nil {
		return err
	}
	listed := conflicts.Files[:min(len(conflicts.Files), checkout.MaxListed)]
	it.host.Emit(event.IterationMerged{Onto: tip.Commit, Conflicts: listed})
	return it.checkout.ResetGitDir(it.checkout.Base())
}

// withoutInitFiles leaves out of work what only init.sh has written. The script runs in every box,
// and no agent could settle a conflict over a process id.
func (it *iteration) withoutInitFiles(work *worktree.Snapshot) (*worktree.Snapshot, error) {
	overlay := worktree.Overlay{Onto: work, From: it.checkout.Base()}
	if it.before != nil && it.merging.carried == nil {
		byAgent, err := it.checkout.Diff(it.before, work)
		if err != nil {
			return nil, err
		}
		for _, name := range it.before.Changed {
			if !slices.Contains(byAgent, name) {
				overlay.Copy = append(overlay.Copy, name)
			}
		}
	}
	return it.checkout.ApplyOverlay(overlay)
}

func conflictFailure(c worktree.Conflicts) *failure {
	var unmarked strings.Builder
	for _, sentence := range c.Unmarked {
		unmarked.WriteString("; " + sentence)
	}
	return fixableFailure("other features have landed meanwhile, and this work conflicts with them in %s; "+
		"resolve the conflicts there so that both sides work%s",
		text.Line(text.List(c.Files), 400), text.Line(unmarked.String(), 1000))
}

// mergeFailed makes sure that there is one more attempt, since the failure is not the agent's fault.
func (it *iteration) mergeFailed(failed *failure) *failure {
	it.merging.failures++
	it.attempt.limit = max(it.attempt.limit, it.attempt.number+1)
	return failed
}

// checkResolved returns a *failure if a merge has left something for the agent to do.
func (m *mergeState) checkResolved(c *checkout.Checkout, work *worktree.Snapshot) error {
	if unresolved := c.Workspace.UnresolvedConflicts(m.conflicts); len(unresolved) > 0 {
		return fixableFailure("conflict markers are left in %s; resolve them so that both sides work",
			text.List(unresolved))
	}
	omitted, err := c.Omitted(work, m.carried)
	if err != nil || len(omitted) == 0 {
		return err
	}
	return fixableFailure(
		"a .gitignore now keeps %s out of the commit; change that rule, or remove what is not needed",
		text.List(omitted))
}

// yield lets the other boxes submit while an agent fixes this work. After too many failed merges
// the box keeps its place instead, so that a slow feature is not overtaken for ever.
func (m *mergeState) yield(host *link.Client) error {
	if !m.holdsLock || m.failures >= link.MaxConflicts {
		return nil
	}
	m.holdsLock = false
	_, err := link.LeaveQueue.Do(host, link.None{})
	return err
}
