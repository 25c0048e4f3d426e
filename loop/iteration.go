package loop

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// clockTick is how far a file's time can lag behind the clock.
const clockTick = 10 * time.Millisecond

// build runs one iteration after another, until the host has no more work or says stop.
func (b *box) build(ctx context.Context) error {
	ignored, err := b.takeBaseline(ctx)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		if claimed, err := b.iterate(ctx, ignored); err != nil || !claimed {
			return err
		}
	}
	return ctx.Err()
}

// iterate takes one feature from its claim to a commit or a rollback. It reports whether there was
// a feature to claim.
func (b *box) iterate(ctx context.Context, ignored ignoredFiles) (claimed bool, err error) {
	// Claim a feature, and ready the checkout for it.
	task, err := link.Claim.Do(b.host, link.None{})
	if err != nil || task == nil {
		return false, err
	}
	it := b.newIteration(*task, ignored)
	if err := it.begin(ctx); err != nil {
		return true, err
	}
	defer it.before.Close()
	defer it.closeRevert()

	// A step that finds fault with the work returns a *failure, which skips the steps after it.
	for {
		var work *worktree.Snapshot
		var passed verdict.Verdict
		it.noChange = ""

		// Write the prompt, and run a fresh agent. A feature that the user has dropped is reverted first, and a
		// merge with no conflict left is first judged as it is.
		var err error
		switch {
		case it.isRevert():
			err = it.revert(ctx)
		case it.isSettledMerge():
			it.attempt.limit++ // the agent has all its attempts after this one
		default:
			err = it.turns.runAttempt(ctx, it.attempt, b.featurePrompt(it.task, it.attempt, it.undone))
		}
		// Take a snapshot of its work.
		if err == nil {
			work, err = it.snapshot(it.explainNoChange)
		}
		// Run the gates on the snapshot, then the old tests, and then the proof.
		if err == nil {
			passed, err = it.runGates(ctx, it.attemptOf(work))
		}
		// Have a fresh agent review it. Without one, only the user can agree that nothing had to change.
		if err == nil {
			err = it.review(ctx, passed)
		}
		// Submit it to the host, which commits it.
		if err == nil && b.settings.Parallel {
			err = it.mergeAndSubmit(ctx, passed)
		} else if err == nil {
			err = it.submit(passed)
		}
		work.Close()
		passed.Work.Close()

		failed, isFailure := errors.AsType[*failure](err)
		if !isFailure {
			return true, err // nil after a commit
		}
		// Roll back if the work cannot be fixed.
		if failed.final || !it.hasAgent() || it.attempt.isLast() || it.turns.timer.left() <= 0 {
			return true, it.rollBack(ctx, failed, b.settings.StopAfterRejection)
		}
		// Otherwise ask for a fix, and meanwhile let other boxes submit.
		if err := it.merging.yield(it.host); err != nil {
			return true, err
		}
		it.attempt = it.attempt.next(failed)
	}
}

// An iteration is the work on one feature. Its methods are the steps of iterate.
type iteration struct {
	host         *link.Client
	checkout     *checkout.Checkout
	hostFiles    *checkout.HostFiles
	dependencies *dependencies
	initScript   *initScript
	judge        *verdict.Judge
	turns        *turnRunner
	reviewer     *reviewer
	ignored      ignoredFiles

	task    link.Assignment
	began   time.Time
	attempt attempt
	before  *worktree.Snapshot // the files as the first agent found them; nil without init.sh
	undone  undoneChanges
	merging mergeState
	// reverted is what git has done, if the iteration is a drop.
	reverted *verdict.Revert

	// noChange is the agent's reason why its feature needs no change, if this attempt has made none.
	noChange string
	// planMovedTo is where an agent has moved the plan, or "".
	planMovedTo string

	askedForProof bool // an attempt has gone back because no test shows its change
	// hasExtraAttempt means that the agent has had one more attempt to do without what was undone.
	hasExtraAttempt bool
}

