package run

import (
	"context"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/sandbox"
)

var anyShell = []string{"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}

// Shell runs a session in the kind of box that a run gets, and returns its exit code. The
// box gets the working tree as it is, and what the session changes comes back at its end.
func Shell(ctx context.Context, o Options, terminal sandbox.Session) (exitCode int, err error) {
	if o.Config.Engine != config.EngineDocker {
		return 0, problem.Usage("the engine is set to %s, so there is no box to open", o.Config.Engine).
			WithFix("set RALPH_ENGINE=docker for this command")
	}
	r := newVisit(ctx, o)
	defer r.close()
	r.interactive = true
	if len(terminal.Command) == 0 {
		terminal.Command = anyShell
	}
	err = r.visit(link.JobShell, func(s *session) {
		link.Ready.Handle(s.Server, func(env link.Environment) (link.None, error) {
			r.noticef(event.Info, "This is a copy of your working tree; what you change reaches yours when the shell ends, "+
				"except in .git, .ralph and ignored files")
			terminal.Env = append(env.Variables, terminal.Env...)
			s.running.Go(func() {
				code, err := s.box.(*sandbox.Box).Exec(r.stopping, terminal)
				exitCode = code
				if r.check(err) == nil {
					s.Stop()
				}
			})
			return link.None{}, nil
		})
	})
	if err != nil {
		return 0, err
	}
	return exitCode, nil
}
