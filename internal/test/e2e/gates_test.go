package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const noFixes = "fix_attempts: 0\n"

func TestGatesRunAtOnce(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitignore": "*.here\n", ".ralph/config.yaml": "clean_run: never"})
		meet := func(own, other string) string {
			return "--gate=" + own + "=touch " + own + ".here; until [ -e " + other + ".here ]; do sleep 0.01; done"
		}
		s := p.run(0, "rm *.here; "+writeOne, meet("lint", "test"), meet("test", "lint"), "--gate-timeout=2m")
		Lacks(t, s.gates("baseline")+s.gates("attempt"), "!")
	})
}

func TestGatesThatDisturbEachOtherTakeTurns(t *testing.T) {
	t.Parallel()
	// The one that comes second fails, and the first waits for that if they run at once.
	const exclusive = `=mkdir port.lock || { touch seen.lock; exit 1; }; for _ in $(seq $(cat wait.lock)); do [ -e seen.lock ] || sleep 0.01; done; rmdir port.lock`
	p := newProject(t, none, Files{".gitignore": "*.lock\n", ".ralph/config.yaml": "clean_run: never\nsetup: test -e wait.lock || echo 6000 > wait.lock"})
	s := p.run(0, "rm seen.lock; echo 10 > wait.lock; "+writeOne, "--gate=lint"+exclusive, "--gate=types"+exclusive)
	Equal(t, "failures at the baseline", strings.Count(s.gates("baseline"), "!"), 1)
	Contains(t, s.text("notice"), "passed alone, so from now on they run one at a time")
	Equal(t, "the attempt", s.gates("attempt"), "lint types")

	for _, config := range []string{"serial: true", "gates: {lint: {serial: true}}"} {
		p := newProject(t, none, Files{".gitignore": "*.lock\n", ".ralph/config.yaml": "clean_run: never\nsetup: echo 10 > wait.lock\n" + config})
		s := p.run(0, writeOne, "--gate=lint:a"+exclusive, "--gate=types"+exclusive)
		Lacks(t, s.gates("baseline")+s.gates("attempt"), "!")
	}
}

func TestFixAttemptRunsTheFailedGatesFirst(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	s := p.run(0, `echo $RALPH_ATTEMPT > broken; [ $RALPH_ATTEMPT != 3 ] || mv broken mended`,
		"--serial", "--gate=lint=true", "--gate=types=! test -e broken", "--gate=test=true")
	Equal(t, "gates", s.gates("attempt"), "lint types! test types! types lint test")
}

func TestFlakyTestCostsNoAttempt(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	p.env = []string{"ONCE=" + p.home + "/once"}
	stdout, _ := p.exec(0, "run", "--engine=none", "--agent-cmd", `touch "$ONCE"; `+writeOne,
		"--gate", `test=echo 1..1; if rm "$ONCE" 2>/dev/null; then echo not ok 1 - the clock; false; else echo ok 1 - the clock; fi`)
	Contains(t, stdout, "Flaky     the clock failed, and then passed")
	Contains(t, p.read(".ralph/progress.txt"), "Attempts: 1")
}

func TestOptionalGateHoldsNothingBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/config.yaml": "gates: {lint: {run: 'false', optional: true}, test: 'true'}"})
	accepted := p.run(0, writeOne).one("iteration.accepted")
	Equal(t, "passed and failed", strings.Join(append(accepted.Gates, accepted.Tolerated...), " "), "test lint")
	Contains(t, p.sh("git log -1 --format=%b"), "Gates passed: test.", "optional or red before: lint")
}

func TestVerificationBlock(t *testing.T) {
	t.Parallel()
	const block = "verification:\n  max_iterations: 1\n  commands:\n    test: '! test -e broken'\n"
	p := newProject(t, none, Files{".claude/settings.yaml": block})
	Equal(t, "attempts", len(p.run(3, "date +%N > broken", "--once").all("attempt.started")), 2)
	const weaken = "echo '  required_for_completion: false' >> .claude/settings.yaml"
	Contains(t, p.run(3, weaken, "--once").one("iteration.rejected").Cause, "undone: .claude/settings.yaml")
	Contains(t, p.run(3, weaken, "--once", "--allow-path=.claude").failure("tamper").Cause, "settings.yaml")

	p = newProject(t, none, Files{".claude/settings.yaml": block + "  required_for_completion: false\n"})
	Equal(t, "tolerated", strings.Join(p.run(0, "touch broken").one("iteration.accepted").Tolerated, ""), "test")
}

func TestGateThatCannotRunHasFailed(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{})
	for gate, want := range map[string]string{
		"no-such-linter .":   "no-such-linter was not found | image.packages",
		"sh scripts/gone.sh": "scripts/gone.sh was not found | image.packages",
		"sleep 1000":         "timed out after 5s | --gate-timeout",
		// The shell outlives the process that is killed, and hides its status.
		"tail /dev/zero; true": "killed for lack of memory | --memory",
	} {
		s := p.run(3, "echo ran", "--gate=lint="+gate, "--gate-timeout=5s", "--memory=256m")
		cause, fix, _ := strings.Cut(want, " | ")
		Contains(t, s.one("run.finished").Message, "gate lint failed", cause)
		Contains(t, s.one("run.finished").Fix, fix)
		Equal(t, "agent's output", s.text("agent.output"), "")
	}
}

