package verdict

import (
	"context"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// An Attempt is an agent's work on a feature.
type Attempt struct {
	Feature plan.Feature
	// Before is what the agent was given, and so what gates are pinned to. Work
	// is what it left, and what the files are now.
	Before, Work *worktree.Snapshot
	// Failed names the gates that sent the last attempt back. They run first.
	Failed []string
	// HasReviewer means that a reviewer follows, who settles the verdict's Questions and Claim.
	HasReviewer bool
}

// Try judges an attempt.
func (j *Judge) Try(ctx context.Context, a Attempt) (Verdict, error) {
	e := j.newEvaluation(ctx, event.StageAttempt, a.Work)
	err := e.judgeAttempt(a)
	return e.conclude(err)
}

// judgeAttempt is the verdict, step by step. It goes on after a failure as far as that costs little,
// so that one fix attempt hears of all that is wrong.
func (e *evaluation) judgeAttempt(a Attempt) error {
	// Find the work's gates, and install its dependencies.
	if err := e.detectAndInstall(); err != nil || e.isFailing() || e.judge.Checks.Skip {
		return err
	}
	e.judge.announceGates()

	// Format it.
	if err := e.runFormatters(); err != nil {
		return err
	}

	// Read what it has done to the gates' definitions and to the tests.
	c, err := e.compare(a)
	if err != nil {
		return err
	}
	tampering, letThrough := c.findTampering()
	e.verdict.Changes = letThrough
	oldCode := c.oldCodeWithNewTests()

	// Does it pass its own gates?
	formatted := len(e.verdict.results)
	if err := e.runGates(a.Failed); err != nil {
		return err
	}

	// Do the old tests still run, and does it pass the gates as they were defined before?
	if !e.isFailing() {
		if tampering == nil {
			tampering = c.findLostTests(e.judge.accepted, e.verdict.results[formatted:])
		}
		if err := e.runPinned(c); err != nil {
			return err
		}
	}
	if tampering != nil {
		e.addCheck(event.GateFinished{Gate: tamperCheck, Fix: c.tamperFix()}, tampering)
	}

	// Does it have the tests that the plan asks for, and do a bug's tests fail without the fix?
	return e.checkCoverage(c, oldCode)
}
