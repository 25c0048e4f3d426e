package loop

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

const (
	commandTimeout = 2 * time.Minute
	maxEvidence    = 16 << 10 // of each of a command's streams
)

// serveProduct installs and starts the checkout, and runs commands in it.
func (l *loop) serveProduct(ctx context.Context) error {
	files, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return err
	}
	defer files.Close()
	installed, err := l.judge.Prepare(ctx, event.StageClean, files)
	if err != nil {
		return err
	}
	env := append(slices.Clone(l.env), l.path())
	product := &server{}
	start := func() (err error) {
		if l.Verifying.Serve == "" {
			return l.startInit(ctx)
		}
		product, err = l.startServer([]string{"sh", "-c", l.Verifying.Serve}, env)
		return err
	}
	if failed := installed.Results.Blocking(); failed != nil {
		product.down = failed.Describe(2000)
	} else if err := start(); err != nil {
		return err
	}
	return l.runErrands(product.state(), func(e link.Errand) (done link.ErrandDone, err error) {
		if e.Restart {
			if err := l.supervisor.EndAll(); err != nil { // one that hangs still has the port
				return done, err
			}
			return done, start()
		}
		if done = product.state(); e.Command != "" {
			done.Run, err = l.record(ctx, e, env)
		}
		return done, err
	})
}

func (l *loop) record(ctx context.Context, e link.Errand, env []string) (evidence.Run, error) {
	stdout, stderr := text.NewExcerpt(maxEvidence), text.NewExcerpt(maxEvidence)
	result, err := l.supervisor.Run(ctx, proc.Command{
		Args: []string{"sh", "-c", e.Command}, Dir: l.Dir, Env: env, Stdin: e.Stdin, Stdout: stdout, Stderr: stderr,
		Timeout: min(commandTimeout, l.Checks.Timeout),
	})
	return evidence.Run{
		Command: e.Command, Stdin: e.Stdin, ExitCode: result.ExitCode, TimedOut: result.TimedOut, Stdout: stdout.String(), Stderr: stderr.String(),
	}, err
}

// A server is a program that lives as long as the box. One that exits 0 may have
// gone into the background, and is not down.
type server struct {
	mu     sync.Mutex
	output *text.Excerpt
	down   string
}

func (l *loop) startServer(args, env []string) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	s := &server{output: text.NewExcerpt(2 << 10)}
	return s, l.supervisor.StartService(proc.Command{
		Args: append([]string{self, "inside", keepCommand}, args...), Dir: l.Dir, Env: env, Stdout: s,
		Stderr: text.NewLines(1<<10, func(line []byte) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if failure := strings.TrimSpace(string(line)); failure != "" {
				s.down = "its server ended with " + failure
			}
		}),
	})
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.Write(p)
}

func (s *server) state() link.ErrandDone {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := link.ErrandDone{Down: s.down}
	if s.output != nil {
		state.Output = s.output.String()
	}
	return state
}
