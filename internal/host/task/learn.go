package task

import (
	"context"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/memory/lessons"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// LearnOptions are the flags of `ralph-box learn`.
type LearnOptions struct {
	Commits int
	Since   time.Time
	File    string // "" to choose one
	DryRun  bool
	Warn    func(string)
}

// Learn has an agent draw lessons from the project's history, and commits them on a new branch.
// With too little history it starts no box.
func Learn(ctx context.Context, o command.Options, flags LearnOptions) (done lessons.Outcome, err error) {
	head, err := o.Repo.HeadIfAny(ctx)
	if err != nil {
		return done, err
	}
	if head.Commit == "" {
		return done, problem.Usage("the current branch has no commit to learn from").
			WithFix("run this once the project has a history")
	}
	document, err := lessons.Find(ctx, o.Repo, head.Commit, flags.File)
	if err != nil {
		return done, err
	}
	log, _ := hostfiles.Read(o.Repo.Dir, o.Config.Progress) // a fresh checkout has none
	history, err := lessons.Gather(ctx, lessons.Sources{
		Repo:     o.Repo,
		State:    o.State,
		Progress: log.Data,
		Tip:      head.Commit,
		Commits:  flags.Commits,
		Since:    flags.Since,
		Warn:     flags.Warn,
	}, document)
	done = lessons.Outcome{
		File:      document.File.Name,
		Commits:   len(history.Commits),
		Rollbacks: len(history.Rollbacks),
		Verdict:   lessons.Verdict{Lessons: []lessons.Lesson{}, Dropped: []lessons.Dropped{}},
	}
	if err != nil || !history.CanRecur() {
		return done, err
	}

	t := New(ctx, o)
	defer t.Close()
	prepare := func() error {
		if flags.DryRun {
			return nil
		}
		return t.Position.CheckCommitting()
	}
	look := func(draft link.Draft) (string, error) {
		if draft.Main == nil {
			return "it wrote no lessons at " + link.DraftLessons, nil
		}
		citable := slices.Concat(history.Commits, history.Rollbacks)
		verdict, flaw := lessons.CheckDraft(t.Cmd.Secrets.Mask(draft.Main), citable, document.Existing)
		if flaw != nil {
			return text.Line("in "+link.DraftLessons+", "+flaw.Error(), 1000), nil
		}
		done.Verdict = verdict
		return "", nil
	}
	if err := t.draft(&link.DraftRequest{Study: &history.Study}, prepare, look); err != nil {
		return done, err
	}

	done.Changed = document.ChangedBy(done.Lessons)
	if done.Changed && !flags.DryRun {
		name := "learn/" + time.Now().Format(time.DateOnly)
		file, message := document.With(done.Lessons), done.Message()
		done.Branch, done.Commit, err = o.Repo.CommitOnNewBranch(t.Cmd.LastingCtx, name, head.Commit, file, message)
	}
	return done, err
}
