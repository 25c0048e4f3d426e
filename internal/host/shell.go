package host

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/sandbox"
)

var (
	anyShell     = []string{"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}
	errShellDone = &event.Ending{Reason: event.Complete, Message: "the shell has ended"}
)

// Shell runs a session in the kind of box that a run gets, and returns its
// exit code. The working tree may be dirty, and stays as the session leaves it.
func Shell(ctx context.Context, o Options, terminal sandbox.Session) (exitCode int, err error) {
	if o.Config.Engine == config.EngineNone {
		return 0, problem.Usage("the engine is set to none, so there is no box to open").WithFix("set RALPH_ENGINE=docker for this command")
	}
	r := newVisit(ctx, o)
	defer r.close()
	r.start(nil)
	unlock, err := r.lock()
	if err != nil {
		return 0, err
	}
	defer unlock()
	defer r.Repo.HandBack()

	l, err := r.prepareVisit()
	if err != nil {
		return 0, r.explain(err)
	}
	r.interactive = true

	if len(terminal.Command) == 0 {
		terminal.Command = anyShell
	}
	_, lost := r.runBox(l, link.JobShell, func(s *session) {
		link.Ready.Handle(s.Server, func(env link.Environment) (link.None, error) {
			r.noticef(event.Info, "Edits to the project's files are real; .git and .ralph are copies that end with the shell")
			terminal.Env = append(env.Variables, terminal.Env...)
			s.running.Go(func() {
				code, err := s.box.(*sandbox.Box).Exec(r.stopping, terminal)
				exitCode = code
				r.end(cmp.Or[error](err, errShellDone))
				s.over()
			})
			return link.None{}, nil
		})
	})
	if r.end(cmp.Or[error](lost, errBoxLeft)); !errors.Is(r.ending, errShellDone) {
		return 0, r.ending
	}
	return exitCode, nil
}

// newVisit is newRun for a command other than run.
func newVisit(ctx context.Context, o Options) *run {
	r := newRun(ctx, o)
	r.visiting, r.Config.MaxTime, r.Config.Parallel = true, 0, 1
	return r
}

// prepareVisit readies a box for a command that takes the working tree as it is.
func (r *run) prepareVisit(more ...func() error) (l launch, err error) {
	if r.head, err = r.Repo.HeadIfAny(r.stopping); err != nil {
		return l, err
	}
	if r.survey, err = r.Repo.Survey(r.stopping, r.head, r.files.Reserved()); err != nil {
		return l, err
	}
	r.survey.IgnoreNested()
	if err := inTurn(slices.Concat([]func() error{r.Repo.CheckUsable, r.warnOfCrash, r.openGateway}, more, []func() error{r.connect, r.checkMountable, r.standInForHistory})...); err != nil {
		return l, err
	}
	return r.prepareBox()
}

// standInForHistory lets a box start from a branch that has no commit, and
// leaves the branch without one.
func (r *run) standInForHistory() (err error) {
	if r.head.Commit == "" || r.selection.skeleton { // the toolchains are told from the tracked files, and there are none yet
		r.survey.Tracked = r.survey.Present()
	}
	if r.head.Commit == "" {
		r.head.Commit, err = r.Repo.EmptyCommit(r.stopping)
	}
	return err
}

// warnOfCrash leaves recovery to a run, so that a shell can be used to look at
// what a crash left.
func (r *run) warnOfCrash() error {
	l, err := ledger.Open(r.State.Ledger())
	if err != nil {
		return err
	}
	defer l.Close()
	lease, open, err := l.Lease()
	if open && !lease.Layout.Copy {
		r.noticef(event.Warning, "The last run did not end in order; the next will save and remove every uncommitted change, yours too")
	}
	return err
}
