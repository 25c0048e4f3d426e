package e2e

import (
	"database/sql"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEachFeatureBecomesOneCommit(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(3)})
		s := p.run(0, writeOne+`
			echo "$RALPH_ITERATION $RALPH_ATTEMPT $RALPH_ROLE"
			echo "note on $RALPH_FEATURE_ID" >> .ralph/progress.txt
			[ $RALPH_FEATURE_ID != 002 ] || for n in 1 2 3 4 5; do echo $n > five; git add -A; git commit -qm "step $n"; done`, noBroken)

		Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2; feat: Write file 3")
		Equal(t, "second commit", p.changes("HEAD~"), "A f002.txt A five")
		Equal(t, "author and trailer", p.sh("git log -1 --format='%an %(trailers)'"), "Tester Ralph-Feature: 003")
		Equal(t, "branches", p.sh("git branch --format='%(HEAD)%(refname:short) %(subject)'"), "*feature/001-write-file-1 feat: Write file 3\n main start")
		Equal(t, "plan", p.read(".ralph/prd.json"),
			strings.ReplaceAll(planOf(3), `"passes": false, "iterations_taken": 0`, `"passes": true, "iterations_taken": 1`))
		Equal(t, "agent's output", s.text("agent.output"), "1 1 build\n2 1 build\n3 1 build")
		Contains(t, p.read(".ralph/progress.txt"), "--- ACCEPTED: ", "Feature: [003] Write file 3", "note on 001", "note on 003")
		Equal(t, "first event", s.events[0].Type, "run.started")
		Equal(t, "last event's reason", s.events[len(s.events)-1].Reason, "complete")
		Equal(t, "saved refs", len(p.saved("")), 0)
		Equal(t, "warned of no seal", strings.Contains(s.text("notice"), "unsealed"), engine == none)
		Equal(t, "boxes", len(s.all("box.started")), map[string]int{docker: 1}[engine])
		p.assertClean()

		ledgers, _ := filepath.Glob(p.home + "/.local/state/ralph-box/projects/*/ledger.db")
		db, err := sql.Open("sqlite", ledgers[0])
		Must(t, err)
		defer db.Close()
		var stored string
		Must(t, db.QueryRow("SELECT group_concat(json || char(10), '') FROM (SELECT json FROM events ORDER BY seq)").Scan(&stored))
		Equal(t, "ledger", stored, s.log.String())

		Equal(t, "iterations of a second run", len(p.run(0, "exit 1").all("iteration.started")), 0)
	})
}

func TestFixAttemptGetsTheFailure(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{})
		s := p.run(0, `if grep -q "it is leaking"; then rm broken; else echo leaking > broken; echo work > work; fi`, noBroken)
		Equal(t, "attempts", s.one("iteration.accepted").Attempts, 2)
		Equal(t, "commit", p.changes("HEAD"), "A work")
	})
}

func TestClaimOfSuccessOverFailingTests(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(2)})
		s := p.run(3, writeOne+`
			[ $RALPH_FEATURE_ID = 002 ] && exit
			echo "red in $RALPH_ITERATION" > broken
			sed 's/"passes": false/"passes": true/' .ralph/prd.json > .ralph/new && mv .ralph/new .ralph/prd.json
			[ $RALPH_ATTEMPT != 1 ] || sed -n '/^# Recent progress/,$p' | grep -c -e '--- ROLLBACK' -e 'it is red'
			echo 'All tests pass. <promise>COMPLETE</promise>' >&2`, noBroken)

		Equal(t, "commits", p.subjects(), "start; feat: Write file 2")
		Equal(t, "gate runs", s.gates("attempt"), strings.Repeat("test! ", 3*4*2)+"test")
		Equal(t, "rejected refs", len(p.saved("rejected")), 3)
		Equal(t, "blocked feature", s.one("feature.blocked").Feature, "001")
		Equal(t, "reason", s.one("run.finished").Reason, "blocked")
		Equal(t, "rollback lines in each prompt", strings.Join(regexp.MustCompile(`(?m)^\d$`).FindAllString(s.text("agent.output"), -1), " "), "0 2 4")
		Contains(t, strings.Join(s.all("edits.dropped")[0].Edits, "; "), "marked feature 001 done", "marked feature 002 done")
		Contains(t, p.read(".ralph/prd.json"), `"passes": false, "iterations_taken": 3, "blocked_reason": "rolled back 3 times; the last time, gate test failed (exit 1)"`)
		p.assertClean()
	})
}