func (b *box) newIteration(task link.Assignment, ignored ignoredFiles) *iteration {
	turns := b.newTurnRunner(task)
	return &iteration{
		host:         b.host,
		checkout:     b.checkout,
		hostFiles:    b.hostFiles,
		dependencies: b.dependencies,
		initScript:   b.initScript,
		judge:        b.judge,
		turns:        turns,
		reviewer:     b.newReviewer(task, turns),
		ignored:      ignored,
		task:         task,
		began:        time.Now(),
		attempt:      attempt{number: 1, limit: b.settings.FixAttempts + 1},
	}
}

// begin brings the checkout, the host's files and the dependencies up to date for the task.
func (it *iteration) begin(ctx context.Context) (err error) {
	it.checkout.SetBranch(it.task.Branch)
	tip := it.task.Tip
	isBehind := tip.Commit != it.checkout.Commit() // other boxes have committed meanwhile
	if isBehind {
		if err := it.checkout.FastForward(tip.Commit); err != nil {
			return err
		}
		if err := it.judge.Adopt(tip.GateBaseline); err != nil {
			return err
		}
	}
	if err := it.hostFiles.Update(it.task.Files); err != nil {
		return err
	}
	failedWhenClean := it.task.Repair != nil && it.task.Repair.Stage == event.StageClean
	if failedWhenClean {
		if err := it.dependencies.discard(); err != nil {
			return err
		}
	}
	if isBehind || failedWhenClean {
		if err := it.dependencies.reinstall(ctx); err != nil {
			return err
		}
	}
	if err := it.checkout.BeginWork(it.task.Feature.ID); err != nil {
		return err
	}
	if err := it.checkout.ResetGitDir(it.checkout.Base()); err != nil {
		return err
	}
	if it.initScript.hasRun() {
		if it.before, err = it.initScript.noteFiles(); err != nil {
			return err
		}
	}
	return it.layOutConflicts()
}

// snapshot returns the agent's work, or a *failure if it is wrong whatever the gates would say.
// Every process of the agent's has ended, so this is what the gates will see. The caller closes the
// snapshot, even after an error. ifUnchanged gives the result for work that changes nothing.
func (it *iteration) snapshot(ifUnchanged func() error) (*worktree.Snapshot, error) {
	undoneBefore := len(it.undone)
	work, err := it.undone.undoAndSnapshot(it.checkout, it.checkout.Base())
	if err == nil {
		work, err = it.withoutMovedPlan(work)
	}
	if refused, ok := errors.AsType[*git.Error](err); ok {
		return work, fixableFailure("git cannot store the work: %s", text.Line(refused.Stderr, 500))
	}
	if err != nil {
		return work, err
	}
	isUnchanged := work.Tree == it.checkout.Base().Tree
	if !isUnchanged && it.before != nil {
		if isUnchanged, err = it.initScript.explains(it.before, work); err != nil {
			return work, err
		}
	}
	if err := it.checkUndone(undoneBefore, isUnchanged); err != nil {
		return work, err
	}
	if err := it.merging.checkResolved(it.checkout, work); err != nil {
		return work, err
	}
	if err := it.checkCommittable(work); err != nil {
		return work, err
	}
	if isUnchanged {
		return work, ifUnchanged()
	}
	if len(work.IgnoredAtStart) > 0 {
		noticef(it.host, event.Warning, "Left out because they were ignored when the run began: %s",
			text.List(work.IgnoredAtStart))
	}
	return work, nil
}

// checkCommittable returns a *failure if the agent has written files that the snapshot leaves out.
// The agent would take those for committed, and the gates would see them.
func (it *iteration) checkCommittable(work *worktree.Snapshot) error {
	if len(work.Unstorable) > 0 {
		return fixableFailure("git cannot commit %s; remove that", text.List(work.Unstorable))
	}
	written := slices.DeleteFunc(slices.Clone(work.IgnoredAtStart), func(name string) bool {
		info, err := os.Lstat(it.checkout.Workspace.Dir.Path(name))
		return err != nil || info.ModTime().Before(it.began.Add(-clockTick))
	})
	if len(written) > 0 {
		return fixableFailure(
			"what was ignored when the run began cannot be committed; keep %s ignored, or use other names",
			text.List(written))
	}
	return nil
}

