package scenario

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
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
	scratch, err := os.MkdirTemp("", "ralph-box-scenario-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)

	Binary = filepath.Join(scratch, "ralph-box")
	if err := buildProgram(Binary); err != nil {
		return 0, err
	}
	// Race reports go to files, since nobody reads the standard error of a hook or a detached run.
	raceLog := filepath.Join(scratch, "race")
	BaseEnv = []string{
		"PATH=" + os.Getenv("PATH"),
		"DOCKER_HOST=unix://" + filepath.Join(scratch, "no-engine"),
		"GORACE=atexit_sleep_ms=0 log_path=" + raceLog,
	}
	exitCode = RunTests(m)
	return exitCode, raceReports(raceLog)
}

// buildProgram builds ./program, with the race detector if the tests have it. The test binary could
// pose as the program, but its libraries would make each of the many starts several times as slow.
func buildProgram(target string) error {
	args := []string{"build", "-o", target, "-ldflags=-w"}
	race := debug.BuildSetting{Key: "-race", Value: "true"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, race) {
		args = append(args, "-race")
	}
	build := exec.Command("go", append(args, "./program")...)
	build.Stderr = os.Stderr
	return build.Run()
}

// raceReports returns an error that holds what the race detector has logged in any process.
func raceReports(logPath string) error {
	names, err := filepath.Glob(logPath + ".*")
	problems := []error{err}
	for _, name := range names {
		report, err := os.ReadFile(name)
		problems = append(problems, err, errors.New(string(report)))
	}
	return errors.Join(problems...)
}
