package run

import (
	"context"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/memory/lessons"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A Review is what `ralph-box learn` is asked for.
type Review struct {
	Commits int
	Since   time.Time
	File    string // empty to choose one
	DryRun  bool
	Warn    func(string)
}

// Learn has an agent draw lessons from the project's history, and commits them
// on a new branch. With too little history it starts no box.
func Learn(ctx context.Context, o Options, review Review) (done lessons.Outcome, err error) {
	head, err := o.Repo.HeadIfAny(ctx)
	if err != nil {
		return done, err
	}
	if head.Commit == "" {
		return done, problem.Usage("the current branch has no commit to learn from").WithFix("run this once the project has a history")
	}
	document, err := lessons.Find(ctx, o.Repo, head.Commit, review.File)
	if err != nil {
		return done, err
	}
	progress, _ := hostfiles.Read(o.Repo.Dir, o.Config.Progress) // a fresh checkout has none
	evidence, err := lessons.Gather(ctx, lessons.Sources{
		Repo: o.Repo, State: o.State, Progress: progress.Data, Tip: head.Commit, Commits: review.Commits, Since: review.Since, Warn: review.Warn,
	}, document)
	done = lessons.Outcome{
		File: document.File.Name, Commits: len(evidence.Commits), Rollbacks: len(evidence.Rollbacks),
		Verdict: lessons.Verdict{Lessons: []lessons.Lesson{}, Dropped: []lessons.Dropped{}},
	}
	if err != nil || !evidence.CanRecur() {
		return done, err
	}

	r := newVisit(ctx, o)
	defer r.close()
	r.brief = link.Brief{Study: &evidence.Study}
	r.afterVisit = func() (err error) {
		if done.Changed = document.ChangedBy(done.Lessons); done.Changed && !review.DryRun {
			name := "learn/" + time.Now().Format(time.DateOnly)
			done.Branch, done.Commit, err = r.Repo.Propose(r.lasting, name, head.Commit, document.With(done.Lessons), done.Message())
		}
		return err
	}
	steps := []func() error{r.checkAgents}
	if !review.DryRun {
		steps = append(steps, r.checkCommits)
	}
	err = r.visit(link.JobInit, func(s *session) {
		handle(r, s, link.Offer, func(d link.Draft, _ *upload) (refusal string, _ error) {
			if d.Main == nil {
				return "it wrote no lessons at " + link.DraftLessons, nil
			}
			verdict, flaw := lessons.Judge(r.secrets.Mask(d.Main), slices.Concat(evidence.Commits, evidence.Rollbacks), document.Standing)
			if flaw != nil {
				return text.Line("in "+link.DraftLessons+", "+flaw.Error(), 1000), nil
			}
			done.Verdict, r.drafted = verdict, []folder.File{{Name: link.DraftLessons, Data: d.Main}}
			return "", nil
		})
	}, steps...)
	return done, err
}
