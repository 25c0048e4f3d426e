package shortcuts

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
)

func TestMain(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func runTests(m *testing.M) (exitCode int, err error) {
	if !wantsSlowTests() {
		return m.Run(), nil
	}
	scratch, err := os.MkdirTemp("", "ralph-box-shortcuts-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)

	Binary = filepath.Join(scratch, "ralph-box")
	build := exec.Command("go", "build", "-o", Binary, "-ldflags=-w", "../../../cmd/ralph-box")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return 0, err
	}
	if BaseEnv, err = toolVariables(); err != nil {
		return 0, err
	}
	return RunTests(m), nil
}

func wantsSlowTests() bool { return os.Getenv("RALPH_TEST_SLOW") != "" }

// toolVariables returns an environment in which the projects share Go's build cache and download nothing.
func toolVariables() ([]string, error) {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return nil, err
	}
	path := os.Getenv("PATH")
	// scripts/test names the folder in which it has installed pytest and just.
	if tools := os.Getenv("RALPH_TEST_TOOLS"); tools != "" {
		path = tools + ":" + path
	}
	return []string{
		"PATH=" + path,
		"GOCACHE=" + strings.TrimSpace(string(goCache)), "CGO_ENABLED=0", "GOPROXY=off", "GOTOOLCHAIN=local",
		"npm_config_offline=true", "npm_config_update_notifier=false",
		"PIP_NO_INDEX=1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1",
	}, nil
}

// need skips a test if a command that looks for a tool fails. Under `scripts/test --all` it fails the test.
func need(t *testing.T, command string) {
	t.Helper()
	if command == "" {
		return
	}
	probe := exec.Command("sh", "-c", command)
	probe.Env = BaseEnv
	output, err := probe.CombinedOutput()
	switch {
	case err == nil:
	case os.Getenv("RALPH_TEST_ALL") != "":
		t.Fatalf("a tool is missing: %s: %v\n%s", command, err, output)
	default:
		t.Skipf("a tool is missing: %s: %v", command, err)
	}
}
