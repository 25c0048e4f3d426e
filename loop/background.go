package loop

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// keepCommand is the argument of `ralph-box inside` that selects runKeeper.
const keepCommand = "keep"

// startInBackground starts a program that lives as long as the box, below a keeper process. When
// the program ends, ended gets what went wrong, or "".
func startInBackground(supervisor *proc.Supervisor, c proc.Command, ended func(failure string)) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	c.Args = append([]string{self, "inside", keepCommand}, c.Args...)
	c.Stderr = text.NewLines(2<<10, func(line []byte) { ended(string(line)) })
	return supervisor.StartService(c)
}

// runKeeper is the parent of a background program and of its orphans, so that they can be told from
// an agent's processes. When the program ends, it writes one line to standard error: what went
// wrong, or nothing.
func runKeeper(args []string) error {
	return proc.Keep(args, func(code int) {
		if code != 0 {
			fmt.Fprintf(os.Stderr, "exit %d", code)
		}
		fmt.Fprintln(os.Stderr)
	})
}

// A server is a background program whose output is kept. One that exits 0 may have left a daemon
// running, and does not count as down.
type server struct {
	mu     sync.Mutex
	output *text.Excerpt // nil if nothing was started
	down   string        // why it is not running
}

func startServer(supervisor *proc.Supervisor, c proc.Command) (*server, error) {
	s := &server{output: text.NewExcerpt(2 << 10)}
	c.Stdout = s
	return s, startInBackground(supervisor, c, s.noteEnd)
}

func (s *server) noteEnd(failure string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure := strings.TrimSpace(failure); failure != "" {
		s.down = "its server ended with " + failure
	}
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.Write(p)
}

// state returns whether the server is down, and its output so far.
func (s *server) state() link.VerifierResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := link.VerifierResult{DownReason: s.down}
	if s.output != nil {
		state.Output = s.output.String()
	}
	return state
}
