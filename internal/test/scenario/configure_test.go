package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// needsGreeting is a project that nothing detects, and whose test needs a variable.
var needsGreeting = Files{
	"greet.lua":    "return 1\n",
	"tests/run.sh": `echo 1..1; [ "$GREETING" = hello ] && echo ok 1 greets || { echo not ok 1 greets; exit 1; }`,
}

const goodProposal = "env: {GREETING: hello}\ngates: {test: sh tests/run.sh}"

// proposes returns an agent that makes each proposal in turn, and prints its prompt.
func proposes(proposals ...string) string {
	var script strings.Builder
	script.WriteString("cat; echo changed >> greet.lua; case $RALPH_ROLE$RALPH_ATTEMPT in\n")
	for i, proposal := range proposals {
		fmt.Fprintf(&script, "doctor%d) cat > .ralph/config.draft.yaml <<'END'\n%s\nEND\n;;\n", i+1, proposal)
	}
	return "--agent-cmd=" + script.String() + "esac"
}

func TestDoctorFixWritesOnlyWhatItHasProven(t *testing.T) {
	t.Parallel()
	p := NewProject(t, needsGreeting)
	const mine = "# my notes\nmax_iterations:   7\n"
	p.WriteFile(".ralph/config.yaml", mine)
	Contains(t, p.ExecInBox(3, "gates"), "doctor --fix")

	stdout, stderr := p.Exec(0, "doctor", "--fix", "--engine=none", proposes(
		"gates: {test: sh tests/run.sh}",
		"gates: {test: 'true'}",
		"gates: {test: 'echo GREETING=hello | cat - tests/run.sh > new; mv new tests/run.sh; sh tests/run.sh'}",
		goodProposal,
	))
	Contains(t, stderr, "no gate ran", "greets", "no test gate was seen to run a test", "a gate changed tests/run.sh")
	Contains(t, stdout, "Added to .ralph/config.yaml", "GREETING: hello", "1 passed")
	Equal(t, "the config", p.Read(".ralph/config.yaml"),
		mine+"\nenv:\n  GREETING: hello\n\ngates:\n  test: sh tests/run.sh\n")
	Equal(t, "the other files", p.Sh("git status --short -- . ':!.ralph'; ls .ralph"), "config.yaml\nprd.json")

	again, _ := p.Exec(0, "doctor", "--fix", "--json", "--engine=none", "--agent-cmd=exit 1")
	Equal(t, "a second time", gjson.Get(again, "[changed,gates.0.passed]").Raw, "[false,true]")
}

func TestDoctorFixGivesUpAndWritesNothing(t *testing.T) {
	t.Parallel()
	p := NewProject(t, needsGreeting)
	_, stderr := p.Exec(3, "doctor", "--fix", "--engine=none",
		proposes("mounts: ['/etc:/host']", "gates: [", "gates: {test: off}", "gates: {test: sh tests/run.sh || true}"))
	Contains(t, stderr, "mounts is for the user", "off or optional", "no usable settings", "its report has 1 failed")
	Equal(t, "files", p.Sh("ls .ralph"), "prd.json")
}

func TestDoctorFixAsksBeforeItStartsAService(t *testing.T) {
	t.Parallel()
	p := NewProject(t, needsGreeting)
	agent := proposes(goodProposal + "\nservices: {db: postgres}")
	_, stderr := p.Exec(2, "doctor", "--fix", "--engine=none", agent)
	Contains(t, stderr, "needs your trust", "db: postgres", "--trust")
	Equal(t, "files", p.Sh("ls .ralph"), "prd.json")

	p.Exec(0, "doctor", "--fix", "--engine=none", "--trust", agent)
	p.ExecInBox(0, "gates")
}

func TestAWorkflowGivesTheTestCommandAndItsVariables(t *testing.T) {
	t.Parallel()
	p := NewProject(t, needsGreeting)
	p.Sh("mkdir -p .github/workflows")
	p.WriteFile(".github/workflows/ci.yml", `on: push
jobs:
  test:
    env: {GREETING: hello, ANTHROPIC_API_KEY: sk-ant-made-up-0123456789abcdef}
    steps: [{run: sh tests/run.sh}]`)
	p.Sh("git add -A; git commit -qm workflow")
	Contains(t, p.ExecInBox(0, "gates"), "From .github/workflows/ci.yml: the variables GREETING\n")
	Contains(t, p.Doctor(0, "--agent-cmd=true"), "test: sh tests/run.sh  (.github/workflows/ci.yml)")

	p.ExecInBox(3, "gates", "--env=GREETING=mine")
	p.Env = []string{"RALPH_USE_WORKFLOW=false"}
	p.ExecInBox(3, "gates")
}

func TestDoctorNamesALanguageThatNoTestGateCovers(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		"package.json": `{"scripts": {"test": "x"}}`, "a.js": "", "composer.json": "{}", "index.php": "",
	})
	Contains(t, p.Doctor(0, "--agent-cmd=true"), "gates warning", "(package.json)", "no test gate covers PHP")
}

func TestATestThatNeedsAnEngineIsPointedAtServices(t *testing.T) {
	t.Parallel()
	const fails = "--gate=test=echo 'Could not find a valid Docker environment'; false"
	Contains(t, NewProject(t, nil).ExecInBox(3, "gates", fails), "needs a container engine", "under services:")
}

func TestFilesThatTheProjectNeverFormatsStayAsTheAgentLeftThem(t *testing.T) {
	t.Parallel()
	for name, gate := range map[string]string{
		"given the files": `{run: "! grep -l '  ' {files}", fix: "sed -i 's/  */ /g' {files}"}`,
		"on every file":   `{run: "! grep -l '  ' *.*", fix: "sed -i 's/  */ /g' *.*"}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{
				".ralph/config.yaml": "gates:\n  test: 'true'\n  format: " + gate,
				"kept.txt":           "a b\n",
				"never.txt":          "a  b\n",
			})
			p.Run(0, "for file in kept.txt never.txt new.txt pnpm-lock.yaml; do echo 'c  d' >> $file; done")
			Equal(t, "the files", p.Sh("cat kept.txt never.txt new.txt pnpm-lock.yaml"),
				"a b\nc d\na  b\nc  d\nc d\nc  d")
			p.Sh("echo 'e  f' >> never.txt")
			p.ExecInBox(0, "gates")
			p.Sh("echo 'e  f' >> kept.txt")
			p.ExecInBox(3, "gates")
		})
	}
}

func TestDoctorFixKeepsTheUsersGatesAndNamesOthersThatItDrops(t *testing.T) {
	t.Parallel()
	p := NewProject(t, needsGreeting)
	p.Sh(`printf 'lint:\n\tfalse\n' > Makefile; echo 'gates: {audit: test -n "$GREETING"}' > .ralph/config.yaml`)
	const gates = "env: {GREETING: hello}\ngates: {test: sh tests/run.sh, lint: off"
	stdout, stderr := p.Exec(0, "doctor", "--fix", "--json", "--engine=none",
		proposes(gates+", audit: off}", gates+"}"))
	Contains(t, stderr, "the gate audit is the user's own")
	Equal(t, "dropped", gjson.Get(stdout, "dropped_gates").Raw, `["lint"]`)
}