// attemptOf describes the agent's work to the judge.
func (it *iteration) attemptOf(work *worktree.Snapshot) verdict.Attempt {
	a := verdict.Attempt{
		Feature:        featureToJudge(it.task),
		Before:         it.checkout.Base(),
		Work:           work,
		Claim:          it.turns.claim,
		NoChange:       it.noChange,
		HasReviewer:    it.turns.isReviewed,
		MayAskForProof: !it.askedForProof && !it.attempt.isLast(),
		Revert:         it.reverted,
		Resolves:       mergeOf(it.task),
		OwnTests:       ownTestsOf(it.task),
	}
	if last := it.attempt.previous; last != nil {
		a.Failed = last.Failed.Names()
	}
	return a
}

// runGates returns the verdict on an attempt, and a *failure if that blocks it. The caller closes
// the verdict's snapshot.
func (it *iteration) runGates(ctx context.Context, a verdict.Attempt) (verdict.Verdict, error) {
	v, err := it.judge.Try(ctx, a)
	if err != nil {
		return v, err
	}
	it.askedForProof = it.askedForProof || v.AskedForProof
	if failed := v.Results.Blocking(); failed != nil {
		return v, &failure{Rejection: link.Rejection{Cause: failed.Cause(), Failed: failed}}
	}
	return v, nil
}

// review returns a *failure unless a reviewer passes the work, or none has to.
func (it *iteration) review(ctx context.Context, passed verdict.Verdict) error {
	passed.PlanMovedTo = it.planMovedTo
	switch {
	case it.turns.isReviewed:
		return it.reviewer.review(ctx, it.attempt, passed, it.noChange)
	case it.noChange != "" && it.noChange != onlyMovesPlan:
		return noChangeFailure("the agent says that no change is needed, and no reviewer can rule on that", it.noChange)
	default:
		return nil
	}
}

// submit has the host commit work that has passed. It returns a *failure if the host refuses.
func (it *iteration) submit(passed verdict.Verdict) error {
	passed.PlanMovedTo = it.planMovedTo
	passed.NeedsClean = passed.NeedsClean || !it.ignored.areUnchanged(passed.Work)
	if len(it.undone) > 0 {
		passed.Warnings = append(passed.Warnings, "accepted without what was undone: "+it.undone.String())
	}
	forHost, err := passed.ForHost()
	if err != nil {
		return err
	}
	forHost.ClosingWords = it.turns.closingWords
	refusal, err := it.checkout.Submit(passed.Work, it.attempt.number, forHost)
	if err != nil {
		return err
	}
	if refusal != "" {
		return fixableFailure("%s", refusal)
	}
	it.judge.Accept(passed)
	return nil
}

// rollBack has the host save the work and reject the iteration. It then ends the run if stopRun is
// set, and otherwise readies the checkout for the next feature.
func (it *iteration) rollBack(ctx context.Context, failed *failure, stopRun bool) error {
	it.prepareToWait(failed)
	it.judge.ForgetChangedInstalls()
	if err := it.checkout.RollBack(event.SaveRejected); err != nil {
		return err
	}
	if _, err := link.Reject.Do(it.host, failed.Rejection); err != nil {
		return err
	}
	if stopRun {
		return &event.Ending{
			Reason:  event.Rejected,
			Message: "the attempt failed, and ROLLBACK_ON_FAILURE is false",
			Fix:     "`ralph-box attempts` has it; mend it, or run again",
		}
	}
	if err := it.dependencies.reinstall(ctx); err != nil {
		return err
	}
	return it.initScript.restoreFiles()
}
