package harness

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// stopGrace is how long a run that outlives its test has to end its agent before it is killed.
const stopGrace = 20 * time.Second

// A Session is one `ralph-box run --json`, whose events the test reads as they come.
type Session struct {
	*Project
	Cmd      *exec.Cmd
	Keyboard io.Writer       // standard input, if the agent is the manual one
	Stdout   strings.Builder // the lines that have been read so far
	Stderr   strings.Builder // may be read once the run has ended
	Events   []Event         // those that have been read so far
	lines    *bufio.Scanner
}

// Run is Start and then Wait.
func (p *Project) Run(wantExit int, agent string, args ...string) *Session {
	p.Helper()
	return p.Start(agent, args...).Wait(wantExit)
}

// Start starts a run whose agent is a shell script. With "" for that, the arguments or the
// configuration choose the agent.
func (p *Project) Start(agent string, args ...string) *Session {
	p.Helper()
	args = append([]string{"run", "--json", "--engine", p.Engine}, args...)
	if agent != "" {
		args = append(args, "--agent-cmd", agent)
	}
	s := &Session{Project: p, Cmd: p.Command(args...)}
	s.Cmd.Stderr = &s.Stderr
	if slices.Contains(args, "manual") {
		s.Keyboard, _ = s.Cmd.StdinPipe()
	}
	stdout, err := s.Cmd.StdoutPipe()
	Must(p, err)
	Must(p, s.Cmd.Start())
	s.lines = bufio.NewScanner(stdout)
	s.lines.Buffer(nil, 1<<20)
	watchdog := time.AfterFunc(Patience, s.kill)
	p.Cleanup(func() {
		watchdog.Stop()
		s.stop()
		if p.Failed() {
			p.Logf("ralph-box printed:\n%s%s", &s.Stdout, &s.Stderr)
		}
	})
	return s
}

func (s *Session) kill() { _ = s.Cmd.Process.Kill() }

// stop ends a run that is still going. It asks first, because a loop that shares the host's process
// cannot end its agent once that process is killed.
func (s *Session) stop() {
	lastResort := time.AfterFunc(stopGrace, s.kill)
	defer lastResort.Stop()
	_ = s.Cmd.Process.Signal(syscall.SIGTERM)
	_ = s.Cmd.Wait()
}

// Next reads one more event. It returns false at the end of the output.
func (s *Session) Next() bool {
	s.Helper()
	if !s.lines.Scan() {
		return false
	}
	var e Event
	if err := json.Unmarshal(s.lines.Bytes(), &e); err != nil || e.Type == "" || e.Run == "" || e.Time.IsZero() {
		s.Fatalf("not an event: %s (%v)", s.lines.Text(), err)
	}
	fmt.Fprintln(&s.Stdout, s.lines.Text())
	s.Events = append(s.Events, e)
	return true
}

// Drain reads events to the end of the output.
func (s *Session) Drain() {
	s.Helper()
	for s.Next() {
		continue
	}
}

// Until reads events until one has this text.
func (s *Session) Until(text string) *Session {
	s.Helper()
	for s.Next() {
		if s.Last().Text == text {
			return s
		}
	}
	s.Fatalf("the run ended without %q", text)
	return nil
}

// UntilType reads events until one has this type.
func (s *Session) UntilType(eventType string) *Session {
	s.Helper()
	for s.Next() {
		if s.Last().Type == eventType {
			return s
		}
	}
	s.Fatalf("the run ended without %s", eventType)
	return nil
}

// UntilWaiting reads events until so many more agents have come to AwaitNote.
func (s *Session) UntilWaiting(agents int) *Session {
	s.Helper()
	for range agents {
		s.Until("waiting")
	}
	return s
}

// Signal sends a signal to the run's whole process group, as Ctrl-C does.
func (s *Session) Signal(sig syscall.Signal) *Session {
	s.Helper()
	Must(s, syscall.Kill(-s.Cmd.Process.Pid, sig))
	return s
}

// Wait reads all events and checks the exit code, which is -1 after a kill. After any other ending,
// it also checks that no container is left.
func (s *Session) Wait(wantExit int) *Session {
	s.Helper()
	s.Drain()
	_ = s.Cmd.Wait()
	if code := s.Cmd.ProcessState.ExitCode(); code != wantExit {
		s.Fatalf("exit %d, want %d", code, wantExit)
	}
	if wantExit >= 0 && s.HasContainer() {
		s.Error("the container is still there")
	}
	return s
}
