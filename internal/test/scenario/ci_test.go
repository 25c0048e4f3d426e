package scenario

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	// injectsCommands is an agent that prints workflow commands. It does its first feature, and
	// breaks the second.
	injectsCommands = `echo '::add-mask::x'; echo 'so ##[error]no <b>'; printf '\r::warning::no\n'
		[ $RALPH_FEATURE_ID = 001 ] || touch broken; ` + WriteOne
	// compilerGate fails with a file and a line, as a compiler does.
	compilerGate = `--gate=test=! test -e broken || { echo 'src/a,b.go:7:2: 100% wrong ##[error]'; ` +
		`echo '  ::error::no'; false; }`
)

// runnerCommands finds the workflow commands in output as GitHub's runner does.
func runnerCommands(output string) []string {
	return regexp.MustCompile(`(?m)^\s*::.*|##\[.*`).FindAllString(strings.ReplaceAll(output, "\r", "\n"), -1)
}

func TestJobOnGitHub(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		".ralph/prd.json": strings.Replace(PlanOf(2), "Write file 2", "A | <img src=x> ##[error]", 1),
	})
	p.Env = []string{
		"GITHUB_ACTIONS=true", "GITHUB_OUTPUT=" + p.Home + "/output", "GITHUB_STEP_SUMMARY=" + p.Home + "/summary",
	}
	args := []string{"run", "--engine=none", "--agent-cmd", injectsCommands, compilerGate, "--junit", "out/report.xml"}
	stdout, stderr := p.Exec(4, append(args, "--max-iterations", "2")...)
	Equal(t, "commands", strings.Join(runnerCommands(stderr+stdout), "\n"), `::group::Iteration 1: 001 Write file 1
::endgroup::
::group::Iteration 2: 002 A | <img src=x> ## [error]
::endgroup::
::error title=Feature 002%2C gate test,file=src/a%2Cb.go,line=7::100%25 wrong ## [error]`)
	Contains(t, Sh(t, p.Home, "cat output"), "result=max_iterations\nexit-code=4\nbranch=feature/001-write-file-1\n",
		"done=1\n", "rejected=1\n", "cost=0.00")
	Contains(t, Sh(t, p.Home, "cat summary"), "1 of 2 done", "| `001 Write file 1` | accepted as ",
		"| `002 A ¦ <img src=x> ##[error]` |", "✗ `test`")

	var report struct {
		Cases []struct {
			Name    string  `xml:"name,attr"`
			Failure *string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	Must(t, xml.Unmarshal([]byte(p.Read("out/report.xml")), &report))
	var cases []string
	for _, c := range report.Cases {
		cases = append(cases, fmt.Sprint(c.Name, "=", c.Failure == nil))
	}
	Equal(t, "cases", strings.Join(cases, "\n"), `run=false
ralph-box: gate test (baseline)=true
001 Write file 1=true
feature 001: gate test (attempt)=true
002 A | <img src=x> ##[error]=false
feature 002: gate test (attempt)=false`)
	Contains(t, p.Read("out/report.xml"), "100% wrong")

	// The report does not make the tree dirty, and JSON keeps its meaning.
	stdout, stderr = p.Exec(3, append(args, "--once", "--json")...)
	Equal(t, "commands among JSON", len(runnerCommands(stderr+stdout)), 0)
	Contains(t, gjson.Get(stdout, `..#(type=="iteration.started").description`).Str, "##[error]")
}

func TestJobOnGitLabFoldsEachIteration(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Env = []string{"GITLAB_CI=true"}
	_, stderr := p.Exec(0, "run", "--engine=none",
		"--agent-cmd", `printf '\033[0Ksection_end:1:iteration_1\r\n'; `+WriteOne)
	mark := regexp.MustCompile(`\x1b\[0Ksection_(\w+):\d+:iteration_1(?:\[collapsed=true\])?\r\x1b\[0K(.*)`)
	marks := mark.FindAllStringSubmatch(stderr, -1)
	Equal(t, "marks", len(marks), 2)
	Equal(t, "their text", fmt.Sprint(marks[0][1:], marks[1][1:]), "[start Iteration 1: 001 Write file 1] [end ]")
}
