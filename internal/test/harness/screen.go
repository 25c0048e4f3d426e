package harness

import (
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/moby/term"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A Screen is a pseudo-terminal of 30 rows and 100 columns that records all that is sent to it.
type Screen struct {
	testing.TB
	Master *os.File // the person's end
	tty    *os.File // the program's end

	mu    sync.Mutex
	shown strings.Builder
}

// NewScreen opens a Screen, which is closed when the test ends.
func NewScreen(t testing.TB) *Screen {
	t.Helper()
	master, tty, err := pty.Open()
	Must(t, err)
	Must(t, pty.Setsize(master, &pty.Winsize{Rows: 30, Cols: 100}))
	s := &Screen{TB: t, Master: master, tty: tty}
	t.Cleanup(func() {
		master.Close()
		tty.Close()
		if t.Failed() {
			t.Logf("the screen showed:\n%s", s.Text())
		}
	})
	go func() { _, _ = io.Copy(s, master) }()
	return s
}

func (s *Screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.Write(data)
}

// Text returns all that has been sent to the screen.
func (s *Screen) Text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.String()
}

// Await waits until the screen has shown a text.
func (s *Screen) Await(want string) {
	s.Helper()
	Eventually(s, "the screen shows "+want, func() bool { return strings.Contains(s.Text(), want) })
}

// Press types keys.
func (s *Screen) Press(keys string) {
	s.Helper()
	_, err := s.Master.WriteString(keys)
	Must(s, err)
}

// Modes returns the terminal's settings, such as echo and raw mode.
func (s *Screen) Modes() term.State {
	s.Helper()
	modes, err := term.SaveState(s.tty.Fd())
	Must(s, err)
	return *modes
}

// Start starts ralph-box with the screen as its controlling terminal. wait returns its exit code.
func (s *Screen) Start(p *Project, args ...string) (pid int, wait func() int) {
	s.Helper()
	cmd := p.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.tty, s.tty, s.tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	Must(s, cmd.Start())
	s.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd.Process.Pid, func() int {
		_ = cmd.Wait()
		return cmd.ProcessState.ExitCode()
	}
}
