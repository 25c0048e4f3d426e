package loop

import (
	"cmp"
	"context"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// ready installs for the files as it finds them, and starts init.sh. The caller
// closes the verdict's snapshot.
func (l *loop) ready(ctx context.Context, stage event.Stage) (verdict.Verdict, error) {
	files, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return verdict.Verdict{}, err
	}
	installed, err := l.judge.Prepare(ctx, stage, files)
	if err == nil {
		err = l.startInit(ctx)
	}
	l.isSetUp = true
	return installed, err
}

// survey is ready, and then runs the gates.
func (l *loop) survey(ctx context.Context, stage event.Stage) (verdict.Verdict, error) {
	installed, err := l.ready(ctx, stage)
	if err != nil || installed.Results.Blocking() != nil || l.Checks.Skip {
		return installed, err
	}
	files := installed.Work
	if l.fromInit != nil {
		files.Close()
		if files, err = l.workspace.Take(l.linked, l.base); err != nil {
			return verdict.Verdict{}, err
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
func (l *loop) tell(verdict verdict.Verdict) (told link.Verdict, err error) {
	told = verdict.Verdict
	told.Standing, err = verdict.Export()
	return told, err
}
