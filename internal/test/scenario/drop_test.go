package scenario

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const planWithDependent = `{"features": [
	{"id": "001", "description": "Write file 1"},
	{"id": "002", "description": "Write file 2", "depends_on": ["001"]}]}`

func TestDropRevertsEveryCommitOfAFeatureWithNoAgent(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": planWithDependent})
	p.Run(0, WriteOne, InCopy)
	p.OutputOf("redo", "001", "say more")
	p.Run(0, "echo more >> f001.txt; echo more >> README", InCopy)

	p.WriteFile("README", "my edit\n")
	Contains(t, p.ExecInBox(2, "drop", "001"), "uncommitted changes")
	Equal(t, "wishes after a refusal", Sh(t, p.StateDir(), "ls notes"), "")

	before := p.Sh(CheckoutState)
	said := p.ExecInBox(0, "drop", "001", InCopy, NoBroken)
	Contains(t, said, "feature 001 is dropped", "depend on 001, and stay as they are: 002")
	Lacks(t, said, "claude")
	Equal(t, "the checkout", p.Sh(CheckoutState), before)
	Equal(t, "the branch's changes", p.Sh("git diff --name-only main "+FirstBranch), "f002.txt")
	Contains(t, p.Sh("git log -1 "+FirstBranch), "revert: Write file 1", "Gates passed: test", "Ralph-Dropped: 001")
	Contains(t, p.OutputOf("plan"), "1 of 2 done, 1 skipped")

	tip := p.Sh("git rev-parse " + FirstBranch)
	Contains(t, p.OutputOf("drop", "001", "--json"), `"dropped":true`, `"dependents":["002"]`)
	Equal(t, "the branch after a repeat", p.Sh("git rev-parse "+FirstBranch), tip)
}

func TestDropRefusesAFeatureWithoutACommitOfItsOwn(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
	p.Run(0, WriteOne, "--once")
	p.Sh("git switch -q main; git merge -q --squash " + FirstBranch + "; git commit -qm Squash")
	p.OutputOf("plan", "done", "002")
	Contains(t, p.RefusalOf("drop", "001"), "merged by a squash")
	Contains(t, p.RefusalOf("drop", "002"), "not built by ralph-box")
	Contains(t, p.RefusalOf("drop", "003"), "ralph-box plan skip 003")
	Contains(t, p.RefusalOf("drop", "004"), `there is no feature "004"`)

	// To revert the redo alone would leave the feature in place.
	p.OutputOf("redo", "001", "say more")
	p.Run(0, "echo more >> f001.txt", "--feature=001")
	Contains(t, p.RefusalOf("drop", "001"), "merged by a squash")
}

func TestAnAgentResolvesARevertThatConflicts(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Run(0, "echo $RALPH_FEATURE_ID >> README")
	tip := p.Sh("git rev-parse HEAD")
	Contains(t, p.ExecInBox(3, "drop", "001", "--json"), `"dropped":false`, "conflicts with later work in README")
	Contains(t, p.Run(3, "echo 1 > other").Last().Message, "conflict markers are left in README")
	Equal(t, "the branch", p.Sh("git rev-parse HEAD"), tip)

	p.Run(0, inRoles(`grep -q '<<<<<<<' README && printf 'hello\n002\n' > README`, passes), "--review=on")
	Contains(t, promptOf(p, "build-001-2"), "Remove the feature Write file 1", "conflicts with later work in README")
	Contains(t, promptOf(p, "review-001-2"), "-001")
	Equal(t, "the file", p.Read("README"), "hello\n002\n")
	Contains(t, p.OutputOf("plan"), "1 of 2 done, 1 skipped")
	p.AssertClean()
}

func TestRevertThatFailsAGateIsNotCommittedAndCanBeWithdrawn(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	const needsFirst = "--gate=test=[ -e f001.txt ] || [ ! -e f002.txt ]"
	p.Run(0, WriteOne, needsFirst)
	Contains(t, p.ExecInBox(3, "drop", "001", needsFirst), "feature 001 is not dropped", "ralph-box plan done 001")
	Equal(t, "the files", p.FilesOn("HEAD"), "f001.txt f002.txt")
	p.OutputOf("plan", "done", "001")
	Equal(t, "iterations", len(p.Run(0, "false", needsFirst).All("iteration.started")), 0)

	p.ExecInBox(3, "drop", "001", needsFirst)
	Contains(t, p.ExecInBox(2, "run", "--feature=001", "--agent-cmd=true"), "feature 001 waits to be dropped")
	p.OutputOf("plan", "reopen", "001")
	p.Run(0, "echo again >> f001.txt", needsFirst)
	Equal(t, "the reopened feature's file", p.Read("f001.txt"), "001\nagain\n")
}

