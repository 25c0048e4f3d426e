package scenario

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestDetachShowsWhyARunCannotStart(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, nil)
	detach := func(args ...string) string {
		return p.RefusalOf(append([]string{"run", "--detach", "--engine=none"}, args...)...)
	}
	Contains(t, detach(), "needs a key")
	Contains(t, detach("--dry-run"), "nothing to --detach")
	Contains(t, detach("--agent=manual"), "needs the terminal")
	Contains(t, detach("--plan=nowhere.json"), "there is no plan")
	p.Sh("echo mine >> README")
	Contains(t, detach("--agent-cmd=true"), "uncommitted changes", "Fix: ")
	p.WriteFile(".ralph/config.yaml", "notify_cmd: 'true'")
	Contains(t, detach("--agent-cmd=true"), "is not trusted")
	Contains(t, detach("--agent-cmd=true", "--trust"), "notify_cmd", "uncommitted changes")
	Contains(t, p.RefusalOf("logs"), "has had no run")
}

func TestStopAndTell(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, Files{".ralph/prd.json": PlanOf(3)})
	Contains(t, p.OutputOf("stop"), "No run")
	Contains(t, p.OutputOf("tell", "use", "tabs"), "next run (1 waiting)")
	Contains(t, p.RefusalOf("tell", strings.Repeat("x", 4097))+p.RefusalOf("tell", " "), "longer than 4 KB", "is empty")

	s := p.Start(HeldAgent).Until("holding")
	Contains(t, Sh(t, p.Home, "cat prompt001"), "use tabs")
	tell := p.Command("tell", "-")
	tell.Stdin = strings.NewReader("from a pipe\n")
	p.ExecCommand(0, tell)
	Contains(t, p.OutputOf("stop", "--after-iteration"), "when its iteration ends")
	Contains(t, p.OutputOf("status"), "from a pipe", "when this iteration ends")
	p.ReleaseAgent()
	Equal(t, "reason", s.Wait(4).One("run.finished").Reason, "paused")

	Sh(t, p.Home, "rm go")
	s = p.Start(HeldAgent).Until("holding").Signal(syscall.SIGSTOP)
	Contains(t, Sh(t, p.Home, "cat prompt002"), "from a pipe")
	_, stderr := p.Exec(1, "stop", "--timeout=100ms")
	Contains(t, stderr, "has not stopped", "kill -CONT")
	s.Signal(syscall.SIGCONT).Wait(143)

	s = p.Start(HeldAgent).Until("holding")
	Contains(t, p.OutputOf("stop"), "ended with exit code 143")
	p.AssertClean()
	s.Wait(143)

	for range 3 {
		p.OutputOf("tell", strings.Repeat("x", 4096))
	}
	p.OutputOf("tell", strings.Repeat("x", 4000))
	Contains(t, p.RefusalOf("tell", strings.Repeat("x", 100)), "more than 16 KB")
}

func TestStatusOfAllProjects(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	Equal(t, "with none", p.OutputOf("status", "--all", "--json"), "[]\n")
	another := func() *Project {
		other := NewProject(t, nil)
		other.Home = p.Home
		other.Run(0, WriteOne)
		return other
	}
	Must(t, os.RemoveAll(another().Dir))
	another().EditLedger("PRAGMA user_version = 99")
	damaged := another()
	Sh(t, damaged.StateDir(), "seq 2000 > ledger.db")

	p.Dir = p.Home
	Contains(t, p.OutputOf("status", "--all"), "is gone", "with exit code 0", "a newer ralph-box",
		damaged.Dir+"\n  Problem")
	var all []struct{ Project string }
	Must(t, json.Unmarshal([]byte(p.OutputOf("status", "--all", "--json")), &all))
	Equal(t, "projects", len(all), 3)
}

func TestSignalDuringAGate(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	s := p.Start(WriteOne,
		"--gate", "test=[ -e f001.txt ] || exit 0; trap 'exit 0' TERM; sleep 1000 & echo $! > child.pid; wait")
	Eventually(t, "the gate runs", func() bool { return p.BoxHas("child.pid") })
	s.Signal(syscall.SIGINT).Wait(130).AwaitNothingLeft()
	Equal(t, "commits", p.Subjects(), "start")
	Equal(t, "saved", p.SavedChanges("unfinished"), "A f001.txt")
}

func TestTwoRunsAtOnce(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	first := p.Start(WaitsForUser).Until("working")
	for _, env := range [][]string{nil, {"RALPH_STATE_DIR=" + t.TempDir()}} {
		second := *p
		second.Env = slices.Clone(env)
		Contains(t, second.Run(2, "touch intruder").Stderr.String(), "holds this project")
	}
	p.InBox("touch go.pid")
	first.Wait(0)
	Equal(t, "files", p.Sh("git ls-files | xargs"), ".gitignore README f001.txt f002.txt")
}

func TestSignalWhileNobodyReadsTheOutput(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	s := p.Start(WriteOne + "; echo working; seq 20000 & touch flooding.pid; wait; sleep 1000").Until("working")
	Eventually(t, "the agent floods", func() bool { return p.BoxHas("flooding.pid") })
	_ = s.Signal(syscall.SIGTERM).Cmd.Wait()
	Equal(t, "exit code", s.Cmd.ProcessState.ExitCode(), 143)
	Equal(t, "saved", p.SavedChanges("unfinished"), "A f001.txt")
}
