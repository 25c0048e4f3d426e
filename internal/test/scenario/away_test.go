package scenario

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestDetachShowsWhyARunCannotStart(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, Files{})
	detach := func(args ...string) string {
		return p.RefusalOf(append([]string{"run", "--detach", "--engine=none"}, args...)...)
	}
	Contains(t, detach(), "needs a key")
	Contains(t, detach("--dry-run"), "nothing to --detach")
	Contains(t, detach("--agent=manual"), "needs the terminal")
	Contains(t, detach("--plan=nowhere.json"), "there is no plan")
	p.Sh("echo mine >> README")
	Contains(t, detach("--agent-cmd=true"), "uncommitted changes", "Fix: ")
	Files{".ralph/config.yaml": "notify_cmd: 'true'"}.Write(t, p.Dir)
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
	p := NewProject(t, Files{})
	Equal(t, "with none", p.OutputOf("status", "--all", "--json"), "[]\n")
	another := func() *Project {
		other := NewProject(t, Files{})
		other.Home = p.Home
		other.Run(0, WriteOne)
		return other
	}
	Must(t, os.RemoveAll(another().Dir))
	another().EditLedger("PRAGMA user_version = 99")
	damaged := another()
	Sh(t, damaged.StateDir(), "seq 2000 > ledger.db")

	p.Dir = p.Home
	Contains(t, p.OutputOf("status", "--all"), "is gone", "with exit code 0", "a newer ralph-box", damaged.Dir+"\n  Problem")
	var all []struct{ Project string }
	Must(t, json.Unmarshal([]byte(p.OutputOf("status", "--all", "--json")), &all))
	Equal(t, "projects", len(all), 3)
}
