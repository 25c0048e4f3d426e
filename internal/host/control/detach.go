package control

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

const (
	// variable marks the second process.
	variable = "RALPH_DETACHED"
	// begunFD is its end of a pipe, on which it names its run.
	begunFD = 3
)

// Started is a run that has begun.
type Started struct {
	Run string `json:"run"`
	PID int    `json:"pid"`
	Log string `json:"log"`
}

// Detach returns the run, or else the exit code of a process that began none,
// whose output it copies to stderr. If ctx ends first, so does that process.
func Detach(ctx context.Context, project state.Project, args []string, stderr io.Writer) (started *Started, exitCode int, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, 0, err
	}
	if err := state.Make(project.Dir); err != nil {
		return nil, 0, err
	}
	// The log gets its name only with the project, which another run may hold.
	log, err := os.OpenFile(fmt.Sprint(project.DetachedLog(), ".", os.Getpid()), os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, 0, err
	}
	defer log.Close()
	defer os.Remove(log.Name())
	begun, theirs, err := os.Pipe()
	if err != nil {
		return nil, 0, err
	}
	defer begun.Close()

	cmd := exec.Command(self, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = append(os.Environ(), variable+"=1"), log, log, []*os.File{theirs}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	if theirs.Close(); err != nil {
		return nil, 0, err
	}
	spare := context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })
	if run, _ := io.ReadAll(begun); len(run) > 0 && spare() {
		return &Started{Run: string(run), PID: cmd.Process.Pid, Log: project.DetachedLog()}, 0, os.Rename(log.Name(), project.DetachedLog())
	}
	err = cmd.Wait()
	_, _ = io.Copy(stderr, io.NewSectionReader(log, 0, maxLog))
	if code := cmd.ProcessState.ExitCode(); code > 0 {
		return nil, code, nil
	}
	return nil, 0, problem.Failure("the run ended before it began: %v", err).WithFix("run it without --detach")
}

// A Child is the second process.
type Child struct {
	Output io.Writer // for all that it prints
	begun  *os.File
}

// DetachedSelf returns nil unless Start made this process. It must be called before any
// other is started, which would inherit the mark and the pipe.
func DetachedSelf() *Child {
	if os.Getenv(variable) == "" {
		return nil
	}
	os.Unsetenv(variable)
	syscall.CloseOnExec(begunFD)
	signal.Ignore(syscall.SIGHUP)
	return &Child{Output: &cappedFile{file: os.Stderr, limit: maxLog}, begun: os.NewFile(begunFD, "begun")}
}

// Begun lets the first process go.
func (c *Child) Begun(run string) {
	_, _ = c.begun.WriteString(run)
	c.begun.Close()
}
