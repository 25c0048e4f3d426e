package e2e

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// The tests in this file follow the main paths on a real engine. The package scenario has their details.

func TestFeaturesAreBuiltInOneSealedBox(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(3)})
	s := p.Run(0, WriteOne, NoBroken)
	p.AssertBuiltOnce(3)
	Lacks(t, s.Text("notice"), "unsealed")
	Equal(t, "boxes", len(s.All("box.started")), 1)
}

func TestCopyLeavesOnlyItsWorkspaceOnTheEngine(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(2), ".ralph/config.yaml": NoFixes})
	before := p.Sh("echo mine >> README; " + CheckoutState)
	p.Run(0, FailsOnce("true"), NoBroken, InCopy)
	Equal(t, "the checkout", p.Sh(CheckoutState), before)
	Equal(t, "files", p.FilesOn(FirstBranch), "f001.txt f002.txt")
	Equal(t, "volumes", lastingVolumes(p), 2)
}

func TestCleanBoxesLeaveNoVolume(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".gitignore": "*.local\n", "uses": "README\n"})
	s := p.Run(0, `if grep -q 'fails them in a fresh checkout'; then mv data.local data; echo data > uses
		else echo data.local > uses; echo value > data.local; fi`, "--gate=lint=xargs cat < uses")
	Equal(t, "clean runs", s.Gates("clean"), "lint! lint")
	Equal(t, "volumes", lastingVolumes(p), 2)
}
