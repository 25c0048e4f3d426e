package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// The tests do not run in parallel, since a supervisor that owns the process ends all its children.

func shell(t *testing.T, script string, stdout io.Writer) Command {
	return Command{Args: []string{"sh", "-c", script}, Dir: t.TempDir(), Stdout: stdout, Timeout: time.Minute}
}

func groupSupervisor() *Supervisor { return NewGroupSupervisor(os.Environ(), nil) }

func ownSupervisor(t *testing.T) *Supervisor {
	s, err := NewSupervisor(nil)
	Must(t, err)
	t.Cleanup(func() { signal.Reset() })
	return s
}

// isGroupRunning takes the id of a process group as a script has printed it.
func isGroupRunning(t *testing.T, printed string) bool {
	t.Helper()
	group, err := strconv.Atoi(strings.TrimSpace(printed))
	Must(t, err)
	return isGroupAlive(group)
}

func TestRunConnectsTheStreams(t *testing.T) {
	var stdout, stderr bytes.Buffer
	c := shell(t, "cat; echo problem >&2; exit 3", &stdout)
	c.Stdin = "input"
	c.Stderr = &stderr
	result, err := groupSupervisor().Run(t.Context(), c)
	Must(t, err)
	Equal(t, "result", result, Result{ExitCode: 3})
	Equal(t, "stdout", stdout.String(), "input")
	Equal(t, "stderr", stderr.String(), "problem\n")
}

func TestRunEndsACommandAtItsTimeout(t *testing.T) {
	c := shell(t, "exec sleep 600", nil)
	c.Timeout = time.Millisecond
	result, err := groupSupervisor().Run(t.Context(), c)
	Must(t, err)
	Equal(t, "result", result, Result{ExitCode: 128 + int(syscall.SIGTERM), TimedOut: true})
}

func TestRunEndsWhatACommandLeaves(t *testing.T) {
	for name, s := range map[string]*Supervisor{"group": groupSupervisor(), "own": ownSupervisor(t)} {
		var group bytes.Buffer
		_, err := s.Run(t.Context(), shell(t, "sleep 600 & echo $$", &group))
		Must(t, err)
		Equal(t, name+": still running", isGroupRunning(t, group.String()), false)
	}
}

func TestOwnSupervisorEndsADaemon(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil || !canAdoptOrphans {
		t.Skip("needs Linux and setsid")
	}
	const script = `setsid sh -c 'echo $$ > pid; exec sleep 600' & until test -s pid; do sleep 0.01; done; cat pid`
	var group bytes.Buffer
	_, err := ownSupervisor(t).Run(t.Context(), shell(t, script, &group))
	Must(t, err)
	Equal(t, "still running", isGroupRunning(t, group.String()), false)
}

func TestGroupSupervisorLeavesOtherChildrenAlone(t *testing.T) {
	other := exec.Command("cat")
	stdin, err := other.StdinPipe()
	Must(t, err)
	Must(t, other.Start())

	s := groupSupervisor()
	_, err = s.Run(t.Context(), shell(t, "true", nil))
	Must(t, err)
	Must(t, s.EndAll())
	stdin.Close()
	Must(t, other.Wait()) // which fails if it was signalled or collected
}

func TestServiceLastsUntilEndAll(t *testing.T) {
	for name, s := range map[string]*Supervisor{"group": groupSupervisor(), "own": ownSupervisor(t)} {
		Must(t, s.StartService(shell(t, "exec sleep 600", nil)))
		service := s.service
		_, err := s.Run(t.Context(), shell(t, "true", nil))
		Must(t, err)
		Equal(t, name+": exited after Run", service.hasExited(), false)
		Must(t, s.EndAll())
		Equal(t, name+": exited after EndAll", service.hasExited(), true)
	}
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var group string
	stdout := text.NewLines(100, func(line []byte) {
		group = string(line)
		cancel()
	})
	_, err := groupSupervisor().Run(ctx, shell(t, "echo $$; exec sleep 600", stdout))
	Equal(t, "is cancelled", errors.Is(err, context.Canceled), true)
	Equal(t, "still running", isGroupRunning(t, group), false)
}

func TestGroupSupervisorUsesItsOwnPath(t *testing.T) {
	bin := t.TempDir()
	Files{"greet": "#!/bin/sh\necho hello"}.Write(t, bin)
	s := NewGroupSupervisor([]string{"PATH=/nowhere", "PATH=" + bin}, nil)
	var stdout bytes.Buffer
	_, err := s.Run(t.Context(), Command{Args: []string{"greet"}, Stdout: &stdout, Timeout: time.Minute})
	Must(t, err)
	Equal(t, "output", stdout.String(), "hello\n")
	_, err = s.LookPath("sh")
	Equal(t, "sh is not found", errors.Is(err, exec.ErrNotFound), true)
}
