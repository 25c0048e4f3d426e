package scenario

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestQuestionReachesTheUserAndTheAnswerItsFeature(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
	p.Env = append(p.Env, "RALPH_NOTIFY_CMD=cat >> "+p.Home+"/notified")
	const question = "Should 2.5 round up or to even?"
	const asks = `case $RALPH_FEATURE_ID in
		001) echo half > draft; echo '<question>` + question + `</question>';;
		002) echo 'I need to know this first. Which currency is it?';;
		*) ` + WriteOne + `;; esac`
	summary, _ := p.Exec(3, "run", "--engine=none", "--agent-cmd", asks)
	Contains(t, summary, "3 iterations", "001: the agent asks: "+question, "Which currency is it?",
		`ralph-box plan unblock 001 "your answer"`)
	for _, shown := range []string{p.OutputOf("inbox"), p.OutputOf("report", "--json"), promptOf(p, "notified")} {
		Contains(t, shown, question)
	}
	Equal(t, "the work that was set aside", p.SavedChanges("rejected"), "A draft")

	p.OutputOf("plan", "unblock", "002", "euros")
	p.OutputOf("plan", "unblock", "001", "to even")
	// The first iteration is rolled back, and the answer is not lost with it.
	p.Run(0, `cat > ~/prompt-$RALPH_ITERATION; [ $RALPH_ITERATION = 1 ] || `+WriteOne)
	Contains(t, promptOf(p, "prompt-1"), question+"\nThe user answers: to even")
	Contains(t, promptOf(p, "prompt-2"), "The user answers: to even")
	Lacks(t, promptOf(p, "prompt-2"), "euros")
	Contains(t, promptOf(p, "prompt-3"), "The user answers: euros")
	Lacks(t, promptOf(p, "prompt-3"), "The user answers: to even")
	Equal(t, "notes left", Sh(t, p.StateDir(), "ls notes"), "")
}

const needsNoChange = `echo '<no-change>sum.py has it</no-change>'`

func TestReviewerRulesOnTheClaimThatNoChangeIsNeeded(t *testing.T) {
	t.Parallel()
	for _, parallel := range []string{"1", "2"} {
		p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
		const build = `if [ $RALPH_ATTEMPT = 1 ]; then ` + needsNoChange + `; else ` + WriteOne + `; fi`
		const review = `if [ $RALPH_FEATURE_ID = 002 ]; then ` + passes +
			` | sed 's/accepted/rejected: it lacks 2/'; else ` + passes + `; fi`
		s := p.Run(0, inRoles(build, review), "--review=on", NoBroken, "--parallel", parallel)
		Contains(t, promptOf(p, "review-001-1"),
			"Q1. The author has changed nothing", "sum.py has it", "Gate test passed")
		Contains(t, promptOf(p, "build-002-2"), "is rejected: it lacks 2")
		Equal(t, "rejected", len(s.All("iteration.rejected")), 0)
		Equal(t, "the files", p.Sh("git diff --name-only main "+s.Last().Branch+" -- . :!.ralph"), "f002.txt")
		Contains(t, p.OutputOf("plan", "--all"), "no change was needed: sum.py has it")
	}
}

func TestAFeatureThatNeedsNoChangeStaysDoneOnItsBranch(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Run(0, inRoles(needsNoChange, passes), "--review=on", "--workspace=copy")
	Equal(t, "iterations of a further run", len(p.Run(0, "false", "--workspace=copy").All("iteration.started")), 0)
}

func TestClaimThatNoChangeIsNeededNeedsTheGates(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	// The gate passes only once, before any work.
	s := p.Run(3, inRoles(needsNoChange, passes), "--review=on", "--gate=test=mkdir "+p.Home+"/ran", "--once")
	Contains(t, s.One("iteration.rejected").Cause, "test")
	Equal(t, "reviews", len(s.All("review.finished")), 0)
}

func TestWithoutAReviewerTheUserRulesOnIt(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(4)})
	s := p.Run(3, `echo 'This is already implemented in sum.py.'`, NoBroken)
	Equal(t, "attempts", len(s.All("attempt.started")), 4)
	Contains(t, s.All("feature.blocked")[0].Reason, "no change is needed: This is already implemented")
	Contains(t, s.Last().Fix, "ralph-box plan done 001")

	Contains(t, p.OutputOf("plan", "done", "001", "002", "003"), "which is done")
	Contains(t, p.OutputOf("plan", "skip", "004"), "which is skipped")
	Contains(t, p.OutputOf("plan"), "3 of 4 done, 1 skipped")
	Equal(t, "the inbox", p.OutputOf("inbox"), "Nothing needs you.\n")
	Equal(t, "iterations", len(p.Run(0, "false").All("iteration.started")), 0)
}

func TestAnAgentCannotMarkAFeatureDone(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	done := p.Program + " plan done 001"
	p.Run(3, done+" 2> ~/refusal; env -u RALPH_ROLE "+done)
	Contains(t, promptOf(p, "refusal"), "is for the user")
	Contains(t, p.OutputOf("plan"), "0 of 1 done")
}
