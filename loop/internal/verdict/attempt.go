package verdict

import (
	"context"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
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
	// Claim is the agent's reason why no test can show its change, if it has given one.
	Claim string
	// NoChange is the agent's reason why the feature needs no change, if the work has none.
	NoChange string
	// MayAskForProof means that the agent has not been asked yet, and has an attempt left.
	MayAskForProof bool
	// IsMerge means that the work has had its proof, and has only been merged with other work since.
	IsMerge bool
	// OwnTests are the files among the feature's AllowChanges that are there only since a redo may change them.
	OwnTests []string
	// Revert is set if the work takes a feature out.
	Revert *Revert
	// Resolves is set if the work resolves a request's conflicts with its base.
	Resolves *link.Merge
}

// Try judges an attempt.
func (j *Judge) Try(ctx context.Context, a Attempt) (Verdict, error) {
	e := j.newEvaluation(ctx, event.StageAttempt, a.Work)
	err := e.judgeAttempt(a)
	e.settleGrade(a)
	return e.conclude(err)
}

// judgeAttempt is the verdict, step by step. It goes on after a failure as far as that costs little,
// so that one fix attempt hears of all that is wrong.
func (e *evaluation) judgeAttempt(a Attempt) error {
	// Find the work's gates, and install its dependencies.
	if err := e.detectAndInstall(); err != nil || e.isFailing() {
		return err
	}
	if e.judge.Checks.Skip {
		e.leaveUnproven("the gates were skipped")
		return nil
	}
	e.judge.announceGates()

	// Format it, and sort what it has changed.
	if err := e.runFormatters(); err != nil {
		return err
	}
	c, err := e.compare(a)
	if err != nil {
		return err
	}

	// Gates: does it pass its own checks?
	if err := e.runGates(a.Failed); err != nil {
		return err
	}

	// Kept: does it still pass the old checks?
	l := e.newLab(c)
	if err := e.checkKept(c, l); err != nil {
		return err
	}

	// Proof: do its tests need its change?
	return e.checkTests(c, l, a)
}

// checkKept runs the gates and the tests as they were on the new code.
func (e *evaluation) checkKept(c *comparison, l *lab) error {
	problems, letThrough := c.findTampering()
	if r := c.resolution; r != nil {
		r.check(l.now)
		problems = append(problems, r.problems...)
		e.verdict.Questions = append(e.verdict.Questions, r.questions...)
	}
	e.verdict.Changes = letThrough
	if !e.isFailing() {
		ofTests, err := e.checkKeptTests(c, l)
		if err != nil {
			return err
		}
		problems = append(problems, ofTests...)
		if err := l.exclude(func() error { return e.runPinned(c) }); err != nil {
			return err
		}
	}
	if problems != nil {
		e.addCheck(event.GateFinished{Gate: tamperCheck, Fix: c.tamperFix()}, problems)
	}
	return nil
}

// checkTests checks that the work has the test files that the plan names, and that its tests prove it.
func (e *evaluation) checkTests(c *comparison, l *lab, a Attempt) error {
	result := event.GateFinished{Gate: gate.Coverage, Optional: e.coverageSetting().Optional}
	problems := e.checkPlannedTests(c)
	if problems == nil && !e.isFailing() && !a.IsMerge {
		lack, err := e.checkProof(c, l, a)
		if err != nil {
			return err
		}
		if lack != "" {
			problems = []string{lack}
			result.Fix = `if no test can show it, give it the type refactor, or set "regression_test": false on it`
			e.verdict.AskedForProof = true
		}
	}
	if problems != nil {
		e.addCheck(result, problems)
	} else if proof := e.verdict.Proof; proof.Grade == event.Proven {
		result.Summary = "shown by " + text.List(proof.Tests)
		e.addCheck(result, nil)
	}
	return nil
}
