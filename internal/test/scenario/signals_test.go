package scenario

import (
	"slices"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestSignalDuringAGate(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	s := p.Start(WriteOne, "--gate", "test=[ -e f001.txt ] || exit 0; trap 'exit 0' TERM; sleep 1000 & echo $! > child.pid; wait")
	Eventually(t, "the gate runs", func() bool { return p.BoxHas("child.pid") })
	s.Signal(syscall.SIGINT).Wait(130).AwaitNothingLeft()
	Equal(t, "commits", p.Subjects(), "start")
	Equal(t, "saved", p.SavedChanges("unfinished"), "A f001.txt")
}

func TestTwoRunsAtOnce(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	first := p.Start(WriteOne + "; echo working; until [ -e go.pid ]; do sleep 0.05; done").Until("working")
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