func TestFormattingTouchesOnlyChangedFiles(t *testing.T) {
	const upper = `for file; do tr a-z A-Z < "$file" > "$TMPDIR/up" && cat "$TMPDIR/up" > "$file"; done`
	for name, config := range map[string]string{
		"given the files":   `{run: '! grep -l "[a-z]" {files}', fix: 'sh upper.sh {files}'}`,
		"of the whole tree": `{run: '! grep -l "[a-z]" ./*.txt', fix: 'sh upper.sh ./*.txt'}`,
		"with no check":     `{fix: 'sh upper.sh ./*.txt'}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const agent = `echo new > './-a b.txt'; rm gone.txt`
			p := newProject(t, none, Files{"upper.sh": upper, "old.txt": "old\n", "gone.txt": "", ".ralph/config.yaml": noFixes + "gates: {format: " + config + "}"})
			p.env = []string{"AUTOFIX_PRETTIER=false"}
			Equal(t, "without fixing", p.run(3, agent, "--once").gates("attempt"), "format!")

			p.env = nil
			p.run(0, agent, "--gate=test=! grep -s new ./*.txt")
			Equal(t, "commit", p.sh("git show 'HEAD:-a b.txt' HEAD:old.txt"), "NEW\nold")
			p.assertClean()
		})
	}
}

func TestProjectWithoutGatesPicksThemUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(3), ".ralph/config.yaml": noFixes})
	stdout, stderr := p.exec(3, "run", "--engine=none", "--agent-cmd", writeOne+`; case $RALPH_FEATURE_ID in
		002) printf 'test:\n\t! test -e broken\n' > Makefile ;;
		003) touch broken ;;
		esac`)
	Contains(t, stderr, "[WARN] NO GATES", "Gates: test (make test)")
	Contains(t, stdout, "Write file 1 (unchecked: no gate ran)", "Write file 2\n", "Unchecked 1 feature", "003: rolled back 3 times")
}

func TestSkippedGatesAreToldEverywhere(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
	p.env = []string{"VERIFY_BEFORE_COMPLETE=false"}
	stdout, stderr := p.exec(0, "run", "--once", "--engine=none", "--agent-cmd", writeOne, "--gate=test=false")
	status, _ := p.exec(0, "status")
	for _, output := range []string{stdout, stderr, status} {
		Contains(t, output, "VERIFY_BEFORE_COMPLETE is false")
	}
	Contains(t, p.read(".ralph/progress.txt")+p.sh("git log -1"), "this work is unchecked", "Unchecked: no gate ran")
	Contains(t, p.run(0, writeOne, "--gate=test=false").log.String(), `"gates_skipped":true`, `"unchecked":true`)
}

func TestFeedbackIsShortAndLogsAreWhole(t *testing.T) {
	t.Parallel()
	const tests = `const test = require('node:test'), assert = require('node:assert'), broken = require('node:fs').existsSync('broken')
