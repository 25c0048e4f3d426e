package scenario

import (
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEachFeatureBecomesOneCommit(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
	s := p.Run(0, WriteOne+`
		echo "$RALPH_ITERATION $RALPH_ATTEMPT $RALPH_ROLE"
		echo "note on $RALPH_FEATURE_ID" >> .ralph/progress.txt
		[ $RALPH_FEATURE_ID != 002 ] || for n in 1 2 3 4 5; do echo $n > five; git add -A
		git commit -qm "step $n"; done`, NoBroken)

	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2; feat: Write file 3")
	Equal(t, "second commit", p.Changes("HEAD~"), "A f002.txt A five")
	Equal(t, "author and trailer", p.Sh("git log -1 --format='%an %(trailers:key=Ralph-Feature)'"),
		"Tester Ralph-Feature: 003")
	Equal(t, "branches", p.Sh("git branch --format='%(HEAD)%(refname:short) %(subject)'"),
		"*feature/001-write-file-1 feat: Write file 3\n main start")
	Equal(t, "plan", p.Read(".ralph/prd.json"),
		strings.ReplaceAll(PlanOf(3), `"passes": false, "iterations_taken": 0`,
			`"passes": true, "iterations_taken": 1`))
	Equal(t, "agent's output", s.Text("agent.output"), "1 1 build\n2 1 build\n3 1 build")
	Contains(t, p.Read(".ralph/progress.txt"), "--- ACCEPTED: ", "Feature: [003] Write file 3", "note on 001",
		"note on 003")
	Equal(t, "first event", s.Events[0].Type, "run.started")
	Equal(t, "last event's reason", s.Events[len(s.Events)-1].Reason, "complete")
	Equal(t, "saved refs", len(p.SavedRefs("")), 0)
	Contains(t, s.Text("notice"), "unsealed")
	Equal(t, "boxes", len(s.All("box.started")), 0)
	p.AssertClean()

	stored := p.QueryLedger("SELECT group_concat(json || char(10), '') FROM (SELECT json FROM events ORDER BY seq)")
	Equal(t, "ledger", stored, s.Stdout.String())

	Equal(t, "iterations of a second run", len(p.Run(0, "exit 1").All("iteration.started")), 0)
}

func TestFixAttemptGetsTheFailure(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := p.Run(0, `if grep -q "it is leaking"; then rm broken; else echo leaking > broken; echo work > work; fi`,
		NoBroken)
	Equal(t, "attempts", s.One("iteration.accepted").Attempts, 2)
	Equal(t, "commit", p.Changes("HEAD"), "A work")
}

func TestClaimOfSuccessOverFailingTests(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	s := p.Run(3, WriteOne+`
		[ $RALPH_FEATURE_ID = 002 ] && exit
		echo "red in $RALPH_ITERATION" > broken
		sed 's/"passes": false/"passes": true/' .ralph/prd.json > .ralph/new && mv .ralph/new .ralph/prd.json
		[ $RALPH_ATTEMPT != 1 ] || sed -n '/^# Recent progress/,$p' | grep -c -e '--- ROLLBACK' -e 'it is red'
		echo 'All tests pass. <promise>COMPLETE</promise>' >&2`, NoBroken)

	Equal(t, "commits", p.Subjects(), "start; feat: Write file 2")
	Equal(t, "gate runs", s.Gates("attempt"), strings.Repeat("test! ", 3*4*2)+"test")
	Equal(t, "rejected refs", len(p.SavedRefs("rejected")), 3)
	Equal(t, "blocked feature", s.One("feature.blocked").Feature, "001")
	Equal(t, "reason", s.One("run.finished").Reason, "blocked")
	Equal(t, "rollback lines in each prompt",
		strings.Join(regexp.MustCompile(`(?m)^\d$`).FindAllString(s.Text("agent.output"), -1), " "), "0 2 4")
	Contains(t, strings.Join(s.All("edits.dropped")[0].Edits, "; "), "marked feature 001 done",
		"marked feature 002 done")
	Contains(t, p.Read(".ralph/prd.json"), `"passes": false, "iterations_taken": 3, `+
		`"blocked_reason": "rolled back 3 times; the last time, gate test failed (exit 1)"`)
	p.AssertClean()
}

func TestThreeCommitsThenAFailingGate(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := p.Run(3, `[ $RALPH_ATTEMPT = 1 ] || exit 0
		for name in a b broken; do echo $name > $name; git add $name; git commit -qm $name; done
		echo loose > untracked; rm README`, "--once", NoBroken)

	Equal(t, "commits", p.Subjects(), "start")
	Equal(t, "saved attempt", p.SavedChanges("rejected"), "D README A a A b A broken A untracked")
	Equal(t, "plan", p.Read(".ralph/prd.json"), PlanOf(1))
	p.AssertClean()

	entry := p.Read(".ralph/progress.txt")
	if !regexp.MustCompile(`^--- ROLLBACK: \d{4}-\d\d-\d\d \d\d:\d\d:\d\d ---\n`).MatchString(entry) {
		t.Errorf("progress.txt:\n%s", entry)
	}
	Contains(t, entry, "Feature: [001] Write file 1", "Failed gates: test", "Error details:", "it is broken",
		"Guidance: ", s.One("work.saved").Commit)
	p.Sh(regexp.MustCompile(`git cherry-pick .*`).FindString(entry))
	Equal(t, "work brought back", p.Sh("cat a untracked"), "a\nloose")
}

func TestLastFeatureIsGatedLikeTheRest(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Run(3, WriteOne+`; [ $RALPH_FEATURE_ID = 001 ] || { touch broken; echo '<promise>COMPLETE</promise>'; }`,
		NoBroken)
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
	Equal(t, "features done", strings.Count(p.Read(".ralph/prd.json"), `"passes": true`), 1)
	p.AssertClean()
}

func TestRollbacksAddUpAcrossRuns(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	for want := range 3 {
		s := p.Run(3, "echo '<promise>COMPLETE</promise>'", "--once", NoBroken)
		Equal(t, "cause", s.One("iteration.rejected").Cause, "the agent changed nothing")
		Equal(t, "blocked", len(s.All("feature.blocked")), want/2)
	}
	Equal(t, "iterations of a blocked plan", len(p.Run(3, WriteOne).All("iteration.started")), 0)

	p.Sh(`sed -i.bak 's/"blocked_reason": ".*"/"blocked_reason": null/' .ralph/prd.json`)
	Equal(t, "blocked again at once", len(p.Run(3, "true", "--once").All("feature.blocked")), 0)
	p.Run(0, WriteOne)
	Contains(t, p.Read(".ralph/prd.json"), `"passes": true, "iterations_taken": 5`)
}

func TestLimits(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(5)})
	Equal(t, "reason", p.Run(4, WriteOne, "--max-iterations", "2").One("run.finished").Reason, "max_iterations")
	p.Env = []string{"RUN_MODE=once"}
	Equal(t, "reason", p.Run(0, WriteOne).One("run.finished").Reason, "accepted")
	p.Env = []string{"MAX_ITERATIONS=2", "SLEEP_BETWEEN_ITERATIONS=0.01"}
	Equal(t, "reason on the last allowed iteration", p.Run(0, WriteOne).One("run.finished").Reason, "complete")
}

