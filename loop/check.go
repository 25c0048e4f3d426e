package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// check runs the gates on the user's working tree. It hands files back only if it is to run the
// fixers, or to have an agent repair what fails.
func (b *box) check(ctx context.Context) error {
	given, err := b.checkout.Snapshot()
	if err != nil {
		return err
	}
	defer given.Close()
	found, err := b.survey(ctx, event.StageCheck)
	if err != nil {
		return err
	}
	defer found.Work.Close()

	result := found.Verdict
	switch {
	case b.settings.Checks.LintFix != "":
		err = b.handBackFixes(given, found)
	case b.settings.FixFailures && found.Results.Blocking() != nil:
		result, err = b.repair(ctx, found)
		handBackErr := b.handBackFiles() // what the agent did counts even if it was cut short
		err = cmp.Or(handBackErr, err)
	}
	if err != nil {
		return err
	}
	_, err = link.ReportVerdict.Do(b.host, result)
	return err
}

// handBackFixes sends the given files with the fixers' changes, but without what init.sh or a gate
// wrote.
func (b *box) handBackFixes(given *worktree.Snapshot, found verdict.Verdict) error {
	fixed, err := b.checkout.ApplyOverlay(worktree.Overlay{Onto: given, From: found.Work, Copy: found.Fixed})
	if err != nil {
		return err
	}
	defer fixed.Close()
	_, err = link.ReturnTree.Upload(b.host, fixed.Tree, fixed.Pack())
	return err
}

// repair has agents fix the failures of a verdict, and returns the last verdict on their work.
func (b *box) repair(ctx context.Context, found verdict.Verdict) (link.Verdict, error) {
	task := link.Assignment{Iteration: 1, Feature: plan.RepairFeature()}
	turns := b.newTurnRunner(task)
	var undone undoneChanges
	latest := found.Verdict
	judgeAgain := func() error {
		work, err := undone.undoAndSnapshot(b.checkout, found.Work)
		if err != nil {
			work.Close()
			return err
		}
		defer work.Close()
		v, err := b.judge.Try(ctx, verdict.Attempt{Before: found.Work, Work: work})
		v.Work.Close()
		latest = v.Verdict
		return err
	}

	if err := b.checkout.BeginWork(""); err != nil {
		return latest, err
	}
	// A formatter costs less than an agent, and the judge runs it on an attempt.
	if b.settings.Checks.AutoFix && slices.ContainsFunc(latest.Results.Blocking(), isFormatGate) {
		if err := judgeAgain(); err != nil {
			return latest, err
		}
	}
	for n := 1; n <= b.settings.FixAttempts && latest.Results.Blocking() != nil; n++ {
		a := attempt{number: n, limit: b.settings.FixAttempts}
		task.Repair = &link.Repair{Stage: event.StageCheck, Failed: latest.Results.Blocking()}
		if err := b.checkout.ResetGitDir(b.checkout.Base()); err != nil {
			return latest, err
		}
		err := turns.runAttempt(ctx, a, b.featurePrompt(task, a, undone))
		_, agentFailed := errors.AsType[*failure](err)
		if err != nil && !agentFailed {
			return latest, err
		}
		if err := judgeAgain(); err != nil || agentFailed {
			return latest, err
		}
	}
	return latest, nil
}

func isFormatGate(r event.GateFinished) bool { return gate.KindOf(r.Gate) == gate.Format }
