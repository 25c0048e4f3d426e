package sandbox

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Running is a box that has started, on any engine. It reads from the loop's standard output and
// writes to its standard input.
type Running interface {
	io.ReadWriteCloser
	// Remove returns when nothing of the box is left. It may be called twice.
	Remove() (Exit, error)
}

// processGrace is how long the loop has to end its children once its link is closed.
const processGrace = 5 * time.Second

// A process is the loop as a child of this program.
type process struct {
	io.ReadCloser
	stdin  io.WriteCloser
	remove func() Exit
}

// StartProcess starts the loop as a plain child process with the given environment, for
// --engine none. Nothing is sealed, but the loop ends itself as in a container when the link closes.
func StartProcess(env []string) (Running, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	stderr := text.NewExcerpt(maxStderr)
	cmd := exec.Command(self, "inside")
	cmd.Env = env
	cmd.Stderr = stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a Ctrl-C is for the host to pass on
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{ReadCloser: stdout, stdin: stdin}
	p.remove = sync.OnceValue(func() Exit {
		// Killing the loop would orphan the agent. Closing the link makes the loop kill the agent and exit.
		_ = p.Close()
		killTimer := time.AfterFunc(processGrace, func() { _ = cmd.Process.Kill() })
		defer killTimer.Stop()
		_ = cmd.Wait()
		return Exit{Code: cmd.ProcessState.ExitCode(), Stderr: stderr.String()}
	})
	return p, nil
}

func (p *process) Write(data []byte) (int, error) { return p.stdin.Write(data) }

func (p *process) Close() error {
	p.ReadCloser.Close()
	return p.stdin.Close()
}

func (p *process) Remove() (Exit, error) { return p.remove(), nil }