func TestRunThatIsUnderWayDropsAFeatureBeforeItsNext(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, Files{".ralph/prd.json": PlanOf(3)})
	const agent = `if [ $RALPH_FEATURE_ID = 002 ]; then ` + HeldAgent + `; else ` + WriteOne + `; fi`
	s := p.Start(inRoles(agent, passes), "--review=on").Until("holding")
	Contains(t, p.OutputOf("drop", "001", "--json"), `"queued":true`)
	p.ReleaseAgent()
	s.Wait(0)
	Equal(t, "the commits", p.Subjects(),
		"start; feat: Write file 1; feat: Write file 2; revert: Write file 1; feat: Write file 3")
	Lacks(t, p.Sh("git log -1 HEAD^"), "Reviewed by")
}

func TestNextRunFinishesADropThatWasKilled(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Run(0, WriteOne)
	// The gate holds the command up once it sees the revert.
	gate := "--gate=test=[ -e f001.txt ] || { touch " + p.Home + "/reverted; sleep 20; }"
	drop := p.Command("drop", "001", "--engine=none", gate)
	Must(t, drop.Start())
	Sh(t, p.Home, "for i in $(seq 300); do [ -e reverted ] && exit; sleep 0.1; done; false")
	Must(t, drop.Process.Signal(syscall.SIGKILL))
	_ = drop.Wait()
	Equal(t, "the files after the kill", p.FilesOn("HEAD"), "f001.txt f002.txt")

	p.Run(0, "false")
	Equal(t, "the files", p.FilesOn("HEAD"), "f002.txt")
}

func TestDropThatFailsInACleanBoxIsSetBackAndStillWaits(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "cache\n", ".ralph/prd.json": PlanOf(2)})
	p.Run(0, WriteOne)
	// The first run of this gate leaves an ignored file, on which it then passes without the feature.
	const gate = "--gate=test=[ -e cache ] || { [ -e f001.txt ] && touch cache; }"
	Contains(t, p.ExecInBox(3, "drop", "001", gate, "--clean-run=always", "--json"), `"dropped":false`, "set back")
	Equal(t, "the files", p.FilesOn("HEAD"), ".gitignore f001.txt f002.txt")
	Contains(t, p.OutputOf("plan"), "2 of 2 done")
	p.Run(0, "false")
	Equal(t, "the files after the next run", p.FilesOn("HEAD"), ".gitignore f002.txt")
}

func TestDropTakesTheFeaturesTestsAndNoOthers(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3), ".ralph/config.yaml": NoFixes})
	p.Run(0, writesWithTest+"; [ $RALPH_FEATURE_ID = 001 ] || echo $RALPH_FEATURE_ID >> README", runsTests)
	p.ExecInBox(0, "drop", "001", runsTests)
	Equal(t, "what the revert changes", p.Changes("HEAD"), "D f001.txt D tests/test_f001.sh")

	p.ExecInBox(3, "drop", "002", runsTests)
	const resolve = `printf 'hello\n003\n' > README`
	s := p.Run(3, resolve+"; rm f003.txt tests/test_f003.sh", runsTests)
	Contains(t, s.One("iteration.rejected").Cause, "tamper")
	branch := p.Run(0, resolve, runsTests, "--parallel=2").Last().Branch
	Equal(t, "what the agent's revert changes", p.Changes(branch), "M README D f002.txt D tests/test_f002.sh")
}

func TestDropKeepsTheOtherTestsInAFileThatItShares(t *testing.T) {
	t.Parallel()
	const head = "import unittest\nclass T(unittest.TestCase):\n    def test_base(self):\n        assert unittest\n"
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), ".ralph/config.yaml": NoFixes, "test_all.py": head})
	const gate = "--gate=test=python3 -B -m unittest -v"
	const addsTest = `; n=$RALPH_FEATURE_ID
		printf "    def test_$n(self):\n        assert open('f$n.txt').read()\n" >> test_all.py`
	p.Run(0, WriteOne+addsTest, gate)
	p.ExecInBox(3, "drop", "001", gate)

	const restore = "git show HEAD:test_all.py > test_all.py; "
	refused := p.Run(3, restore+"sed -i.old '5,$d' test_all.py; rm *.old", gate).One("iteration.rejected")
	Contains(t, refused.Cause, "test_002")
	Lacks(t, refused.Cause, "test_001")
	p.Run(0, restore+"sed -i.old 5,6d test_all.py; rm *.old", gate)
	Equal(t, "what the revert changes", p.Changes("HEAD"), "D f001.txt M test_all.py")
}

