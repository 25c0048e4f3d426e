package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newScheduledProject lies in ~/shop, and has in its home folder all that a scheduler,
// which passes on no variable, needs.
func newScheduledProject(t *testing.T) *Project {
	t.Helper()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.WriteHomeFile(".config/ralph-box/config.yaml",
		fmt.Sprintf("agent_cmd: %q\nimage: {ref: %q}\n", WriteOne, image(t)))
	Sh(t, p.Home, fmt.Sprintf(`mkdir -p go/bin; ln -s %q go/bin/ralph-box; ln -s %q shop
		unset DOCKER_HOST DOCKER_CONTEXT; export DOCKER_CONFIG=$PWD/.docker
		docker context create test --docker host=%q 2>&1; docker context use test 2>&1`, Binary, p.Dir,
		engineAddress(t)))
	return p
}

func schedulerShell(p *Project, script string, env ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Dir = p.Home
	cmd.Env = append([]string{"HOME=" + p.Home, "LOGNAME=me", "SHELL=/bin/sh", "PATH=/usr/bin:/bin"}, env...)
	return cmd
}

func readExample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../../examples", name))
	Must(t, err)
	return string(data)
}

func TestCronLineRuns(t *testing.T) {
	t.Parallel()
	p := newScheduledProject(t)
	line := regexp.MustCompile(`(?m)^(?:[\d*]+ ){5}(.*)`).FindStringSubmatch(readExample(t, "cron/crontab"))[1]
	Lacks(t, line, "%") // which cron takes for the end of the command
	mail, errs := p.ExecCommand(0, schedulerShell(p, line))
	Contains(t, mail, "2 of 2")
	Equal(t, "stderr", errs, "")
	Contains(t, Sh(t, p.Home, "cat ralph-box.log"), "[INFO]")
	Equal(t, "files", p.FilesOn(FirstBranch), "f001.txt f002.txt")
}

func TestServerSystemdUnits(t *testing.T) {
	skipUnlessAll(t)
	p := newScheduledProject(t)
	// systemd only warns of a key that it does not know, so any output is a failure.
	const verify = `export HOME=%q XDG_RUNTIME_DIR=%q SYSTEMD_UNIT_PATH=$PWD:
		name=ralph-box@$(systemd-escape --path "$HOME/shop")
		systemd-analyze --user verify "$name.service" "$name.timer" 2>&1`
	Equal(t, "what systemd says", Sh(t, "../../../examples/systemd", fmt.Sprintf(verify, p.Home, t.TempDir())), "")

	unit := strings.NewReplacer("%h", p.Home, "%f", p.Dir).Replace(readExample(t, "systemd/ralph-box@.service"))
	value := func(key string) string {
		return regexp.MustCompile(`(?m)^` + key + `=(.*)`).FindStringSubmatch(unit)[1]
	}
	cmd := schedulerShell(p, "exec "+value("ExecStart"),
		append(strings.Fields(value("Environment")), "RALPH_ARGS=--max-iterations 1")...)
	cmd.Dir = value("WorkingDirectory")
	p.ExecCommand(4, cmd)
	Contains(t, " "+value("SuccessExitStatus")+" ", " 4 ")
	Equal(t, "files", p.FilesOn(FirstBranch), "f001.txt")
	Equal(t, "the checkout", p.Sh("git branch --show-current"), "main")
}
