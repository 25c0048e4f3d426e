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
	// envDetached is set in the environment of the background process.
	envDetached = "RALPH_DETACHED"
	// begunFD is the background process's end of a pipe, on which it sends the id of its run.
	begunFD = 3
)

// DetachedRun describes a run that has begun in the background.
type DetachedRun struct {
	Run string `json:"run"`
	PID int    `json:"pid"`
	Log string `json:"log"`
}

// Detach runs this program again with args, in the background, and returns once that process has begun a
// run. If the process ends without one, Detach copies its output to stderr and returns its exit code. If
// ctx ends first, the process is stopped.
func Detach(
	ctx context.Context, project state.Project, args []string, stderr io.Writer,
) (started *DetachedRun, exitCode int, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, 0, err
	}
	if err := state.Make(project.Dir); err != nil {
		return nil, 0, err
	}
	// Another run may hold the project and be writing its log, so this one has a temporary name until the run begins.
	temporary := fmt.Sprint(project.DetachedLog(), ".", os.Getpid())
	log, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, 0, err
	}
	defer log.Close()
	defer os.Remove(log.Name())
	begun, childEnd, err := os.Pipe()
	if err != nil {
		return nil, 0, err
	}
	defer begun.Close()

	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), envDetached+"=1")
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{childEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	childEnd.Close()
	if err != nil {
		return nil, 0, err
	}
	cancelKill := context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })
	run, _ := io.ReadAll(begun)
	if len(run) > 0 {
		if inTime := cancelKill(); inTime {
			started = &DetachedRun{Run: string(run), PID: cmd.Process.Pid, Log: project.DetachedLog()}
			return started, 0, os.Rename(log.Name(), project.DetachedLog())
		}
	}
	err = cmd.Wait()
	_, _ = io.Copy(stderr, io.NewSectionReader(log, 0, maxLog))
	if code := cmd.ProcessState.ExitCode(); code > 0 {
		return nil, code, nil
	}
	return nil, 0, problem.Failure("the run ended before it began: %v", err).WithFix("run it without --detach")
}

// A Child is the background process, as it sees itself.
type Child struct {
	Output io.Writer // for all that it prints
	begun  *os.File
}

// DetachedSelf returns nil unless Detach started this process. It must be called before this process
// starts any other, which would inherit the variable and the pipe.
func DetachedSelf() *Child {
	if os.Getenv(envDetached) == "" {
		return nil
	}
	os.Unsetenv(envDetached)
	syscall.CloseOnExec(begunFD)
	signal.Ignore(syscall.SIGHUP)
	return &Child{Output: &cappedFile{file: os.Stderr, limit: maxLog}, begun: os.NewFile(begunFD, "begun")}
}

// AnnounceRun tells the waiting parent which run has begun, so that it can exit.
func (c *Child) AnnounceRun(run string) {
	_, _ = c.begun.WriteString(run)
	c.begun.Close()
}