func TestDropMayNotStopTheOtherTestsFromRunning(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), ".ralph/config.yaml": NoFixes})
	// Python 3.12 and later exit with 5 if there are no tests.
	const gate = "--gate=test=python3 -B -m unittest -v || [ $? = 5 ]"
	const addsTest = `; n=$RALPH_FEATURE_ID; mkdir -p tests; touch tests/__init__.py
		printf "import unittest\nclass T(unittest.TestCase):\n" > tests/test_$n.py
		printf "    def test_$n(self):\n        assert open('f$n.txt').read()\n" >> tests/test_$n.py`
	p.Run(0, WriteOne+addsTest, gate)
	Contains(t, p.ExecInBox(3, "drop", "001", gate), "test_002", "no longer runs")
}

func TestDropOnARedProjectSaysThatItWaits(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(1)})
	p.Run(0, WriteOne)
	said := p.ExecInBox(3, "drop", "001", "--gate=test=false")
	Contains(t, said, "the drop waits for the next run", "ralph-box plan done 001")
	Lacks(t, said, "--repair")
}

func TestDropRefusesOneOfTwoFeaturesWithTheSameWords(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"PLAN.md": "- [ ] Tidy up\n- [ ] Tidy up\n"})
	p.Run(0, WriteOne, "--plan=PLAN.md", "--once")
	Contains(t, p.RefusalOf("drop", "#2", "--plan=PLAN.md"), "cannot be told apart")
}

func TestDropNeedsTheGatesThatAcceptedTheFeature(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	const lint, failingLint = "--gate=lint=test -e README", "--gate=lint=false"
	p.Run(0, WriteOne, NoBroken, lint)
	Contains(t, p.ExecInBox(2, "drop", "001", NoBroken), "1 gate (lint)", "add --gate lint='test -e README';")
	Equal(t, "wishes after a refusal", Sh(t, p.StateDir(), "ls notes 2>/dev/null || true"), "")

	// A drop that waits is not left to a run with fewer gates either.
	p.ExecInBox(3, "drop", "001", NoBroken, failingLint)
	Contains(t, p.Run(3, "false", NoBroken).Last().Message, "feature 001 is not dropped", "(lint)")
	p.Run(0, "false", NoBroken, "--gate=lint=off")
	Equal(t, "the files", p.FilesOn("HEAD"), "f002.txt")

	p.Env = append(p.Env, "VERIFY_BEFORE_COMPLETE=false")
	Contains(t, p.ExecInBox(2, "drop", "002", NoBroken, lint), "the settings skip them")
}

func TestDroppedFeatureThatIsReopenedIsNotCalledAccepted(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Run(0, WriteOne)
	p.ExecInBox(0, "drop", "001")
	p.OutputOf("plan", "reopen", "001")
	p.Run(0, "cat > ~/prompt; "+WriteOne)
	prompt := promptOf(p, "prompt")
	Contains(t, prompt, "--- DROPPED SINCE, built:", "--- DROPPED:", "accepted: Write file 2")
	Lacks(t, prompt, "accepted: Write file 1", "Remove the feature")
	Equal(t, "entries of accepted work", strings.Count(prompt, "--- ACCEPTED"), 1)
}

func TestDropThatWaitsIsInThePlanAndTheInbox(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Run(0, "echo $RALPH_FEATURE_ID >> README")
	p.OutputOf("redo", "001", "say more")
	Contains(t, p.OutputOf("plan"), "Next      001  Write file 1 (sent back: say more)")
	p.ExecInBox(3, "drop", "001")
	Contains(t, p.OutputOf("plan"), "To drop   001  Write file 1")
	Lacks(t, p.OutputOf("plan"), "Next")
	Contains(t, p.OutputOf("plan", "--json"), `"next":null`, `"waits_for_drop":true`)

	items := gjson.Parse(p.OutputOf("inbox", "--json"))
	Equal(t, "the count in the status", gjson.Get(p.OutputOf("status", "--json"), "inbox").Raw, items.Get("#").Raw)
	id := items.Get(`#(concern=="waiting_drop").id`).Str
	Contains(t, p.OutputOf("inbox", "show", id), "001: Write file 1", "ralph-box plan done 001")
	Contains(t, p.RefusalOf("inbox", "resolve", id), "`ralph-box run` drops it")
	p.OutputOf("plan", "done", "001")
	Lacks(t, p.OutputOf("inbox")+p.OutputOf("plan"), "drop")
}
