package task

import (
	"context"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/sandbox"
)

var anyShell = []string{"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}

// Shell runs a session in the kind of box that a run gets, and returns its exit code. The box gets the
// working tree as it is, and what the session changes comes back at its end.
func Shell(ctx context.Context, o command.Options, session sandbox.Session) (exitCode int, err error) {
	if o.Config.Engine != config.EngineDocker {
		return 0, problem.Usage("the engine is set to %s, so there is no box to open", o.Config.Engine).
			WithFix("set RALPH_ENGINE=docker for this command")
	}
	if len(session.Command) == 0 {
		session.Command = anyShell
	}
	t := New(ctx, o)
	defer t.Close()
	handle := func(s *box.Session) {
		box.Receive(s, link.ShellReady, func(env link.ShellEnvironment) error {
			t.Cmd.Infof("This is a copy of your working tree; what you change reaches yours when the shell ends, " +
				"except in .git, .ralph and ignored files")
			session.Env = append(env.Variables, session.Env...)
			s.Go(func() {
				code, err := s.Exec(session)
				exitCode = code
				if t.Cmd.EndOn(err) == nil {
					s.Stop()
				}
			})
			return nil
		})
	}
	if err := t.do(job{kind: link.JobShell, handle: handle, isDone: func() bool { return true }}); err != nil {
		return 0, err
	}
	return exitCode, nil
}
