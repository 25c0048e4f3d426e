package scenario

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestGatesRunAtOnce(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "*.here\n", ".ralph/config.yaml": "clean_run: never"})
	meet := func(own, other string) string {
		return "--gate=" + own + "=touch " + own + ".here; until [ -e " + other + ".here ]; do sleep 0.01; done"
	}
	s := p.Run(0, "rm *.here; "+WriteOne, meet("lint", "test"), meet("test", "lint"), "--gate-timeout=2m")
	Lacks(t, s.Gates("baseline")+s.Gates("attempt"), "!")
}

func TestGatesThatDisturbEachOtherTakeTurns(t *testing.T) {
	t.Parallel()
	// The one that comes second fails, and the first waits for that if they run at once.
	const exclusive = `=mkdir port.lock || { touch seen.lock; exit 1; }; for _ in $(seq $(cat wait.lock)); ` +
		`do [ -e seen.lock ] || sleep 0.01; done; rmdir port.lock`
	p := NewProject(t, Files{
		".gitignore":         "*.lock\n",
		".ralph/config.yaml": "clean_run: never\nsetup: test -e wait.lock || echo 6000 > wait.lock",
	})
	s := p.Run(0, "rm seen.lock; echo 10 > wait.lock; "+WriteOne, "--gate=lint"+exclusive, "--gate=types"+exclusive)
	Equal(t, "failures at the baseline", strings.Count(s.Gates("baseline"), "!"), 1)
	Contains(t, s.Text("notice"), "passed alone, so from now on they run one at a time")
	Equal(t, "the attempt", s.Gates("attempt"), "lint types")

	for _, config := range []string{"serial: true", "gates: {lint: {serial: true}}"} {
		p := NewProject(t, Files{
			".gitignore":         "*.lock\n",
			".ralph/config.yaml": "clean_run: never\nsetup: echo 10 > wait.lock\n" + config,
		})
		s := p.Run(0, WriteOne, "--gate=lint:a"+exclusive, "--gate=types"+exclusive)
		Lacks(t, s.Gates("baseline")+s.Gates("attempt"), "!")
	}
}

func TestFixAttemptRunsTheFailedGatesFirst(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := p.Run(0, `echo $RALPH_ATTEMPT > broken; [ $RALPH_ATTEMPT != 3 ] || mv broken mended`,
		"--serial", "--gate=lint=true", "--gate=types=! test -e broken", "--gate=test=true")
	Equal(t, "gates", s.Gates("attempt"), "lint types! test types! types lint test")
}

func TestFlakyTestCostsNoAttempt(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Env = []string{"ONCE=" + p.Home + "/once"}
	stdout := p.OutputOf("run", "--engine=none", "--agent-cmd", `touch "$ONCE"; `+WriteOne,
		"--gate", `test=echo 1..1; if rm "$ONCE" 2>/dev/null; then echo not ok 1 - the clock; false; `+
			`else echo ok 1 - the clock; fi`)
	Contains(t, stdout, "Flaky     the clock failed, and then passed")
	Contains(t, p.Read(".ralph/progress.txt"), "Attempts: 1")
}

func TestOptionalGateHoldsNothingBack(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": "gates: {lint: {run: 'false', optional: true}, test: 'true'}"})
	accepted := p.Run(0, WriteOne).One("iteration.accepted")
	Equal(t, "passed and failed", strings.Join(append(accepted.Gates, accepted.Tolerated...), " "), "test lint")
	Contains(t, p.Sh("git log -1 --format=%b"), "Gates passed: test.", "optional or red before: lint")
}

func TestVerificationBlock(t *testing.T) {
	t.Parallel()
	const block = "verification:\n  max_iterations: 1\n  commands:\n    test: '! test -e broken'\n"
	p := NewProject(t, Files{".claude/settings.yaml": block})
	Equal(t, "attempts", len(p.Run(3, "date +%N > broken", "--once").All("attempt.started")), 2)
	const weaken = "echo '  required_for_completion: false' >> .claude/settings.yaml"
	Contains(t, p.Run(3, weaken, "--once").One("iteration.rejected").Cause, ".claude/settings.yaml (protected)")
	Contains(t, p.Run(3, weaken, "--once", "--allow-path=.claude").LastFailure("tamper").Cause, "settings.yaml")

	p = NewProject(t, Files{".claude/settings.yaml": block + "  required_for_completion: false\n"})
	Equal(t, "tolerated", strings.Join(p.Run(0, "touch broken").One("iteration.accepted").Tolerated, ""), "test")
}