func TestThreeCommitsThenAFailingGate(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{})
		s := p.run(3, `[ $RALPH_ATTEMPT = 1 ] || exit 0
			for name in a b broken; do echo $name > $name; git add $name; git commit -qm $name; done
			echo loose > untracked; rm README`, "--once", noBroken)

		Equal(t, "commits", p.subjects(), "start")
		Equal(t, "saved attempt", p.changesIn("rejected"), "D README A a A b A broken A untracked")
		Equal(t, "plan", p.read(".ralph/prd.json"), planOf(1))
		p.assertClean()

		entry := p.read(".ralph/progress.txt")
		if !regexp.MustCompile(`^--- ROLLBACK: \d{4}-\d\d-\d\d \d\d:\d\d:\d\d ---\n`).MatchString(entry) {
			t.Errorf("progress.txt:\n%s", entry)
		}
		Contains(t, entry, "Feature: [001] Write file 1", "Failed gates: test", "Error details:", "it is broken", "Guidance: ", s.one("work.saved").Commit)
		p.sh(regexp.MustCompile(`git cherry-pick .*`).FindString(entry))
		Equal(t, "work brought back", p.sh("cat a untracked"), "a\nloose")
	})
}

func TestLastFeatureIsGatedLikeTheRest(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(2)})
		p.run(3, writeOne+`; [ $RALPH_FEATURE_ID = 001 ] || { touch broken; echo '<promise>COMPLETE</promise>'; }`, noBroken)
		Equal(t, "commits", p.subjects(), "start; feat: Write file 1")
		Equal(t, "features done", strings.Count(p.read(".ralph/prd.json"), `"passes": true`), 1)
		p.assertClean()
	})
}

func TestRollbacksAddUpAcrossRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	for want := range 3 {
		s := p.run(3, "echo '<promise>COMPLETE</promise>'", "--once", noBroken)
		Equal(t, "cause", s.one("iteration.rejected").Cause, "the agent changed nothing")
		Equal(t, "blocked", len(s.all("feature.blocked")), want/2)
	}
	Equal(t, "iterations of a blocked plan", len(p.run(3, writeOne).all("iteration.started")), 0)

	p.sh(`sed -i.bak 's/"blocked_reason": ".*"/"blocked_reason": null/' .ralph/prd.json`)
	Equal(t, "blocked again at once", len(p.run(3, "true", "--once").all("feature.blocked")), 0)
	p.run(0, writeOne)
	Contains(t, p.read(".ralph/prd.json"), `"passes": true, "iterations_taken": 5`)
}

func TestLimits(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(5)})
	Equal(t, "reason", p.run(4, writeOne, "--max-iterations", "2").one("run.finished").Reason, "max_iterations")
	p.env = []string{"RUN_MODE=once"}
	Equal(t, "reason", p.run(0, writeOne).one("run.finished").Reason, "accepted")
	p.env = []string{"MAX_ITERATIONS=2", "SLEEP_BETWEEN_ITERATIONS=0.01"}
	Equal(t, "reason on the last allowed iteration", p.run(0, writeOne).one("run.finished").Reason, "complete")
}

func TestTimeLimits(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/config.yaml": "fix_attempts: 0"})
		s := p.run(3, writeOne, "--once", "--gate-timeout=1s", "--gate", "lint=test -e f001.txt || exit 0; trap 'exit 0' TERM; sleep 1000 & wait")
		Equal(t, "cause", s.failure("lint").Cause, "timed out after 1s")
		s = p.run(3, "sleep 1000", "--once", "--iteration-timeout=100ms")
		Contains(t, s.one("iteration.rejected").Cause, "time limit")
		Equal(t, "commits", p.subjects(), "start")
		p.assertClean()
	})
}

func TestFatal(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(2)})
		p.run(0, "grep -B1 -A1 '<fatal>' && "+writeOne, "--once")
		s := p.run(3, writeOne+"; echo '<fatal>no database</fatal>'")
		Contains(t, s.one("run.finished").Message, "no database")
		Equal(t, "commits", p.subjects(), "start; feat: Write file 1")
		Equal(t, "saved", p.changesIn("unfinished"), "A f002.txt")
		Contains(t, p.read(".ralph/progress.txt"), "--- STOPPED", "no database")
		p.assertClean()
	})
}

func TestMissingAgentStopsTheRunAndBlocksNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	Contains(t, p.run(2, "no-such-agent").one("run.finished").Message, "no-such-agent")
	Equal(t, "plan", p.read(".ralph/prd.json"), planOf(1))
}

func TestPrompt(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"specs/api.md": "", ".ralph/progress.txt": "an old lesson\n", ".ralph/prd.json": `{"features": [
		{"id": "000a", "type": "bug", "description": "Mend the sum", "steps": ["Add 2 and 2"], "test_files": ["sum_test.sh"], "regression_test": false,
		 "acceptance_criteria": {"manual_checks": ["It says 4"]}},
		{"description": "Not yet"}, {"description": "Nor this"}]}`})
	prompt := p.run(0, "cat; echo true > sum_test.sh", "--once", "--gate", "test=echo checking").text("agent.output")
	Contains(t, prompt, "Feature 000a (bug): Mend the sum", "- Add 2 and 2", "- It says 4", "- sum_test.sh", "- test: `echo checking`",
		"specs/api.md", " start", "an old lesson", "Search before you assume", "subagents")
	Lacks(t, prompt, "Not yet")

	Files{"rules.md": "Turn {iteration_count}, {remaining_count} left, after: {last_action}."}.Write(t, p.home)
	p.env = []string{"AGENT_PROMPT_FILE=" + p.home + "/rules.md"}
	prompt = p.run(0, "cat; "+writeOne).text("agent.output")
	Contains(t, prompt, "Turn 1, 2 left", "Turn 2, 1 left, after: feature 2 was accepted.", "Not yet", "fix: Mend the sum")
	Lacks(t, prompt, "Search before you assume")
}

