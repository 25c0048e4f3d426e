package e2e

import (
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestParallelTakesADeadBoxsFeatureAgain(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(3)})
	p.ShowGateOutput()
	s := p.Start(AwaitNote+WriteOne, ShowTree, "--parallel=3").UntilWaiting(3)
	p.Sh("docker kill " + s.All("box.started")[1].Container)
	s.UntilType("box.lost")
	p.LeaveNote()
	s.Wait(0).AssertGated(3)
	Equal(t, "lost", len(s.All("box.lost")), 1)
	Equal(t, "iterations", len(s.All("iteration.started")), 4)
}

func TestParallelStopsAtOneCtrlC(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(3)})
	p.Start(WriteOne+`; echo waiting; sleep 600`, "--parallel=3").UntilWaiting(3).Signal(syscall.SIGINT).Wait(130)
	var saved []string
	for _, ref := range p.SavedRefs("unfinished") {
		saved = append(saved, p.Changes(ref))
	}
	Equal(t, "saved", strings.Join(saved, ", "), "A f001.txt, A f002.txt, A f003.txt")
}

func TestParallelBoxesEachKeepAWorkspace(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(4)})
	p.ShowGateOutput()
	s := p.Start(AwaitNote+WriteOne, ShowTree, "--parallel=3", "--clean-run=always").UntilWaiting(3)
	p.LeaveNote()
	s.Wait(0).AssertGated(4)
	Equal(t, "the clean box", s.Gates("clean"), "test")
	Equal(t, "volumes", lastingVolumes(p), 6)
}