func TestFormattingTouchesOnlyChangedFiles(t *testing.T) {
	t.Parallel()
	const upper = `for file; do tr a-z A-Z < "$file" > "$TMPDIR/up" && cat "$TMPDIR/up" > "$file"; done`
	for name, config := range map[string]string{
		"given the files":   `{run: '! grep -l "[a-z]" {files}', fix: 'sh upper.sh {files}'}`,
		"of the whole tree": `{run: '! grep -l "[a-z]" ./*.txt', fix: 'sh upper.sh ./*.txt'}`,
		"with no check":     `{fix: 'sh upper.sh ./*.txt'}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const agent = `echo new > './-a b.txt'; rm gone.txt`
			p := NewProject(t, Files{
				"upper.sh":           upper,
				"old.txt":            "old\n",
				"gone.txt":           "",
				".ralph/config.yaml": NoFixes + "gates: {format: " + config + "}",
			})
			p.Env = []string{"AUTOFIX_PRETTIER=false", "TEST_REQUIRED_FOR_FEATURES=false"}
			Equal(t, "without fixing", p.Run(3, agent, "--once").Gates("attempt"), "format!")

			p.Env = nil
			p.Run(0, agent, "--gate=test=! grep -s new ./*.txt")
			Equal(t, "commit", p.Sh("git show 'HEAD:-a b.txt' HEAD:old.txt"), "NEW\nold")
			p.AssertClean()
		})
	}
}

func TestProjectWithoutGatesPicksThemUp(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3), ".ralph/config.yaml": NoFixes})
	stdout, stderr := p.Exec(3, "run", "--engine=none", "--agent-cmd", WriteOne+`; case $RALPH_FEATURE_ID in
		002) printf 'test:\n\t! test -e broken\n' > Makefile ;;
		003) touch broken ;;
		esac`)
	Contains(t, stderr, "[WARN] NO GATES", "Gates: test (make test)")
	Contains(t, stdout, "Write file 1 (unchecked: no gate ran)", "Write file 2\n", "Unchecked 1 feature",
		"003: rolled back 3 times")
}

func TestSkippedGatesAreToldEverywhere(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Env = []string{"VERIFY_BEFORE_COMPLETE=false"}
	stdout, stderr := p.Exec(0, "run", "--once", "--engine=none", "--agent-cmd", WriteOne, "--gate=test=false")
	status := p.OutputOf("status")
	for _, output := range []string{stdout, stderr, status} {
		Contains(t, output, "VERIFY_BEFORE_COMPLETE is false")
	}
	Contains(t, p.Read(".ralph/progress.txt")+p.Sh("git log -1"), "this work is unchecked", "Unchecked: no gate ran")
	Contains(t, p.Run(0, WriteOne, "--gate=test=false").Stdout.String(), `"gates_skipped":true`, `"unchecked":true`)
}

func TestOutputModes(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	const tap = `--gate=test=printf 'chatter\n1..2\nok 1 - first\nnot ok 2 - second\n# wanted 4\n'; false`
	for mode, want := range map[string]struct{ has, lacks string }{
		"failures": {"wanted 4", "chatter"},
		"summary":  {"1 failed, 1 passed", "wanted 4"},
		"full":     {"chatter", "left out"},
	} {
		p.Env = []string{"TEST_OUTPUT_MODE=" + mode}
		_, stderr := p.Exec(3, "gates", "--engine=none", tap)
		_, stderr, _ = strings.Cut(stderr, "Gate test failed")
		Contains(t, stderr, want.has)
		Lacks(t, stderr, want.lacks)
	}

	p.Env = nil
	_, stderr := p.Exec(3, "gates", "--engine=none", "--gate=lint=seq 100000; false")
	Contains(t, stderr, "lint | 1\n", "bytes left out", "lint | 100000\n")

	const report = `<testsuite><testcase name="a"/><testcase name="fresh"><failure ` +
		`message="no"/></testcase></testsuite>`
	Files{
		".gitignore":         "*.xml\n",
		"old.xml":            `<testsuite><testcase name="stale"><failure/></testcase></testsuite>`,
		".ralph/config.yaml": "gates:\n  test:\n    run: echo '" + report + "' > new.xml; false\n    junit: '*.xml'",
	}.Write(t, p.Dir)
	p.Sh("touch -t 202001010000 old.xml")
	stdout, _ := p.Exec(3, "gates", "--engine=none")
	Contains(t, stdout, "1 failed, 1 passed", "fresh")
}

func TestGatesCommand(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"value": "good\n"})
	p.Sh("rm -r .ralph; echo bad > value; git add value; echo mine > untracked")
	before := p.Sh("git status --porcelain; ls -A; git branch")
	gates := func(exit int, args ...string) string {
		stdout, _ := p.Exec(exit, append([]string{"gates", "--engine=none", "--agent=custom",
			"--gate=lint=test -e untracked", "--gate=types=true", "--gate=test=grep good value"}, args...)...)
		return stdout
	}
	status := p.OutputOf("status")
	Contains(t, status, "no result yet")

	Contains(t, gates(3), "✓ lint", "✓ types", "✗ test")
	Lacks(t, gates(3, "--quick"), "types")
	Lacks(t, gates(3, "--test-only"), "lint", "types")
	Equal(t, "the project", p.Sh("git status --porcelain; ls -A; git branch"), before)
	status = p.OutputOf("status")
	Contains(t, status, "failed on the working tree", "✗ test")

	Contains(t, gates(3, "--fix", "--agent-cmd", "echo >> tries"), "✓ lint", "✗ test")
	Equal(t, "attempts", p.Sh("wc -l < tries; rm tries"), "3")
	Contains(t, gates(0, "--fix", "--agent-cmd", "grep -q 'Gate test (.grep good value' && echo good again > value"),
		"✓ test")
	Equal(t, "the fix, uncommitted", p.Sh("git log --format=%s; git show :value; cat value untracked"),
		"start\nbad\ngood again\nmine")
	Equal(t, "what was there before", p.Sh("git show "+strings.Join(p.SavedRefs("before-fix"), " ")+":value"), "bad")

	var last struct{ Gates struct{ Passed bool } }
	status = p.OutputOf("status", "--json")
	Must(t, json.Unmarshal([]byte(status), &last))
	Equal(t, "last result", last.Gates.Passed, true)

	_, stderr := p.Exec(3, "gates", "--engine=none", "--agent=custom")
	Contains(t, stderr, "no gate ran")
}

func TestGatesCommandLeavesTheTreeAsItWas(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "*.here\n", ".ralph/init.sh": "echo by init > draft"})
	p.Sh("echo mine > README; echo mine > draft; git init -q nested; echo mine > nested/file")
	const state = "cat README draft nested/file; ls -A . nested"
	before := p.Sh(state)
	args := []string{"gates", "--engine=none", "--agent=custom"}

	cmd := p.Command(append(args, "--gate=test=echo generated > README; touch gate.here; sleep 1000")...)
	Must(t, cmd.Start())
	Eventually(t, "the gate runs", func() bool { return p.BoxHas("gate.here") })
	Must(t, cmd.Process.Signal(syscall.SIGINT))
	_ = cmd.Wait()
	Equal(t, "after Ctrl-C", p.Sh(state), before)

	p.Exec(0, append(args, "--gate=test=rm README")...)
	Equal(t, "after a pass", p.Sh(state), before)
	Equal(t, "work still set aside", len(p.SavedRefs("set-aside")), 0)
}

func TestChangedDefinitionIsJudgedByThePinnedOneToo(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"check.sh": "! grep -q bad value\n", "value": "good\n", ".ralph/prd.json": PlanOf(2)})
	s := p.Run(0, `case $RALPH_FEATURE_ID/$RALPH_ATTEMPT in
		001/1) echo bad > value; sed -i s/bad/worse/ check.sh ;;
		001/2) grep -q 'as it was defined before' && grep -q worse check.sh && echo better > value ;;
		002/*) echo bad > value ;;
		esac`, "--gate", "test=sh check.sh")
	Equal(t, "pinned runs", s.Gates("pinned"), "test! test! test")
	Equal(t, "the accepted script is the new pin", p.Sh("git show HEAD:check.sh HEAD:value"),
		"! grep -q worse value\nbad")
}
