package scenario

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	// writesWithTest is WriteOne, and adds a test that fails if the file is empty.
	writesWithTest = WriteOne + `; mkdir -p tests; f=f$RALPH_FEATURE_ID; echo "test -s $f.txt" > tests/test_$f.sh`
	// runsTests is a gate that runs those tests.
	runsTests = `--gate=test=for f in tests/*.sh; do [ ! -e $f ] || sh $f || exit 1; done`
)

func TestRedoGivesItsCommentToOneFeatureUntilThatIsBuiltAgain(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(1), ".ralph/config.yaml": NoFixes})
	earlier := p.Run(0, WriteOne, InCopy).One("iteration.accepted").Commit
	p.OutputOf("plan", "add", "Write file 2", "--priority=high")
	Contains(t, p.RefusalOf("redo", "001"), "there is no comment")
	Contains(t, p.RefusalOf("redo", "002", "louder"), "ralph-box tell --feature 002")
	Contains(t, p.OutputOf("redo", "001", "say it twice", "--json"), `"id":"001"`, `"passes":false`)

	// The first try at the redo is rolled back.
	const agent = `cat > ~/prompt-$RALPH_ITERATION; echo again >> f$RALPH_FEATURE_ID.txt
		[ $RALPH_ITERATION != 2 ] || touch broken`
	p.Run(0, agent, InCopy, NoBroken)
	Lacks(t, promptOf(p, "prompt-1"), "say it twice", "sent this feature back")
	Contains(t, promptOf(p, "prompt-1"), "accepted: Write file 1")
	for _, prompt := range []string{promptOf(p, "prompt-2"), promptOf(p, "prompt-3")} {
		Contains(t, prompt, "say it twice", "- "+earlier, "SENT BACK BY THE USER", "accepted: Write file 2")
		Lacks(t, prompt, "accepted: Write file 1")
	}
	Equal(t, "the file", p.Sh("git show "+FirstBranch+":f001.txt"), "001\nagain")
	Contains(t, p.Sh("git log -1 "+FirstBranch), "> say it twice", "Ralph-Redone: 001")
	Equal(t, "notes left", Sh(t, p.StateDir(), "ls notes"), "")
}

func TestRedoMayRemoveOnlyTheFeaturesOwnTests(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), ".ralph/config.yaml": NoFixes})
	p.Run(0, writesWithTest, runsTests)
	p.OutputOf("redo", "001", "leave it blank")
	p.Run(3, ": > f001.txt; : > f002.txt; rm tests/*", runsTests, "--once")
	p.Run(0, ": > f001.txt; rm tests/test_f001.sh", runsTests, "--once")
}

func TestCommentThatComesDuringARedoGetsAnIterationOfItsOwn(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, Files{".ralph/PROMPT.md": "Before this, {last_action}."})
	p.Run(0, WriteOne)
	p.OutputOf("redo", "001", "first wish")
	s := p.Start(HeldAgent + "; echo $RALPH_ITERATION > other").Until("holding")
	p.OutputOf("redo", "001", "second wish")
	p.ReleaseAgent()
	s.Wait(0)
	quoted := p.Sh("git log --reverse --format=%B | grep '^> .*wish'")
	Equal(t, "what the commits say", quoted, "> first wish\n> second wish")
	Contains(t, promptOf(p, "prompt001"), "feature 001 was sent back by the user")
}

func TestCommentSurvivesASetBack(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "cache\n"})
	const gate = "--gate=test=[ ! -e needs-cache ] || [ -e cache ]"
	p.Run(0, WriteOne, gate)
	p.OutputOf("redo", "001", "say it twice")
	p.Run(3, "touch needs-cache cache", gate, "--once").One("branch.set_back")
	p.Run(0, "cat > ~/prompt; echo again >> f001.txt", gate)
	Contains(t, promptOf(p, "prompt"), "say it twice")
}
