package scenario

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/ralph-box/ralph-box/cmd/ralph-box/cli"
	. "github.com/ralph-box/ralph-box/internal/test/harness"
)

// programName is the name under which the test binary acts as the program.
const programName = "ralph-box"

func TestMain(m *testing.M) {
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	// The name decides, and not a variable, because the program starts itself again with an
	// environment of its own choosing.
	if filepath.Base(self) == programName {
		os.Exit(actAsProgram())
	}
	code, err := runTests(m, self)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

// actAsProgram is the main function of cmd/ralph-box, with a fake engine.
func actAsProgram() int {
	engine := new(fakeEngine)
	program := cli.Program{
		Version:      version,
		Stdin:        os.Stdin,
		Stdout:       os.Stdout,
		Stderr:       os.Stderr,
		StartProcess: engine.start,
	}
	code := program.Run(os.Args[1:])
	if err := engine.check(); err != nil {
		fmt.Fprintln(os.Stderr, "the fake engine:", err)
		return exitEngineMisused
	}
	return code
}

func runTests(m *testing.M, self string) (exitCode int, err error) {
	scratch, err := os.MkdirTemp("", "ralph-box-scenario-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)

	Binary = filepath.Join(scratch, programName)
	if err := linkOrCopy(self, Binary); err != nil {
		return 0, err
	}
	// Race reports go to files, since nobody reads the standard error of a hook or a detached run.
	raceLog := filepath.Join(scratch, "race")
	BaseEnv = []string{
		"PATH=" + os.Getenv("PATH"),
		"DOCKER_HOST=unix://" + filepath.Join(scratch, "no-engine"),
		"GORACE=atexit_sleep_ms=0 log_path=" + raceLog,
	}
	RestoreHangup()
	exitCode = m.Run()
	return exitCode, raceReports(raceLog)
}

// linkOrCopy gives a program a second path. A symbolic link would not do, as os.Executable follows it.
func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o755)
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
