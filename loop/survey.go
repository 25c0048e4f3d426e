package loop

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/gate"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/internal/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/judge"
)

// ready installs for the files as it finds them, and starts init.sh. The caller
// closes the verdict's snapshot.
func (l *loop) ready(ctx context.Context, stage event.Stage) (judge.Verdict, error) {
	files, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return judge.Verdict{}, err
	}
	installed, err := l.judge.Prepare(ctx, stage, files)
	if err == nil {
		err = l.startInit(ctx)
	}
	if err == nil && l.fromInit != nil {
		_, err = l.undoGuarded(initScript)
	}
	return installed, err
}

// survey is ready, and then runs the gates.
func (l *loop) survey(ctx context.Context, stage event.Stage) (judge.Verdict, error) {
	installed, err := l.ready(ctx, stage)
	if err != nil || installed.Results.Blocking() != nil || l.Checks.Skip {
		return installed, err
	}
	files := installed.Work
	if l.fromInit != nil {
		files.Close()
		if files, err = l.workspace.Take(l.linked, l.base); err != nil {
			return judge.Verdict{}, err
		}
	}
	return l.judge.Survey(ctx, stage, files)
}

// join stands in for the baseline where another box has run the gates. If the
// install step fails, the first attempt tries again and hears why.
func (l *loop) join(ctx context.Context) error {
	installed, err := l.ready(ctx, event.StageRestore)
	installed.Work.Close()
	return cmp.Or(err, l.judge.Adopt(l.Standing))
}

// reportOn tells the host how the gates end on the base commit.
func (l *loop) reportOn(ctx context.Context, stage event.Stage) error {
	verdict, err := l.survey(ctx, stage)
	if verdict.Work.Close(); err != nil {
		return err
	}
	told, err := l.tell(verdict)
	if err == nil {
		_, err = link.Report.Do(l.host, told)
	}
	return err
}

// tell returns a verdict as the host gets it.
func (l *loop) tell(verdict judge.Verdict) (told link.Verdict, err error) {
	if told = verdict.Verdict; l.Copy {
		told.Standing, err = verdict.Export()
	}
	return told, err
}

// setAside returns the working tree as the user has it, once the host has a copy.
// The caller closes it.
func (l *loop) setAside() (*worktree.Snapshot, error) {
	users, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return nil, err
	}
	if len(users.Refused) > 0 {
		err = problem.Usage("git cannot store %s, so it could not be kept safe from the box", text.List(users.Refused)).
			WithFix("ignore it in .gitignore, or move it out of the project")
	} else {
		err = l.saveChanges(users, event.WhySetAside)
	}
	if err != nil {
		users.Close()
	}
	return users, err
}

func (l *loop) saveChanges(s *worktree.Snapshot, why event.Why) error {
	if s.Tree == l.base.Tree {
		return nil
	}
	return l.keeper(why)(s)
}

// check runs the gates on the working tree. Unless it is to tidy or to mend,
// the files end as they began, however the gates do.
func (l *loop) check(ctx context.Context) error {
	users, err := l.setAside()
	if err != nil {
		return err
	}
	defer users.Close()
	if l.Checks.Tidy != "" {
		return l.tidy(ctx, users)
	}
	verdict, err := l.survey(ctx, event.StageCheck)
	found := verdict.Work
	defer found.Close()
	if err == nil && l.Mend && verdict.Results.Blocking() != nil {
		if err = l.saveChanges(users, event.WhyBeforeFix); err == nil {
			verdict.Verdict, err = l.mend(ctx, found, verdict.Verdict)
		}
	} else if back := l.leaveAs(users); back != nil {
		return back
	}
	if err == nil {
		_, err = link.Report.Do(l.host, verdict.Verdict)
	}
	return err
}

// leaveAs ends every process, and makes the files match a snapshot.
func (l *loop) leaveAs(s *worktree.Snapshot) error {
	return cmp.Or(l.supervisor.EndAll(), l.workspace.PutBack(l.linked, l.base, s, l.keeper(event.WhyGateWrites)))
}

// tidy leaves the user's files with what the fixers did, and without what
// init.sh or a gate wrote. If it is cut short, they end as they began.
func (l *loop) tidy(ctx context.Context, users *worktree.Snapshot) error {
	if err := l.saveChanges(users, event.WhyBeforeFix); err != nil {
		return err
	}
	verdict, err := l.survey(ctx, event.StageCheck)
	var fixed *worktree.Snapshot
	if err == nil {
		fixed, err = l.workspace.Graft(l.linked, l.base, worktree.Graft{Onto: users, From: verdict.Work, Take: verdict.Fixed})
	}
	if verdict.Work.Close(); err != nil {
		return cmp.Or(l.leaveAs(users), err)
	}
	defer fixed.Close()
	if err := l.leaveAs(fixed); err != nil {
		return err
	}
	verdict.Seen.Tree = users.Tree
	_, err = link.Report.Do(l.host, verdict.Verdict)
	return err
}

func (l *loop) mend(ctx context.Context, found *worktree.Snapshot, verdict link.Verdict) (_ link.Verdict, err error) {
	retry := func() (link.Verdict, error) {
		work, err := l.workspace.TakeToKeep(l.linked, l.base)
		if err != nil {
			return verdict, err
		}
		defer work.Close()
		next, err := l.judge.Try(ctx, judge.Attempt{Before: found, Work: work})
		next.Work.Close()
		return next.Verdict, err
	}
	// A formatter costs less than an agent.
	if l.Checks.AutoFix && slices.ContainsFunc(verdict.Results.Blocking(), func(r event.GateFinished) bool { return gate.KindOf(r.Gate) == gate.Format }) {
		verdict, err = retry()
	}

	it := l.newIteration(link.Task{Iteration: 1, Feature: plan.Repair()}, l.FixAttempts)
	for it.attempt = 1; err == nil && it.attempt <= it.attempts && verdict.Results.Blocking() != nil; it.attempt++ {
		it.task.Repair = &link.Repair{Stage: event.StageCheck, Failed: verdict.Results.Blocking()}
		if err := l.lend(l.base); err != nil {
			return verdict, err
		}
		stopped, agentErr := it.runAgent(ctx, nil)
		if agentErr == nil {
			_, agentErr = it.guardAgent()
		}
		if agentErr != nil {
			return verdict, agentErr
		}
		if verdict, err = retry(); stopped != nil {
			break
		}
	}
	return verdict, err
}
