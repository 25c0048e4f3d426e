package e2e

import (
	"encoding/xml"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	// rude does its first feature, and breaks the second.
	rude = `echo '::add-mask::x'; echo 'so ##[error]no <b>'; printf '\r::warning::no\n'; [ $RALPH_FEATURE_ID = 001 ] || touch broken; ` + writeOne
	// placed is a gate that fails as a compiler does.
	placed = `--gate=test=! test -e broken || { echo 'src/a,b.go:7:2: 100% wrong ##[error]'; echo '  ::error::no'; false; }`
)

// runnerCommands finds them as GitHub's runner does.
func runnerCommands(output string) []string {
	return regexp.MustCompile(`(?m)^\s*::.*|##\[.*`).FindAllString(strings.ReplaceAll(output, "\r", "\n"), -1)
}

func TestJobOnGitHub(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": strings.Replace(planOf(2), "Write file 2", "A | <img src=x> ##[error]", 1)})
	p.env = []string{"GITHUB_ACTIONS=true", "GITHUB_OUTPUT=" + p.home + "/output", "GITHUB_STEP_SUMMARY=" + p.home + "/summary"}
	args := []string{"run", "--engine", none, "--agent-cmd", rude, placed, "--junit", "out/report.xml"}
	stdout, stderr := p.exec(4, append(args, "--max-iterations", "2")...)
	Equal(t, "commands", strings.Join(runnerCommands(stderr+stdout), "\n"), `::group::Iteration 1: 001 Write file 1
::endgroup::
::group::Iteration 2: 002 A | <img src=x> ## [error]
::endgroup::
::error title=Feature 002%2C gate test,file=src/a%2Cb.go,line=7::100%25 wrong ## [error]`)
	Contains(t, Sh(t, p.home, "cat output"), "result=max_iterations\nexit-code=4\nbranch=feature/001-write-file-1\n", "done=1\n", "rejected=1\n", "cost=0.00")
	Contains(t, Sh(t, p.home, "cat summary"), "1 of 2 done", "| `001 Write file 1` | accepted as ", "| `002 A ¦ <img src=x> ##[error]` |", "✗ `test`")

	var report struct {
		Cases []struct {
			Name    string  `xml:"name,attr"`
			Failure *string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	Must(t, xml.Unmarshal([]byte(p.read("out/report.xml")), &report))
	var cases []string
	for _, c := range report.Cases {
		cases = append(cases, fmt.Sprint(c.Name, "=", c.Failure == nil))
	}
	Equal(t, "cases", strings.Join(cases, "; "), "run=false; ralph-box: gate test (baseline)=true; 001 Write file 1=true; feature 001: gate test (attempt)=true; "+
		"002 A | <img src=x> ##[error]=false; feature 002: gate test (attempt)=false")
	Contains(t, p.read("out/report.xml"), "100% wrong")

	// The report does not make the tree dirty, and JSON keeps its meaning.
	stdout, stderr = p.exec(3, append(args, "--once", "--json")...)
	Equal(t, "commands among JSON", len(runnerCommands(stderr+stdout)), 0)
	Contains(t, gjson.Get(stdout, `..#(type=="iteration.started").description`).Str, "##[error]")
}

func TestJobOnGitLabFoldsEachIteration(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	p.env = []string{"GITLAB_CI=true"}
	_, stderr := p.exec(0, "run", "--engine", none, "--agent-cmd", `printf '\033[0Ksection_end:1:iteration_1\r\n'; `+writeOne)
	marks := regexp.MustCompile(`\x1b\[0Ksection_(\w+):\d+:iteration_1(?:\[collapsed=true\])?\r\x1b\[0K(.*)`).FindAllStringSubmatch(stderr, -1)
	Equal(t, "marks", len(marks), 2)
	Equal(t, "their text", fmt.Sprint(marks[0][1:], marks[1][1:]), "[start Iteration 1: 001 Write file 1] [end ]")
}

func TestAction(t *testing.T) {
	t.Parallel()
	_, f := newTrackedProject(t, docker, gitHub, 2)
	p := f.checkout()
	p.sh("git config http.https://github.com/.extraheader 'AUTHORIZATION: basic the-token-in-the-config'")
	script, err := filepath.Abs("../../../scripts/action")
	Must(t, err)
	Files{"ralph-box/bin/.keep": ""}.Write(t, p.home)
	Sh(t, p.home, "ln -s "+p.program+" ralph-box/bin/ralph-box")
	step := func(exit int, name string, env ...string) string {
		t.Helper()
		cmd := exec.Command(script, name)
		cmd.Dir, cmd.Env = p.dir, slices.Concat(p.command().Env, []string{"GITHUB_ACTIONS=true", "RUNNER_TEMP=" + p.home, "GITHUB_OUTPUT=" + p.home + "/output"}, env)
		stdout, stderr := p.finish(exit, cmd)
		return stdout + stderr
	}
	t.Cleanup(func() {
		Sh(t, p.home, "docker volume ls -q --filter label=ralph-box.project=$(cat ralph-box/state/projects/*/id) | xargs -r docker volume rm")
	})

	Contains(t, step(2, "run", "INPUT_FAIL_ON=sometimes"), "fail-on")
	step(0, "load")
	log := step(4, "run", "INPUT_FAIL_ON=error", "INPUT_PULL_REQUEST=true", "INPUT_TRUST=false", "INPUT_MAX_TIME=5h",
		"INPUT_ARGUMENTS=--max-iterations=1\n\n--image="+image(t)+"\n--agent-cmd=git config -l; env; grep -rs the-token .git /tmp; "+writeOne)
	Contains(t, log, "RALPH_ROLE=build", "5h")
	Lacks(t, log, "the-token")
	Equal(t, "a draft", f.state().draft, true)
	Contains(t, Sh(t, p.home, "cat output"), "pull-request="+requestURL)
	p.sh("git update-ref refs/ralph/run/unfinished $(git commit-tree -p HEAD -m saved HEAD^{tree})")
	step(0, "keep")
	Contains(t, p.sh("git bundle list-heads "+p.home+"/ralph-box/report/work.bundle"), "refs/ralph/run/unfinished")
	Contains(t, Sh(t, p.home, "cat ralph-box/report/*l"), "<testsuite", `"type":"iteration.accepted"`)

	for _, c := range []struct {
		failOn, code string
		exit         int
	}{{"error", "3", 0}, {"error", "2", 1}, {"error", "", 1}, {"blocked", "3", 1}, {"blocked", "4", 0}, {"unfinished", "4", 1}, {"unfinished", "0", 0}, {"never", "1", 0}} {
		step(c.exit, "judge", "INPUT_FAIL_ON="+c.failOn, "EXIT_CODE="+c.code, "RESULT=")
	}
	step(1, "judge", "INPUT_FAIL_ON=error", "EXIT_CODE=3", "RESULT=not_delivered")
}
