package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAction(t *testing.T) {
	t.Parallel()
	origin, f := NewForgeProject(t, GitHub, 2)
	withEngine(Docker, origin)
	p := f.Checkout()
	p.Sh("git config http.https://github.com/.extraheader 'AUTHORIZATION: basic the-token-in-the-config'")
	script, err := filepath.Abs("../../../scripts/action")
	Must(t, err)
	p.WriteHomeFile("ralph-box/bin/.keep", "")
	Sh(t, p.Home, "ln -s "+p.Program+" ralph-box/bin/ralph-box")
	step := func(exit int, name string, env ...string) string {
		t.Helper()
		cmd := exec.Command(script, name)
		cmd.Dir = p.Dir
		cmd.Env = slices.Concat(p.Command().Env,
			[]string{"GITHUB_ACTIONS=true", "RUNNER_TEMP=" + p.Home, "GITHUB_OUTPUT=" + p.Home + "/output"}, env)
		stdout, stderr := p.ExecCommand(exit, cmd)
		return stdout + stderr
	}
	t.Cleanup(func() {
		Sh(t, p.Home, "docker volume ls -q --filter label=ralph-box.project=$(cat ralph-box/state/projects/*/id) | "+
			"xargs -r docker volume rm")
	})

	Contains(t, step(2, "run", "INPUT_FAIL_ON=sometimes"), "fail-on")
	step(0, "load")
	log := step(4, "run", "INPUT_FAIL_ON=error", "INPUT_PULL_REQUEST=true", "INPUT_TRUST=false", "INPUT_MAX_TIME=5h",
		"INPUT_ARGUMENTS=--max-iterations=1\n\n--image="+image(t)+
			"\n--agent-cmd=git config -l; env; grep -rs the-token .git /tmp; "+WriteOne)
	Contains(t, log, "RALPH_ROLE=build", "5h")
	Lacks(t, log, "the-token")
	Equal(t, "a draft", f.State().Draft, true)
	Contains(t, Sh(t, p.Home, "cat output"), "pull-request="+RequestURL)
	p.Sh("git update-ref refs/ralph/run/unfinished $(git commit-tree -p HEAD -m saved HEAD^{tree})")
	step(0, "keep")
	Contains(t, p.Sh("git bundle list-heads "+p.Home+"/ralph-box/report/work.bundle"), "refs/ralph/run/unfinished")
	Contains(t, Sh(t, p.Home, "cat ralph-box/report/*l"), "<testsuite", `"type":"iteration.accepted"`)

	f.Label(f.OpenIssue(Maintainer, "Greet", ""), Maintainer, "to do")
	step(0, "run", "INPUT_FAIL_ON=error", "INPUT_PULL_REQUEST=true", "INPUT_TRUST=false", "INPUT_MAX_TIME=5h",
		"INPUT_ISSUES=to do", "INPUT_ARGUMENTS=--image="+image(t)+"\n--agent-cmd="+WriteOne)
	step(0, "keep")
	Contains(t, Sh(t, p.Home, "cat output"), "pull-request="+f.Requests()[1].URL)

	for _, c := range []struct {
		failOn, code string
		exit         int
	}{
		{"error", "3", 0}, {"error", "2", 1}, {"error", "", 1}, {"blocked", "3", 1}, {"blocked", "4", 0},
		{"unfinished", "4", 1}, {"unfinished", "0", 0}, {"never", "1", 0},
	} {
		step(c.exit, "judge", "INPUT_FAIL_ON="+c.failOn, "EXIT_CODE="+c.code, "RESULT=")
	}
	step(1, "judge", "INPUT_FAIL_ON=error", "EXIT_CODE=3", "RESULT=not_delivered")
}
