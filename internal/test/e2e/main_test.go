package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	docker = "docker"
	none   = "none"
)

var (
	program, scratch string
	hasEngine        bool
	// engineEnv is all that a test's ralph-box gets of this environment.
	engineEnv []string
)

func TestMain(m *testing.M) {
	if signal.Ignored(syscall.SIGHUP) { // under nohup, which the program would inherit
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	dir, err := os.MkdirTemp("", "ralph-box-e2e-")
	scratch = dir
	// scripts/test --all builds it beforehand, for a user who has no Go.
	if program = os.Getenv("RALPH_TEST_PROGRAM"); err == nil && program == "" {
		program = filepath.Join(dir, "ralph-box")
		err = errors.Join(os.Chmod(dir, 0o755), goBuild(program))
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		findEngine()
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

func goBuild(target string, flags ...string) error {
	build := exec.Command("go", slices.Concat([]string{"build", "-o", target}, flags, []string{"../../../cmd/ralph-box"})...)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

func findEngine() {
	hasEngine = os.Getenv("RALPH_TEST_NO_ENGINE") == "" && exec.Command("docker", "info").Run() == nil
	if !hasEngine {
		tellUser("e2e: no container engine answers, so the engine tests are SKIPPED; scripts/test starts one\n")
	}
	engineEnv = []string{"DOCKER_CONFIG=" + filepath.Join(os.Getenv("HOME"), ".docker")}
	if hasEngine && exec.Command("docker", "image", "inspect", "ralph-box/base:trixie").Run() == nil {
		engineEnv = append(engineEnv, "RALPH_IMAGE_BASE=ralph-box/base:trixie")
	}
	passed := []string{"PATH", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_REGISTRY", "RALPH_IMAGE_BASE", "RALPH_BUILD_NETWORK"}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		if strings.HasPrefix(name, "DOCKER_") || strings.HasSuffix(name, "PROXY") || slices.Contains(passed, name) {
			engineEnv = append(engineEnv, entry)
		}
	}
}

// tellUser gets past `go test ./...`, which hides what a passing package prints.
func tellUser(notice string) {
	out, err := parentsStderr()
	if err != nil {
		out, err = os.OpenFile("/dev/tty", os.O_WRONLY, 0)
	}
	if err != nil {
		out = os.Stderr
	}
	fmt.Fprint(out, notice)
}

// Go's test cache sees neither the program's source nor the engine. It keeps no
// result of a test that has opened a file which is too new to be trusted.
var defeatCache = sync.OnceFunc(func() {
	if f, err := os.Create(".uncached"); err == nil {
		f.Close()
		_ = os.Chtimes(f.Name(), time.Time{}, time.Now().Add(24*time.Hour))
	}
})

func needEngine(t testing.TB) {
	t.Helper()
	defeatCache()
	switch {
	case hasEngine:
	case os.Getenv("RALPH_TEST_REQUIRE_ENGINE") != "":
		t.Fatal("no container engine answers")
	default:
		t.Skip("no container engine answers; scripts/test starts one")
	}
}

var plainImage struct {
	sync.Once
	ref string
}

// image returns the image of a project that needs no toolchain. It is built
// once, so that parallel tests do not each build it.
func image(t testing.TB) string {
	t.Helper()
	needEngine(t)
	plainImage.Do(func() {
		p := newProject(t, none, Files{})
		p.engine = docker
		plainImage.ref = p.run(0, writeOne, "--once").one("box.started").Image
	})
	if plainImage.ref == "" {
		t.Fatal("the image did not build")
	}
	return plainImage.ref
}

// eachEngine runs a test with and without a container.
func eachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Helper()
	t.Parallel()
	for _, engine := range []string{docker, none} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, engine)
		})
	}
}

// slow is for the tests named TestSlow..., which would take a run past ten minutes.
func slow(t *testing.T) {
	t.Helper()
	if os.Getenv("RALPH_TEST_SLOW") == "" {
		t.Skip("scripts/test --slow runs this")
	}
}

var toolchainImages sync.Map

// newBoxedProject is newProject for files that need a toolchain. Its image is
// built by one test, while the others that need it wait and then share what its
// tools said of their registries.
func newBoxedProject(t *testing.T, toolchain string, files Files) *project {
	t.Helper()
	p := newProject(t, docker, files)
	const learned = "/.local/state/ralph-box/registries"
	first, _ := toolchainImages.LoadOrStore(toolchain, sync.OnceValue(func() string {
		p.exec(0, "shell", "--agent", "custom", "true")
		shared := filepath.Join(scratch, toolchain)
		Must(t, os.CopyFS(shared, os.DirFS(p.home+learned)))
		return shared
	}))
	Sh(t, first.(func() string)(), fmt.Sprintf("mkdir -p %q; cp * %[1]q", p.home+learned))
	return p
}
