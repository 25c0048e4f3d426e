package proc

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A process is a command that this package started. It has pipes of its own
// because exec.Cmd would wait for every descendant that holds them.
type process struct {
	cmd      *exec.Cmd
	exited   chan struct{}
	pipes    []*os.File // this side's ends
	copying  sync.WaitGroup
	draining atomic.Bool
}

// start runs a command in a session of its own.
func (s *Supervisor) start(c Command) (*process, error) {
	program := c.Args[0]
	if !strings.Contains(program, "/") {
		var err error
		if program, err = s.LookPath(program); err != nil {
			return nil, err
		}
	}
	p := &process{cmd: &exec.Cmd{Path: program, Args: c.Args, Dir: c.Dir, Env: c.Env}, exited: make(chan struct{})}
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	theirs, err := p.connect(c)
	if err == nil {
		err = p.cmd.Start()
	}
	for _, end := range theirs {
		end.Close()
	}
	if err != nil {
		p.drain()
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()
	}()
	return p, nil
}

// connect makes the pipes, and returns the command's ends of them, even after an error.
func (p *process) connect(c Command) (theirs []*os.File, err error) {
	stdin, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.cmd.Stdin = stdin
	theirs = append(theirs, stdin)
	p.pipes = append(p.pipes, w)
	p.copying.Go(func() {
		_, _ = io.Copy(w, strings.NewReader(c.Stdin))
		w.Close()
	})

	if c.Stdout != nil {
		stdout, err := p.pipeTo(c.Stdout)
		if err != nil {
			return theirs, err
		}
		p.cmd.Stdout = stdout
		p.cmd.Stderr = stdout
		theirs = append(theirs, stdout)
	}
	if c.Stderr != nil {
		stderr, err := p.pipeTo(c.Stderr)
		if err != nil {
			return theirs, err
		}
		p.cmd.Stderr = stderr
		theirs = append(theirs, stderr)
	}
	return theirs, nil
}

// pipeTo returns the writing end of a pipe whose content is copied to a writer.
func (p *process) pipeTo(to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.pipes = append(p.pipes, r)
	p.copying.Go(func() { p.copy(to, r) })
	return w, nil
}

// linger is how long a pipe may stay open and empty after its process has
// ended. Only a writer that is out of the supervisor's reach keeps it open.
const linger = 200 * time.Millisecond

// copy is io.Copy, except that after drain it gives up on a pipe that is quiet or never ends.
func (p *process) copy(to io.Writer, from *os.File) {
	buffer := make([]byte, 32<<10)
	for readsLeft := 1000; readsLeft > 0; {
		if p.draining.Load() {
			// The deadline is set for each read, so that nothing is lost when the writer is slow.
			_ = from.SetReadDeadline(time.Now().Add(linger))
			readsLeft--
		}
		n, err := from.Read(buffer)
		if n > 0 {
			_, _ = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

// drain delivers the last of the output. It may be called twice.
func (p *process) drain() {
	p.draining.Store(true)
	for _, end := range p.pipes {
		_ = end.SetDeadline(time.Now().Add(linger))
	}
	p.copying.Wait()
	for _, end := range p.pipes {
		end.Close()
	}
}

func (p *process) hasExited() bool { return isClosed(p.exited) }

// is reports whether pid is p, which may be nil. Once p has been collected,
// its number may be another's.
func (p *process) is(pid int) bool { return p != nil && p.cmd.Process.Pid == pid && !p.hasExited() }

func (p *process) exitCode() int {
	if !p.hasExited() || p.cmd.ProcessState == nil {
		return -1
	}
	return exitCode(p.cmd.ProcessState.Sys().(syscall.WaitStatus))
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
