package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// followOutput starts a command and reads its output up to a line with "holding".
// rest waits for its end, and returns what it printed after that.
func followOutput(p *Project, args ...string) (cmd *exec.Cmd, rest func(wantExit int) string) {
	p.Helper()
	cmd = p.Command(args...)
	stdout, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	Must(p, err, cmd.Start())
	p.Cleanup(func() { _ = cmd.Process.Kill() })
	out := bufio.NewReader(stdout)
	for {
		line, err := out.ReadString('\n')
		Must(p, err)
		if strings.Contains(line, "holding") {
			break
		}
	}
	return cmd, func(wantExit int) string {
		p.Helper()
		data, _ := io.ReadAll(out)
		_ = cmd.Wait()
		Equal(p, "exit code of "+args[0], cmd.ProcessState.ExitCode(), wantExit)
		return string(data)
	}
}

func TestDetachedRunOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, Files{".ralph/prd.json": PlanOf(3), "other.json": PlanOf(2)})
	detach := []string{
		"run", "--detach", "--engine=none", "--plan=other.json", "--max-iterations=1", "--agent-cmd", HeldAgent,
	}

	// The shell stays, as a login shell does, until the terminal hangs up.
	shell := exec.Command("sh",
		append([]string{"-c", `"$@"; echo "exit $?."; exec cat`, "sh", p.Program}, detach...)...)
	shell.Dir = p.Dir
	shell.Env = p.Command().Env
	terminal, err := pty.Start(shell)
	Must(t, err)
	shown := ""
	for lines := bufio.NewScanner(terminal); !strings.Contains(shown, "exit ") && lines.Scan(); {
		shown += lines.Text() + "\n"
	}
	Contains(t, shown, "in the background", "ralph-box attach", "exit 0.")
	Must(t, terminal.Close())
	_ = shell.Wait()

	attach, rest := followOutput(p, "attach")
	Must(t, attach.Process.Signal(syscall.SIGINT))
	Contains(t, rest(130), "The run goes on")
	Contains(t, p.RefusalOf(detach...), "another run", "ralph-box stop")
	Contains(t, p.RefusalOf("clean"), "holds this project")

	p.WriteFile(".ralph/config.yaml", "{broken")
	Contains(t, p.OutputOf("status"), strings.Fields(shown)[1]+", running since", "0 of 2 done, in other.json",
		"iteration 1 since", "001, Write file 1", "config.yaml")
	_, logs := followOutput(p, "logs", "-f", "--json")
	_, attached := followOutput(p, "attach")
	p.ReleaseAgent()
	Contains(t, logs(0), `"type":"iteration.accepted"`, `"type":"run.finished"`)
	Contains(t, attached(4), "Accepted as", "Finished with exit code 4")
	Contains(t, p.OutputOf("status", "--json"), `"spent_by_feature":{"001":{"tokens":0`)
	Eventually(t, "the log is complete", func() bool {
		return strings.Contains(Sh(t, p.StateDir(), "cat detached.log"), "Finished with exit code 4")
	})
	Equal(t, "logs", Sh(t, p.StateDir(), "ls detached*"), "detached.log")
}

func TestLogsOfPastAndKilledRuns(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, Files{".ralph/prd.json": PlanOf(2)})
	first := p.Run(0, "seq -f 'line %g.' 450; "+WriteOne, "--once")
	id := first.One("run.started").Run
	p.OutputOf("gates", "--engine=none", "--agent=custom", "--gate=test=true")
	Equal(t, "events", p.OutputOf("logs", "--json"), first.Stdout.String())
	tail := p.OutputOf("attach")
	Contains(t, tail, "line 450.", "Finished with exit code 0")
	Lacks(t, tail, "line 1.")

	p.EditLedger(`UPDATE events SET json = json_set(json, '$.time', '2001-02-03T12:00:00Z') WHERE type = 'run.started';
		UPDATE events SET json = json_set(json, '$.type', 'of.the.future') WHERE json ->> 'text' = 'line 2.'`)
	s := p.Start(HeldAgent).Until("holding")
	_, logs := followOutput(p, "logs", "-f")
	s.Signal(syscall.SIGKILL).Wait(-1)
	Contains(t, logs(0), "did not end in order")
	p.Exec(1, "attach")
	Contains(t, p.OutputOf("status")+p.OutputOf("stop"), "did not end in order", "No run")

	past := p.OutputOf("logs", "--run", id)
	Contains(t, past, "[2001-02-0", "line 1.", "line 3.", "line 450.")
	Lacks(t, past, "line 2.", "holding")
	Contains(t, p.RefusalOf("logs", "--run=x"), id)
}

func TestIdleSleepIsHeldOffUntilTheProcessEnds(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, nil)
	name := "systemd-inhibit"
	flag := "--what=idle"
	if runtime.GOOS == "darwin" {
		name = "caffeinate"
		flag = "-i"
	}
	Files{"bin/" + name: `#!/bin/sh
echo "$*" > "$SHARED/held"; shift $(($# - 1)); "$1"; mv "$SHARED/held" "$SHARED/released"`}.Write(t, p.Home)
	p.Env = append(p.Env, "PATH="+p.Home+"/bin:"+os.Getenv("PATH"))
	has := func(name string) func() bool {
		return func() bool {
			data, _ := os.ReadFile(p.Home + "/" + name)
			return strings.Contains(string(data), flag)
		}
	}

	var started struct{ PID int }
	stdout := p.OutputOf("run", "--detach", "--json", "--engine=none", "--agent-cmd", HeldAgent)
	Must(t, json.Unmarshal([]byte(stdout), &started))
	followOutput(p, "logs", "-f")
	Eventually(t, "sleep is held off", has("held"))
	p.Sh("kill -9 " + strconv.Itoa(started.PID))
	Eventually(t, "it is released", has("released"))
}