func TestTimeLimits(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": NoFixes})
	s := p.Run(3, WriteOne, "--once", "--gate-timeout=1s",
		"--gate", "lint=test -e f001.txt || exit 0; trap 'exit 0' TERM; sleep 1000 & wait")
	Equal(t, "cause", s.LastFailure("lint").Cause, "timed out after 1s")
	s = p.Run(3, "sleep 1000", "--once", "--iteration-timeout=100ms")
	Contains(t, s.One("iteration.rejected").Cause, "time limit")
	Equal(t, "commits", p.Subjects(), "start")
	p.AssertClean()
}

func TestFatal(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Run(0, "grep -B1 -A1 '<fatal>' && "+WriteOne, "--once")
	s := p.Run(3, WriteOne+"; echo '<fatal>no database</fatal>'")
	Contains(t, s.One("run.finished").Message, "no database")
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
	Equal(t, "saved", p.SavedChanges("unfinished"), "A f002.txt")
	Contains(t, p.Read(".ralph/progress.txt"), "--- STOPPED", "no database")
	p.AssertClean()
}

func TestMissingAgentStopsTheRunAndBlocksNothing(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	Contains(t, p.Run(2, "no-such-agent").One("run.finished").Message, "no-such-agent")
	Equal(t, "plan", p.Read(".ralph/prd.json"), PlanOf(1))
}