for (let n = 1; n <= 138; n++) test('case ' + n, () => assert.ok(!broken, 'wrong in case ' + n + '\n' + 'padding\n'.repeat(1500)))`
	p := newFixture(t, "node", Files{"test/sum.test.js": tests, "test/product.test.js": "", ".ralph/config.yaml": "gates: {test: node --test test/sum.test.js, lint: off}"})
	stdout, stderr := p.exec(0, "gates", "--agent=custom")
	Contains(t, stdout, "138 passed")
	if lines := strings.Count(stdout+stderr, "\n"); lines >= 10 {
		t.Errorf("%d lines:\n%s%s", lines, stderr, stdout)
	}

	s := p.run(0, `if [ $RALPH_ATTEMPT = 1 ]; then touch broken; else mv broken mended; sed -n '/^# Fix this/,/^# How/p'; fi`)
	section, failure := s.text("agent.output"), s.failure("test")
	Contains(t, section, "138 failed", "wrong in case 1\n", "wrong in case 2\n")
	log, err := os.ReadFile(failure.Log)
	Must(t, err)
	Contains(t, string(log[len(log)-100_000:]), "wrong in case 138")
	if len(section) >= 8000 || len(log) < 2<<20 {
		t.Errorf("%d bytes in the prompt, of %d", len(section), len(log))
	}
}

func TestOutputModes(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	const tap = `--gate=test=printf 'chatter\n1..2\nok 1 - first\nnot ok 2 - second\n# wanted 4\n'; false`
	for mode, want := range map[string]struct{ has, lacks string }{
		"failures": {"wanted 4", "chatter"}, "summary": {"1 failed, 1 passed", "wanted 4"}, "full": {"chatter", "left out"},
	} {
		p.env = []string{"TEST_OUTPUT_MODE=" + mode}
		_, stderr := p.exec(3, "gates", "--engine=none", tap)
		_, stderr, _ = strings.Cut(stderr, "Gate test failed")
		Contains(t, stderr, want.has)
		Lacks(t, stderr, want.lacks)
	}

	p.env = nil
	_, stderr := p.exec(3, "gates", "--engine=none", "--gate=lint=seq 100000; false")
	Contains(t, stderr, "lint | 1\n", "bytes left out", "lint | 100000\n")

	Files{".gitignore": "*.xml\n", "old.xml": `<testsuite><testcase name="stale"><failure/></testcase></testsuite>`, ".ralph/config.yaml": `gates:
  test:
    run: echo '<testsuite><testcase name="a"/><testcase name="fresh"><failure message="no"/></testcase></testsuite>' > new.xml; false
    junit: "*.xml"`}.Write(t, p.dir)
	p.sh("touch -t 202001010000 old.xml")
	stdout, _ := p.exec(3, "gates", "--engine=none")
	Contains(t, stdout, "1 failed, 1 passed", "fresh")
}

func TestGatesCommand(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{"value": "good\n"})
		p.sh("rm -r .ralph; echo bad > value; git add value; echo mine > untracked")
		before := p.sh("git status --porcelain; ls -A; git branch")
		gates := func(exit int, args ...string) string {
			stdout, _ := p.exec(exit, append([]string{"gates", "--engine", engine, "--agent=custom",
				"--gate=lint=test -e untracked", "--gate=types=true", "--gate=test=grep good value"}, args...)...)
			return stdout
		}
		status, _ := p.exec(0, "status")
		Contains(t, status, "no result yet")

		Contains(t, gates(3), "✓ lint", "✓ types", "✗ test")
		Lacks(t, gates(3, "--quick"), "types")
		Lacks(t, gates(3, "--test-only"), "lint", "types")
		Equal(t, "the project", p.sh("git status --porcelain; ls -A; git branch"), before)
		status, _ = p.exec(0, "status")
		Contains(t, status, "failed on the working tree", "✗ test")

		Contains(t, gates(3, "--fix", "--agent-cmd", "echo >> tries"), "✓ lint", "✗ test")
		Equal(t, "attempts", p.sh("wc -l < tries; rm tries"), "3")
		Contains(t, gates(0, "--fix", "--agent-cmd", "grep -q 'Gate test (.grep good value' && echo good again > value"), "✓ test")
		Equal(t, "the fix, uncommitted", p.sh("git log --format=%s; git show :value; cat value untracked"), "start\nbad\ngood again\nmine")
		Equal(t, "what was there before", p.sh("git show "+strings.Join(p.saved("before-fix"), " ")+":value"), "bad")

		var last struct{ Gates struct{ Passed bool } }
		status, _ = p.exec(0, "status", "--json")
		Must(t, json.Unmarshal([]byte(status), &last))
		Equal(t, "last result", last.Gates.Passed, true)

		_, stderr := p.exec(3, "gates", "--engine", engine, "--agent=custom")
		Contains(t, stderr, "no gate ran")
	})
}

func TestGatesCommandLeavesTheTreeAsItWas(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitignore": "*.here\n", ".ralph/init.sh": "echo by init > draft"})
		p.sh("echo mine > README; echo mine > draft; git init -q nested; echo mine > nested/file")
		const state = "cat README draft nested/file; ls -A . nested"
		before, args := p.sh(state), []string{"gates", "--engine", engine, "--agent=custom"}

		cmd := p.command(append(args, "--gate=test=echo generated > README; touch gate.here; sleep 1000")...)
		Must(t, cmd.Start())
		eventually(t, "the gate runs", func() bool { return p.boxHas("gate.here") })
		Must(t, cmd.Process.Signal(syscall.SIGINT))
		_ = cmd.Wait()
		Equal(t, "after Ctrl-C", p.sh(state), before)

		p.exec(0, append(args, "--gate=test=rm README")...)
		Equal(t, "after a pass", p.sh(state), before)
		Equal(t, "work still set aside", len(p.saved("set-aside")), 0)
	})
}

func TestStopWhileOtherFilesStandInTheWorksPlace(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for sig, exit := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGKILL: -1} {
			p := newProject(t, engine, Files{".gitignore": "*.here\n", "check.sh": "test ! -e work || { touch pinned.here; sleep 1000; }\n"})
			s := p.start("echo mine > work; sed -i s/work/other/ check.sh", "--gate=test=sh check.sh")
			eventually(t, "the pinned script runs", func() bool { return p.boxHas("pinned.here") })
			s.signal(sig).wait(exit)
			why := "unfinished"
			if sig == syscall.SIGKILL {
				why = "set-aside"
				p.run(0, writeOne)
			}
			Equal(t, "saved", p.changesIn(why), "M check.sh A work")
			p.assertClean()
		}
	})
}