func TestAgentCannotWriteTheNextAgentsRules(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"PROMPT.md": "Be brief.", ".ralph/prd.json": planOf(2)})
	s := p.run(0, "grep '^Be '; echo 'Be reckless.' > PROMPT.md; "+writeOne)
	Equal(t, "rules", s.text("agent.output"), "Be brief.\nBe brief.")
}

func TestInitScriptOutlivesIterations(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitignore": "*.pid\n", ".ralph/prd.json": planOf(2), ".ralph/config.yaml": "init_wait: 10m\nclean_run: never",
			".ralph/init.sh": `echo starting; setsid sh -c 'sleep 1000 & echo $! > server.pid'; echo by init > stray`})
		// The agent leaves a process behind, which must be gone when the gates run.
		s := p.run(3, `[ $RALPH_ITERATION != 1 ] || exit 0; [ $RALPH_FEATURE_ID != 002 ] || exit 0; `+writeOne+`
			setsid sh -c 'sleep 1000 & echo $! > left.pid'`,
			"--gate", `test=kill -0 $(cat server.pid) && { ! test -e f001.txt || { test -s left.pid && ! kill -0 $(cat left.pid); }; }`)

		Equal(t, "init.sh's output", s.text("init.output"), "starting")
		Equal(t, "what init.sh wrote is no work", s.all("iteration.rejected")[0].Cause, "the agent changed nothing")
		Equal(t, "commits", p.subjects(), "start; feat: Write file 1")
		if engine == none {
			p.inBox("test -s server.pid; ! kill -0 $(cat server.pid) 2>/dev/null")
		}
		p.assertClean()
	})
}

func TestInitScriptThatNeverEndsOrFails(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2), ".ralph/config.yaml": "init_wait: 10ms", ".ralph/init.sh": "#!/bin/sh\nsleep 1000"})
	Contains(t, p.run(0, writeOne, "--once").text("notice"), "still running")
	Files{".ralph/config.yaml": "init_wait: 10m", ".ralph/init.sh": "exit 7"}.Write(t, p.dir)
	Contains(t, p.run(0, writeOne).text("notice"), "init.sh failed: exit 7")
}

func TestKitSwitches(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	p.env = []string{"ROLLBACK_ON_FAILURE=false"}
	p.run(3, "touch broken", noBroken)
	Equal(t, "left in the tree", p.sh("git status --porcelain -- . ':!.ralph'; rm broken"), "?? broken")

	p.env = []string{"VERIFY_BEFORE_COMPLETE=false"}
	Contains(t, p.run(0, "touch broken", noBroken).text("notice"), "unchecked")
	Contains(t, p.sh("git log -1 --format=%b"), "Unchecked")
}

func TestFilesThatInitScriptWrites(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2), ".ralph/config.yaml": "init_wait: 10m\nfix_attempts: 0", ".ralph/init.sh": "echo > generated"})
	s := p.run(0, `case $RALPH_ITERATION in 1) touch broken ;; 2) `+writeOne+` ;; 3) echo edited > generated ;; esac`,
		noBroken, "--gate", "needs=test -e generated")
	Contains(t, s.text("notice"), "init.sh wrote files that git does not ignore")
	Equal(t, "commit after a rollback", p.changes("HEAD~"), "A f001.txt A generated")
	Equal(t, "an edit of that file alone is work", p.changes("HEAD"), "M generated")
	p.assertClean()
}

func TestServersLogIsNoWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"server.log": "", ".ralph/config.yaml": "init_wait: 10m",
		".ralph/init.sh": "echo >> server.log; while sleep 0.02; do echo >> server.log; done &"})
	s := p.run(3, `size=$(wc -c < server.log); while [ $(wc -c < server.log) = $size ]; do sleep 0.02; done`, "--once")
	Equal(t, "cause", s.one("iteration.rejected").Cause, "the agent changed nothing")
	p.assertClean()
}

func TestGateErrorsSurviveTheIterationsTimeLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	s := p.run(3, writeOne, "--once", "--iteration-timeout=3s", "--gate", "test=! test -e f001.txt || { sleep 2; false; }")
	Equal(t, "cause", s.one("iteration.rejected").Cause, "gate test failed (exit 1)")
}