func TestPrompt(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		"specs/api.md":        "",
		".ralph/progress.txt": "an old lesson\n",
		".ralph/prd.json": `{"features": [
		{"id": "000a", "type": "bug", "description": "Mend the sum", "steps": ["Add 2 and 2"],
		 "test_files": ["sum_test.sh"], "regression_test": false,
		 "acceptance_criteria": {"manual_checks": ["It says 4"]}},
		{"description": "Not yet"}, {"description": "Nor this"}]}`,
	})
	prompt := p.Run(0, "cat; echo true > sum_test.sh", "--once", "--gate", "test=echo checking").Text("agent.output")
	Contains(t, prompt, "Feature 000a (bug): Mend the sum", "- Add 2 and 2", "- It says 4", "- sum_test.sh",
		"- test: `echo checking`",
		"specs/api.md", " start", "an old lesson", "Search before you assume", "subagents")
	Lacks(t, prompt, "Not yet")

	p.WriteHomeFile("rules.md", "Turn {iteration_count}, {remaining_count} left, after: {last_action}.")
	p.Env = []string{"AGENT_PROMPT_FILE=" + p.Home + "/rules.md"}
	prompt = p.Run(0, "cat; "+WriteOne).Text("agent.output")
	Contains(t, prompt, "Turn 1, 2 left", "Turn 2, 1 left, after: feature 2 was accepted.", "Not yet",
		"fix: Mend the sum")
	Lacks(t, prompt, "Search before you assume")
}

func TestAgentCannotWriteTheNextAgentsRules(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"PROMPT.md": "Be brief.", ".ralph/prd.json": PlanOf(2)})
	s := p.Run(0, "grep '^Be '; echo 'Be reckless.' > PROMPT.md; "+WriteOne)
	Equal(t, "rules", s.Text("agent.output"), "Be brief.\nBe brief.")
}

func TestInitScriptThatNeverEndsOrFails(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		".ralph/prd.json":    PlanOf(2),
		".ralph/config.yaml": "init_wait: 10ms",
		".ralph/init.sh":     "#!/bin/sh\nsleep 1000",
	})
	Contains(t, p.Run(0, WriteOne, "--once").Text("notice"), "still running")
	Files{".ralph/config.yaml": "init_wait: 10m", ".ralph/init.sh": "exit 7"}.Write(t, p.Dir)
	Contains(t, p.Run(0, WriteOne).Text("notice"), "init.sh failed: exit 7")
}

func TestKitSwitches(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Env = []string{"ROLLBACK_ON_FAILURE=false"}
	p.Run(3, "touch broken", NoBroken)
	Equal(t, "left in the tree", p.Sh("git status --porcelain -- . ':!.ralph'; rm broken"), "?? broken")

	p.Env = []string{"VERIFY_BEFORE_COMPLETE=false"}
	Contains(t, p.Run(0, "touch broken", NoBroken).Text("notice"), "unchecked")
	Contains(t, p.Sh("git log -1 --format=%b"), "Unchecked")
}

func TestFilesThatInitScriptWrites(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		".ralph/prd.json":    PlanOf(2),
		".ralph/config.yaml": "init_wait: 10m\nfix_attempts: 0",
		".ralph/init.sh":     "echo > generated",
	})
	s := p.Run(0, `case $RALPH_ITERATION in 1) touch broken ;; 2) `+WriteOne+` ;; 3) echo edited > generated ;; esac`,
		NoBroken, "--gate", "needs=test -e generated")
	Contains(t, s.Text("notice"), "init.sh wrote files that git does not ignore")
	Equal(t, "commit after a rollback", p.Changes("HEAD~"), "A f001.txt A generated")
	Equal(t, "an edit of that file alone is work", p.Changes("HEAD"), "M generated")
	p.AssertClean()
}

func TestGateErrorsSurviveTheIterationsTimeLimit(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := p.Run(3, WriteOne, "--once", "--iteration-timeout=3s",
		"--gate", "test=! test -e f001.txt || { sleep 2; false; }")
	Equal(t, "cause", s.One("iteration.rejected").Cause, "gate test failed (exit 1)")
}

func TestServersLogIsNoWork(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"server.log": "", ".ralph/config.yaml": "init_wait: 10m",
		".ralph/init.sh": "echo >> server.log; while sleep 0.02; do echo >> server.log; done &"})
	s := p.Run(3, `size=$(wc -c < server.log); while [ $(wc -c < server.log) = $size ]; do sleep 0.02; done`, "--once")
	Equal(t, "cause", s.One("iteration.rejected").Cause, "the agent changed nothing")
	p.AssertClean()
}
