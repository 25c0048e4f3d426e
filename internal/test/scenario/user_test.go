package scenario

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestGatesAndCommitWorkDuringARun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{})
	s := p.Start(AwaitNote+WriteOne, NoBroken).Until("waiting")
	p.Sh("git switch -qc mine; echo mine >> README")
	const seesMine = "--gate=test=grep mine README"
	p.ExecInBox(0, "gates", "--agent=custom", seesMine)
	p.ExecInBox(0, "commit", "-m", "My work", "--agent=custom", seesMine)
	p.LeaveNote()
	s.Wait(0)
	Equal(t, "the user's branch", p.Subjects(), "start; My work")
	Equal(t, "the run's commit", p.Changes(FirstBranch), "A f001.txt")
}

func TestCommandsDoNotPushOutARunsLogs(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{})
	const talks = "--gate=test=echo fine"
	log := p.Run(0, WriteOne, talks).All("gate.finished")[0].Log
	for range 21 {
		p.ExecInBox(0, "gates", "--agent=custom", talks)
	}
	p.Sh("test -e " + log)
}

func TestUsersEditWinsOverAFix(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"both": "1\n2\n3\n4\n5\n6\n", "same": "old\n", "broken": ""})
	cmd := p.Command("gates", "--fix", "--engine=none", NoBroken, "--agent-cmd",
		"rm broken; sed -i s/1/theirs/ both; echo theirs > same; touch "+p.Home+"/working; until [ -e "+p.Home+"/go ]; do sleep 0.05; done")
	var said strings.Builder
	cmd.Stderr = &said
	Must(t, cmd.Start())
	Eventually(t, "the agent works", func() bool { return Sh(t, p.Home, "ls working 2>/dev/null || true") != "" })
	p.Sh("sed -i s/6/mine/ both; echo mine > same; touch " + p.Home + "/go")
	_ = cmd.Wait()
	Equal(t, "files", p.Sh("ls | xargs; cat both same | xargs"), "README both same\ntheirs 2 3 4 5 mine mine")
	Contains(t, said.String(), "your version stays of: same", "refs/ralph/")
	Equal(t, "the other version", p.Sh("git show "+p.SavedRefs("not-applied")[0]+":same"), "theirs")
}
