package loop

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// check runs the gates on the user's working tree. It hands nothing back, unless it is
// to tidy or to mend.
func (l *loop) check(ctx context.Context) error {
	given, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return err
	}
	defer given.Close()
	outcome, err := l.survey(ctx, event.StageCheck)
	if err != nil {
		return err
	}
	defer outcome.Work.Close()
	switch {
	case l.Checks.Tidy != "":
		err = l.handBackFixes(given, outcome)
	case l.Mend && outcome.Results.Blocking() != nil:
		outcome.Verdict, err = l.mend(ctx, outcome.Work, outcome.Verdict)
		err = cmp.Or(l.handBackFiles(), err) // what the agent did counts even if it was cut short
	}
	if err != nil {
		return err
	}
	_, err = link.Report.Do(l.host, outcome.Verdict)
	return err
}

// handBackFixes leaves out what init.sh or a gate wrote.
func (l *loop) handBackFixes(given *worktree.Snapshot, outcome verdict.Verdict) error {
	fixed, err := l.workspace.Graft(l.linked, l.base, worktree.Graft{Onto: given, From: outcome.Work, Take: outcome.Fixed})
	if err != nil {
		return err
	}
	defer fixed.Close()
	_, err = link.HandBack.Upload(l.host, fixed.Tree, fixed.Pack())
	return err
}

// handBackFiles ends every process, and hands the host the files as they are.
func (l *loop) handBackFiles() error {
	if err := l.supervisor.EndAll(); err != nil {
		return err
	}
	l.isSetUp = true
	if err := l.putInOrder(); err != nil {
		return err
	}
	files, err := l.workspace.TakeToKeep(l.linked, l.base)
	if err != nil {
		return err
	}
	defer files.Close()
	if _, err := link.HandBack.Upload(l.host, files.Tree, files.Pack()); err != nil {
		return err
	}
	return l.endWork()
}

// mend has agents make the gates pass on the files that found describes.
func (l *loop) mend(ctx context.Context, found *worktree.Snapshot, outcome link.Verdict) (link.Verdict, error) {
	it := l.newIteration(link.Task{Iteration: 1, Feature: plan.Repair()}, l.FixAttempts)
	retry := func() (link.Verdict, error) {
		work, _, err := it.takeWork(found)
		if err != nil {
			work.Close()
			return outcome, err
		}
		defer work.Close()
		next, err := l.judge.Try(ctx, verdict.Attempt{Before: found, Work: work})
		next.Work.Close()
		return next.Verdict, err
	}
	err := l.beginWork("")
	// A formatter costs less than an agent.
	isFormat := func(r event.GateFinished) bool { return gate.KindOf(r.Gate) == gate.Format }
	if err == nil && l.Checks.AutoFix && slices.ContainsFunc(outcome.Results.Blocking(), isFormat) {
		outcome, err = retry()
	}
	for it.attempt = 1; err == nil && it.attempt <= it.attempts && outcome.Results.Blocking() != nil; it.attempt++ {
		it.task.Repair = &link.Repair{Stage: event.StageCheck, Failed: outcome.Results.Blocking()}
		if err := l.lend(l.base); err != nil {
			return outcome, err
		}
		stopped, agentErr := it.runAgent(ctx, nil)
		if agentErr != nil {
			return outcome, agentErr
		}
		if outcome, err = retry(); stopped != nil {
			break
		}
	}
	return outcome, err
}
