package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// withEngine makes a project's runs use an engine. On Docker, the image is ready when it returns,
// and the project's volumes are removed when the test ends.
func withEngine(engine string, p *Project) *Project {
	p.Helper()
	p.Engine = engine
	if engine != Docker {
		return p
	}
	image(p.TB)
	p.Cleanup(func() {
		if names := volumes(p); len(names) > 0 {
			_ = exec.Command("docker", append([]string{"volume", "rm"}, names...)...).Run()
		}
	})
	return p
}

func newDockerProject(t testing.TB, files Files) *Project {
	t.Helper()
	needEngine(t)
	return withEngine(Docker, NewProject(t, files))
}

var plainImage struct {
	sync.Once
	ref string
}

// image returns the image of a project that needs no toolchain. It is built once, so that parallel
// tests do not each build it.
func image(t testing.TB) string {
	t.Helper()
	needEngine(t)
	plainImage.Do(func() {
		p := NewProject(t, nil)
		p.Engine = Docker
		plainImage.ref = p.Run(0, WriteOne, "--once").One("box.started").Image
	})
	if plainImage.ref == "" {
		t.Fatal("the image did not build")
	}
	return plainImage.ref
}

// imageBuilds has, for each name given to buildImageOnce, a function that builds that image once.
var imageBuilds sync.Map

// buildImageOnce has the first project that asks for a name build its image, while the others wait.
// The engine would otherwise install the same packages for each of them at once. The projects also
// share what the image's tools said of their registries. The flags choose the agents.
func buildImageOnce(p *Project, name string, flags ...string) {
	p.Helper()
	registries := filepath.Join(p.Home, ".local/state/ralph-box/registries")
	shared := filepath.Join(scratch, name)
	build, _ := imageBuilds.LoadOrStore(name, sync.OnceFunc(func() {
		p.Exec(0, slices.Concat([]string{"shell"}, flags, []string{"true"})...)
		Must(p, os.CopyFS(shared, os.DirFS(registries)))
	}))
	build.(func())()
	Sh(p, shared, fmt.Sprintf("mkdir -p %q; cp * %[1]q", registries))
}

// newToolchainProject is newDockerProject for files that need a toolchain, which other tests need too.
func newToolchainProject(t testing.TB, toolchain string, files Files) *Project {
	t.Helper()
	p := newDockerProject(t, files)
	buildImageOnce(p, toolchain, "--agent=custom")
	return p
}

// volumes lists those that Docker has for the project.
func volumes(p *Project) []string {
	p.Helper()
	return strings.Fields(Sh(p, p.Home, `for id in .local/state/ralph-box/projects/*/id; do
		[ ! -e "$id" ] || docker volume ls --quiet --filter label=ralph-box.project="$(cat "$id")"; done`))
}

// lastingVolumes counts the project's volumes, of which each workspace has two. Any volume that
// should have gone with its box fails the test.
func lastingVolumes(p *Project) int {
	p.Helper()
	names := volumes(p)
	for _, name := range names {
		if !strings.Contains(name, "-workspace-") && !strings.Contains(name, "-kept-") {
			p.Errorf("the volume %s is left", name)
		}
	}
	return len(names)
}
