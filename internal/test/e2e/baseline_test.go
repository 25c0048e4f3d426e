package e2e

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestRedBaselineStopsBeforeAnyAgent(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{"broken": "old"})
		s := p.run(3, "echo ran", noBroken, "--gate=lint=true")
		finished := s.one("run.finished")
		Equal(t, "reason", finished.Reason, "gates_failed")
		Contains(t, finished.Message, "gate test failed")
		Lacks(t, finished.Message, "lint")
		Contains(t, finished.Fix, "--repair", "--baseline allow")
		Equal(t, "iterations", len(s.all("iteration.started")), 0)
		Equal(t, "branches", p.sh("git branch --format='%(refname:short)'"), "main")
	})
}

func TestRepairComesFirst(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		plan := strings.Replace(planOf(1), `"001"`, `"repair"`, 1)
		p := newProject(t, engine, Files{"broken": "leaking", ".ralph/prd.json": plan})
		s := p.run(3, writeOne, noBroken, "--repair")
		Contains(t, s.one("run.finished").Message, "still red")
		Equal(t, "iterations", len(s.all("iteration.started")), 1)
		Equal(t, "plan", p.read(".ralph/prd.json"), plan)

		p.run(0, `if [ $RALPH_ITERATION = 1 ]; then grep -q 'it is leaking' && rm broken; else `+writeOne+`; fi`, noBroken, "--repair")
		Equal(t, "commits", p.subjects(), "start; fix: Make the failing gates pass; feat: Write file 1")
	})
}

func TestAllowedBaselineTakesNoNewFailure(t *testing.T) {
	t.Parallel()
	const tap = `n=0; for test in tests/*; do n=$((n + 1)); grep -q good $test || { printf 'not '; failed=1; }; echo "ok $n - $test"; done
		echo 1..$n; exit ${failed:-0}`
	p := newProject(t, none, Files{"tap.sh": tap, "tests/b": "bad", "tests/c": "bad", "tests/d": "good", ".ralph/prd.json": planOf(3)})
	s := p.run(0, writeOne+`; case $RALPH_FEATURE_ID/$RALPH_ATTEMPT in
		001/1) echo good > tests/b; echo bad > tests/d ;;
		001/2) echo good > tests/d; echo good > tests/a ;;
		002/1) echo bad > tests/b ;;
		002/2) echo good > tests/b ;;
		esac`, "--gate=test=sh tap.sh", "--baseline=allow", "--clean-run=always")

	accepted := s.all("iteration.accepted")
	Equal(t, "attempts after one failure took another's place", accepted[0].Attempts, 2)
	Equal(t, "attempts after a mended failure came back", accepted[1].Attempts, 2)
	Equal(t, "attempts with the same failure", accepted[2].Attempts, 1)
	Equal(t, "tolerated", strings.Join(accepted[2].Tolerated, ""), "test")
	Equal(t, "the clean box knows it too", s.gates("clean"), "test!")
}

func TestKnownFindingFollowsItsFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"a.go": "bad\n", "b.go": "", ".ralph/config.yaml": noFixes})
	const lint = `--gate=lint=! grep -n bad *.go | sed 's/:bad/:1: it is bad/' | grep .`
	p.run(3, "cp a.go c.go", "--once", lint, "--baseline=allow")
	p.run(0, "mv a.go c.go", lint, "--baseline=allow")
}

func TestAllowedBaselineNeedsFailuresToCompare(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"broken": "old"})
	s := p.run(0, writeOne+"; [ $RALPH_ATTEMPT = 1 ] || rm broken", noBroken, "--baseline=allow")
	Contains(t, s.text("notice"), "no full list of failures")
	Equal(t, "attempts", s.one("iteration.accepted").Attempts, 2)
}

func TestDeclaredTestFiles(t *testing.T) {
	t.Parallel()
	const declared = `"test_files": ["tests/a.sh"], "acceptance_criteria": {"unit_tests": ["tests/unit"], "e2e_tests": ["e2e/*.sh"], "manual_checks": ["It looks right"]}`
	p := newProject(t, none, planWith(declared))
	stdout, _ := p.exec(0, "run", "--engine=none", "--gate", `test=for file in tests/*.sh tests/unit/*; do echo $file; done`, "--agent-cmd", `
		mkdir -p tests/unit e2e; touch tests/a.sh; echo true > tests/unit/b.sh; echo true > e2e/c.sh
		! grep -q 'tests/a.sh is missing, empty' || echo true > tests/a.sh`)
	Contains(t, p.read(".ralph/progress.txt"), "Attempts: 2", "Passed gates: test, test-coverage")
	Contains(t, stdout, "001: no gate was seen to run e2e/c.sh\n", "By hand   001: It looks right")

	for fields, warning := range map[string]string{`"type": "feature"`: "the plan names no test file for it", `"type": "spike", "test_files": ["a"]`: ""} {
		p := newProject(t, none, planWith(fields))
		Equal(t, "warning", strings.Join(p.run(0, writeOne, noBroken).one("iteration.accepted").Warnings, ""), warning)
	}
	p = newProject(t, none, planWith(declared))
	p.env = []string{"TEST_REQUIRED_FOR_FEATURES=false"}
	p.run(0, writeOne, noBroken)
}

func TestBugIsProvedRedThenGreen(t *testing.T) {
	t.Parallel()
	const mend = `sed -i 's/a + b/(a or 0) + b/' calc.py; `
	addTest := func(check string) string {
		return `printf '\n\ndef test_none():\n    assert ` + check + `\n' >> tests/test_sum.py`
	}
	for name, c := range map[string]struct{ agent, plan, refusal string }{
		"with no test":                   {agent: mend, refusal: "needs a new test"},
		"with a test that always passed": {agent: mend + addTest("add(1, 1) == 2"), refusal: "pass on the old code too"},
		"with a test that shows it":      {agent: mend + addTest("add(None, 1) == 1")},
		"where the plan waives that":     {agent: mend, plan: `, "regression_test": false`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newFixture(t, "python", planWith(`"type": "bug"`+c.plan))
			if c.refusal != "" {
				Contains(t, p.run(3, c.agent, "--once").failure("test-coverage").Cause, c.refusal)
				Contains(t, p.changesIn("rejected"), "M calc.py")
				return
			}
			Equal(t, "on the old code", p.run(0, c.agent).gates("old_code"), map[bool]string{true: "test!"}[c.plan == ""])
			Contains(t, p.sh("git show HEAD:calc.py"), "a or 0")
			Equal(t, "saved refs", len(p.saved("")), 0)
			p.assertClean()
		})
	}
}
