package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// heldAgent does its work, and ends once the test has called release.
const heldAgent = `cat > "$SHARED/prompt$RALPH_FEATURE_ID"; ` + writeOne + `; echo holding; until [ -e "$SHARED/go" ]; do sleep 0.05; done`

func newHeldProject(t *testing.T, files Files) *project {
	t.Helper()
	p := newProject(t, none, files)
	p.env = append(p.env, "SHARED="+p.home)
	t.Cleanup(func() { _ = p.command("stop").Run() })
	return p
}

func (p *project) release() { Files{"go": ""}.Write(p, p.home) }

// says returns the output of a command that succeeds.
func (p *project) says(args ...string) string {
	p.Helper()
	stdout, _ := p.exec(0, args...)
	return stdout
}

// refuses returns the error of a command that is used wrongly.
func (p *project) refuses(args ...string) string {
	p.Helper()
	_, stderr := p.exec(2, args...)
	return stderr
}

// stateDir returns the project's folder in the state folder.
func (p *project) stateDir() string {
	return Sh(p, p.home, "echo $PWD/.local/state/ralph-box/projects/"+filepath.Base(p.dir)+"-*")
}

// follow starts a command and reads its output up to a line with "holding".
// rest waits for its end, and returns what it printed after that.
func (p *project) follow(args ...string) (cmd *exec.Cmd, rest func(wantExit int) string) {
	p.Helper()
	cmd = p.command(args...)
	stdout, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	Must(p, err, cmd.Start())
	p.Cleanup(func() { _ = cmd.Process.Kill() })
	out := bufio.NewReader(stdout)
	for line := ""; !strings.Contains(line, "holding"); {
		line, err = out.ReadString('\n')
		Must(p, err)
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
	p := newHeldProject(t, Files{".ralph/prd.json": planOf(3), "other.json": planOf(2)})
	detach := []string{"run", "--detach", "--engine=none", "--plan=other.json", "--max-iterations=1", "--agent-cmd", heldAgent}

	// The shell stays, as a login shell does, until the terminal hangs up.
	shell := exec.Command("sh", append([]string{"-c", `"$@"; echo "exit $?."; exec cat`, "sh", p.program}, detach...)...)
	shell.Dir, shell.Env = p.dir, p.command().Env
	terminal, err := pty.Start(shell)
	Must(t, err)
	shown := ""
	for lines := bufio.NewScanner(terminal); !strings.Contains(shown, "exit ") && lines.Scan(); {
		shown += lines.Text() + "\n"
	}
	Contains(t, shown, "in the background", "ralph-box attach", "exit 0.")
	Must(t, terminal.Close())
	_ = shell.Wait()

	attach, rest := p.follow("attach")
	Must(t, attach.Process.Signal(syscall.SIGINT))
	Contains(t, rest(130), "The run goes on")
	Contains(t, p.refuses(detach...), "another run", "ralph-box stop")
	Contains(t, p.refuses("clean"), "holds this project")

	Files{".ralph/config.yaml": "{broken"}.Write(t, p.dir)
	Contains(t, p.says("status"), strings.Fields(shown)[1]+", running since", "0 of 2 done, in other.json", "iteration 1 since", "001, Write file 1", "config.yaml")
	_, logs := p.follow("logs", "-f", "--json")
	_, attached := p.follow("attach")
	p.release()
	Contains(t, logs(0), `"type":"iteration.accepted"`, `"type":"run.finished"`)
	Contains(t, attached(4), "Accepted as", "Finished with exit code 4")
	Contains(t, p.says("status", "--json"), `"spent_by_feature":{"001":{"tokens":0`)
	eventually(t, "the log is complete", func() bool {
		return strings.Contains(Sh(t, p.stateDir(), "cat detached.log"), "Finished with exit code 4")
	})
	Equal(t, "logs", Sh(t, p.stateDir(), "ls detached*"), "detached.log")
}

func TestDetachShowsWhyARunCannotStart(t *testing.T) {
	t.Parallel()
	p := newHeldProject(t, Files{})
	detach := func(args ...string) string {
		return p.refuses(append([]string{"run", "--detach", "--engine=none"}, args...)...)
	}
	Contains(t, detach(), "needs a key")
	Contains(t, detach("--dry-run"), "nothing to --detach")
	Contains(t, detach("--agent=manual"), "needs the terminal")
	Contains(t, detach("--plan=nowhere.json"), "there is no plan")
	p.sh("echo mine >> README")
	Contains(t, detach("--agent-cmd=true"), "uncommitted changes", "Fix: ")
	Files{".ralph/config.yaml": "notify_cmd: 'true'"}.Write(t, p.dir)
	Contains(t, detach("--agent-cmd=true"), "is not trusted")
	Contains(t, detach("--agent-cmd=true", "--trust"), "notify_cmd", "uncommitted changes")
	Contains(t, p.refuses("logs"), "has had no run")
}

func TestStopAndTell(t *testing.T) {
	t.Parallel()
	p := newHeldProject(t, Files{".ralph/prd.json": planOf(3)})
	Contains(t, p.says("stop"), "No run")
	Contains(t, p.says("tell", "use", "tabs"), "next run (1 waiting)")
	Contains(t, p.refuses("tell", strings.Repeat("x", 4097))+p.refuses("tell", " "), "longer than 4 KB", "is empty")

	s := p.start(heldAgent).until("holding")
	Contains(t, Sh(t, p.home, "cat prompt001"), "use tabs")
	tell := p.command("tell", "-")
	tell.Stdin = strings.NewReader("from a pipe\n")
	p.finish(0, tell)
	Contains(t, p.says("stop", "--after-iteration"), "when its iteration ends")
	Contains(t, p.says("status"), "from a pipe", "when this iteration ends")
	p.release()
	Equal(t, "reason", s.wait(4).one("run.finished").Reason, "paused")

	Sh(t, p.home, "rm go")
	s = p.start(heldAgent).until("holding").signal(syscall.SIGSTOP)
	Contains(t, Sh(t, p.home, "cat prompt002"), "from a pipe")
	_, stderr := p.exec(1, "stop", "--timeout=100ms")
	Contains(t, stderr, "has not stopped", "kill -CONT")
	s.signal(syscall.SIGCONT).wait(143)

	s = p.start(heldAgent).until("holding")
	Contains(t, p.says("stop"), "ended with exit code 143")
	p.assertClean()
	s.wait(143)

	for range 3 {
		p.says("tell", strings.Repeat("x", 4096))
	}
	p.says("tell", strings.Repeat("x", 4000))
	Contains(t, p.refuses("tell", strings.Repeat("x", 100)), "more than 16 KB")
}

func TestLogsOfPastAndKilledRuns(t *testing.T) {
	t.Parallel()
	p := newHeldProject(t, Files{".ralph/prd.json": planOf(2)})
	first := p.run(0, "seq -f 'line %g.' 450; "+writeOne, "--once")
	id := first.one("run.started").Run
	p.says("gates", "--engine=none", "--agent=custom", "--gate=test=true")
	Equal(t, "events", p.says("logs", "--json"), first.log.String())
	tail := p.says("attach")
	Contains(t, tail, "line 450.", "Finished with exit code 0")
	Lacks(t, tail, "line 1.")

	p.editLedger(`UPDATE events SET json = json_set(json, '$.time', '2001-02-03T12:00:00Z') WHERE type = 'run.started';
		UPDATE events SET json = json_set(json, '$.type', 'of.the.future') WHERE json ->> 'text' = 'line 2.'`)
	s := p.start(heldAgent).until("holding")
	_, logs := p.follow("logs", "-f")
	s.signal(syscall.SIGKILL).wait(-1)
	Contains(t, logs(0), "did not end in order")
	p.exec(1, "attach")
	Contains(t, p.says("status")+p.says("stop"), "did not end in order", "No run")

	past := p.says("logs", "--run", id)
	Contains(t, past, "[2001-02-0", "line 1.", "line 3.", "line 450.")
	Lacks(t, past, "line 2.", "holding")
	Contains(t, p.refuses("logs", "--run=x"), id)
}

func TestStatusOfAllProjects(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	Equal(t, "with none", p.says("status", "--all", "--json"), "[]\n")
	another := func() *project {
		other := newProject(t, none, Files{})
		other.home = p.home
		other.run(0, writeOne)
		return other
	}
	Must(t, os.RemoveAll(another().dir))
	another().editLedger("PRAGMA user_version = 99")
	damaged := another()
	Sh(t, damaged.stateDir(), "seq 2000 > ledger.db")

	p.dir = p.home
	Contains(t, p.says("status", "--all"), "is gone", "with exit code 0", "a newer ralph-box", damaged.dir+"\n  Problem")
	var all []struct{ Project string }
	Must(t, json.Unmarshal([]byte(p.says("status", "--all", "--json")), &all))
	Equal(t, "projects", len(all), 3)
}

func TestIdleSleepIsHeldOffUntilTheProcessEnds(t *testing.T) {
	t.Parallel()
	p := newHeldProject(t, Files{})
	name, flag := "systemd-inhibit", "--what=idle"
	if runtime.GOOS == "darwin" {
		name, flag = "caffeinate", "-i"
	}
	Files{"bin/" + name: `#!/bin/sh
echo "$*" > "$SHARED/held"; shift $(($# - 1)); "$1"; mv "$SHARED/held" "$SHARED/released"`}.Write(t, p.home)
	p.env = append(p.env, "PATH="+p.home+"/bin:"+os.Getenv("PATH"))
	has := func(name string) func() bool {
		return func() bool { data, _ := os.ReadFile(p.home + "/" + name); return strings.Contains(string(data), flag) }
	}

	var started struct{ PID int }
	Must(t, json.Unmarshal([]byte(p.says("run", "--detach", "--json", "--engine=none", "--agent-cmd", heldAgent)), &started))
	p.follow("logs", "-f")
	eventually(t, "sleep is held off", has("held"))
	p.sh("kill -9 " + strconv.Itoa(started.PID))
	eventually(t, "it is released", has("released"))
}
