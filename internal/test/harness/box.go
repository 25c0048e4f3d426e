package harness

import (
	"slices"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// unsealedCheckout is the first box's checkout under --engine none, as a pattern below the home folder.
const unsealedCheckout = ".local/state/ralph-box/projects/*/workspaces/1/checkout"

// InBox runs a script in the checkout of the project's first box. On Docker, that box must be running.
func (p *Project) InBox(script string) string {
	p.Helper()
	if p.Engine == None {
		return Sh(p, p.Home, "cd "+unsealedCheckout+"\n"+script)
	}
	return Sh(p, p.Home, "docker exec "+p.Containers()+" sh -ec "+gate.Quote(script))
}

// BoxHas reports whether the first box runs, and has a file in its checkout.
func (p *Project) BoxHas(name string) bool {
	p.Helper()
	if p.Engine == None {
		return Sh(p, p.Home, "ls "+unsealedCheckout+"/"+name+" 2>/dev/null || true") != ""
	}
	return Sh(p, p.Home, `id=$(cat .local/state/ralph-box/projects/*/id 2>/dev/null) || exit 0
		box=$(docker ps --quiet --filter label=ralph-box.project=$id)
		docker exec "$box" ls `+name+" 2>/dev/null || true") != ""
}

// Containers lists the ids of the project's containers on Docker, running or not.
func (p *Project) Containers() string {
	p.Helper()
	return Sh(p, p.Home,
		`docker ps --all --quiet --filter label=ralph-box.project="$(cat .local/state/ralph-box/projects/*/id)"`)
}

// ContainerExists reports whether Docker has a container, running or not.
func ContainerExists(t testing.TB, id string) bool {
	t.Helper()
	return Sh(t, "/", "docker ps --all --quiet --filter id="+id) != ""
}

// HasContainer reports whether any box that the run has started is still on Docker.
func (s *Session) HasContainer() bool {
	s.Helper()
	if s.Engine != Docker {
		return false
	}
	return slices.ContainsFunc(s.All("box.started"), func(e Event) bool { return ContainerExists(s, e.Container) })
}

// AwaitNothingLeft waits until the container is gone. Without one, it waits for the end of the
// process whose id the agent wrote to child.pid.
func (s *Session) AwaitNothingLeft() {
	s.Helper()
	Eventually(s, "the box has ended", func() bool {
		if s.Engine == Docker {
			return !s.HasContainer()
		}
		return s.InBox("kill -0 $(cat child.pid) 2>/dev/null || echo gone") == "gone"
	})
}
