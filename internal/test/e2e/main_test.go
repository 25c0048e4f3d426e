package e2e

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
)

var (
	// scratch is a folder that lasts as long as the tests.
	scratch   string
	hasEngine bool
)

func TestMain(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func runTests(m *testing.M) (exitCode int, err error) {
	scratch, err = os.MkdirTemp("", "ralph-box-e2e-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)

	// scripts/test builds the program beforehand for the engines whose user has no Go.
	Binary = os.Getenv("RALPH_TEST_PROGRAM")
	if Binary == "" {
		Binary = filepath.Join(scratch, "ralph-box")
		if err := os.Chmod(scratch, 0o755); err != nil {
			return 0, err
		}
		if err := goBuild(Binary); err != nil {
			return 0, err
		}
	}
	hasEngine = os.Getenv("RALPH_TEST_NO_ENGINE") == "" && exec.Command("docker", "info").Run() == nil
	if !hasEngine {
		tellUser("e2e: no container engine answers, so the engine tests are SKIPPED; scripts/test starts one\n")
	}
	// The scripted model answers a reviewer only in the tests of the review, which unset this.
	BaseEnv = append(engineVariables(), "RALPH_REVIEW=off")
	return RunTests(m), nil
}

func goBuild(target string, flags ...string) error {
	args := slices.Concat([]string{"build", "-o", target}, flags, []string{"../../../cmd/ralph-box"})
	build := exec.Command("go", args...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	return build.Run()
}

// engineVariables returns the part of the environment that is needed to reach the engine and build images.
func engineVariables() []string {
	env := []string{"DOCKER_CONFIG=" + filepath.Join(os.Getenv("HOME"), ".docker")}
	if hasEngine && exec.Command("docker", "image", "inspect", "ralph-box/base:trixie").Run() == nil {
		env = append(env, "RALPH_IMAGE_BASE=ralph-box/base:trixie")
	}
	passed := []string{
		"PATH", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_REGISTRY",
		"RALPH_IMAGE_BASE", "RALPH_BUILD_NETWORK",
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		if strings.HasPrefix(name, "DOCKER_") || strings.HasSuffix(name, "PROXY") || slices.Contains(passed, name) {
			env = append(env, entry)
		}
	}
	return env
}

// tellUser prints a notice even under `go test ./...`, which hides what a passing package prints.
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

// needEngine skips a test if there is no container engine, or fails it if one is required.
func needEngine(t testing.TB) {
	t.Helper()
	DefeatCache()
	switch {
	case hasEngine:
	case os.Getenv("RALPH_TEST_REQUIRE_ENGINE") != "":
		t.Fatal("no container engine answers")
	default:
		t.Skip("no container engine answers; scripts/test starts one")
	}
}

// skipUnlessSlow skips a test named TestSlow..., unless those are asked for.
func skipUnlessSlow(t *testing.T) {
	t.Helper()
	if os.Getenv("RALPH_TEST_SLOW") == "" {
		t.Skip("scripts/test --slow runs this")
	}
}

// eachEngine runs a test with and without a container.
func eachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Helper()
	t.Parallel()
	for _, engine := range []string{Docker, None} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, engine)
		})
	}
}
