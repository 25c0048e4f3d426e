package scenario

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestRedBaselineStopsBeforeAnyAgent(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"broken": "old"})
	s := p.Run(3, "echo ran", NoBroken, "--gate=lint=true")
	finished := s.One("run.finished")
	Equal(t, "reason", finished.Reason, "gates_failed")
	Contains(t, finished.Message, "gate test failed")
	Lacks(t, finished.Message, "lint")
	Contains(t, finished.Fix, "--repair", "--baseline allow")
	Equal(t, "iterations", len(s.All("iteration.started")), 0)
	Equal(t, "branches", p.Sh("git branch --format='%(refname:short)'"), "main")
}

func TestRepairComesFirst(t *testing.T) {
	t.Parallel()
	plan := strings.Replace(PlanOf(1), `"001"`, `"repair"`, 1)
	p := NewProject(t, Files{"broken": "leaking", ".ralph/prd.json": plan})
	s := p.Run(3, WriteOne, NoBroken, "--repair")
	Contains(t, s.One("run.finished").Message, "still red")
	Equal(t, "iterations", len(s.All("iteration.started")), 1)
	Equal(t, "plan", p.Read(".ralph/prd.json"), plan)

	p.Run(0, `if [ $RALPH_ITERATION = 1 ]; then grep -q 'it is leaking' && rm broken; else `+WriteOne+`; fi`,
		NoBroken, "--repair")
	Equal(t, "commits", p.Subjects(), "start; fix: Make the failing gates pass; feat: Write file 1")
}

func TestAllowedBaselineTakesNoNewFailure(t *testing.T) {
	t.Parallel()
	const tap = `n=0; for test in tests/*; do n=$((n + 1)); grep -q good $test || { printf 'not '; failed=1; }
		echo "ok $n - $test"; done
		echo 1..$n; exit ${failed:-0}`
	p := NewProject(t, Files{
		"tap.sh":          tap,
		"tests/b":         "bad",
		"tests/c":         "bad",
		"tests/d":         "good",
		".ralph/prd.json": PlanOf(3),
	})
	s := p.Run(0, WriteOne+`; case $RALPH_FEATURE_ID/$RALPH_ATTEMPT in
		001/1) echo good > tests/b; echo bad > tests/d ;;
		001/2) echo good > tests/d; echo good > tests/a ;;
		002/1) echo bad > tests/b ;;
		002/2) echo good > tests/b ;;
		esac`, "--gate=test=sh tap.sh", "--baseline=allow", "--clean-run=always")

	accepted := s.All("iteration.accepted")
	Equal(t, "attempts after one failure took another's place", accepted[0].Attempts, 2)
	Equal(t, "attempts after a mended failure came back", accepted[1].Attempts, 2)
	Equal(t, "attempts with the same failure", accepted[2].Attempts, 1)
	Equal(t, "tolerated", strings.Join(accepted[2].Tolerated, ""), "test")
	Equal(t, "the clean box knows it too", s.Gates("clean"), "test!")
}

func TestKnownFindingFollowsItsFile(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"a.go": "bad\n", "b.go": "", ".ralph/config.yaml": NoFixes})
	p.Env = []string{"TEST_REQUIRED_FOR_FEATURES=false"}
	const lint = `--gate=lint=! grep -n bad *.go | sed 's/:bad/:1: it is bad/' | grep .`
	p.Run(3, "cp a.go c.go", "--once", lint, "--baseline=allow")
	p.Run(0, "mv a.go c.go", lint, "--baseline=allow")
}

func TestAllowedBaselineNeedsFailuresToCompare(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"broken": "old"})
	s := p.Run(0, WriteOne+"; [ $RALPH_ATTEMPT = 1 ] || rm broken", NoBroken, "--baseline=allow")
	Contains(t, s.Text("notice"), "no full list of failures")
	Equal(t, "attempts", s.One("iteration.accepted").Attempts, 2)
}

func TestDeclaredTestFiles(t *testing.T) {
	t.Parallel()
	const declared = `"test_files": ["tests/a.sh"], "acceptance_criteria": {"unit_tests": ["tests/unit"], ` +
		`"e2e_tests": ["e2e/*.sh"], "manual_checks": ["It looks right"]}`
	p := NewProject(t, PlanWith(declared))
	stdout := p.OutputOf("run", "--engine=none",
		"--gate", `test=for file in tests/*.sh tests/unit/*; do echo $file; done`, "--agent-cmd", `
		mkdir -p tests/unit e2e; touch tests/a.sh; echo true > tests/unit/b.sh; echo true > e2e/c.sh
		! grep -q 'tests/a.sh is missing, empty' || echo true > tests/a.sh`)
	Contains(t, p.Read(".ralph/progress.txt"), "Attempts: 2", "Passed gates: test")
	Contains(t, stdout, "001: no gate was seen to run e2e/c.sh\n", "By hand   001: It looks right")

	for _, fields := range []string{`"type": "feature"`, `"type": "spike", "test_files": ["a"]`} {
		p := NewProject(t, PlanWith(fields))
		Equal(t, "warnings", len(p.Run(0, WriteOne, NoBroken).One("iteration.accepted").Warnings), 0)
	}
	p = NewProject(t, PlanWith(declared))
	p.Env = []string{"TEST_REQUIRED_FOR_FEATURES=false"}
	p.Run(0, WriteOne, NoBroken)
}
