package branch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// maxSetBacks is how often the branch may be set back because of one feature before that is blocked.
const maxSetBacks = 3

// ErrInUse means that the branch stays where it is, since the user has done something with its commits.
var ErrInUse = errors.New("the branch was moved, checked out or pushed meanwhile")

// Landed returns the commits that this run has put on the branch, the oldest first.
func (b *Branch) Landed() []Commit { return b.landed }

// Removable returns the latest of those that nobody else has: neither a remote nor the user's checkout.
func (b *Branch) Removable() []Commit {
	first := slices.IndexFunc(b.landed, func(c Commit) bool { return !isShared(b.cmd, c.ID) })
	if first < 0 {
		return nil
	}
	return b.landed[first:]
}

func isShared(cmd *command.Command, commit string) bool {
	r, ctx := cmd.Repo, cmd.LastingCtx
	checkout, _ := r.HeadIfAny(ctx)
	return r.IsPublished(ctx, commit) || r.Reaches(ctx, checkout.Commit, commit)
}

// SetBack takes the last few of the Removable commits off the branch, saves them, and opens their features again.
// failed are the gates that the first of them fails in a clean box, where its parent passes. Like Land, it first
// records its intent, so that recovery can finish the job.
func (b *Branch) SetBack(commits []Commit, failed event.Results) (event.BranchSetBack, error) {
	intent, err := b.describeSetBack(commits, failed)
	if err != nil {
		return intent.Event, err
	}
	if err := b.cmd.Ledger.RecordIntent(ledger.Intent{SetBack: &intent}); err != nil {
		return intent.Event, err
	}
	if err := (settingBack{cmd: b.cmd, plan: b.plan, intent: intent}).carryOut(b.Head.Branch); err != nil {
		return intent.Event, err
	}
	b.Head.Commit = intent.Event.To
	b.landed = b.landed[:len(b.landed)-len(commits)]
	return intent.Event, nil
}

func (b *Branch) describeSetBack(commits []Commit, failed event.Results) (ledger.SetBack, error) {
	cause := text.Line(failed.Cause(), 800)
	intent := ledger.SetBack{
		Event: event.BranchSetBack{Branch: b.Name(), From: b.Head.Commit, To: commits[0].Parent, Cause: cause},
	}
	for _, file := range b.plan.Tracked() {
		for _, member := range file.Members() {
			intent.Event.PlanFiles = append(intent.Event.PlanFiles, member.Name)
		}
	}
	var later []string
	for i, c := range commits {
		f := c.Feature()
		intent.Event.Commits = append(intent.Event.Commits, event.SetBackCommit{
			Commit:  c.ID,
			Subject: c.intent.Accepted.Subject,
			Feature: f.ID,
			Ref:     repo.SavedRef(fmt.Sprintf("%s/%d-%s-%s", b.cmd.ID, i+1, repo.Slug(f.ID, 30), event.SaveSetBack)),
		})
		if c.intent.Accepted.Asked != nil || c.intent.Dropped != nil {
			intent.Answers = append(intent.Answers, c.intent)
		}
		if !f.InPlan() { // a repair
			continue
		}
		intent.Features = append(intent.Features, f)
		if i > 0 {
			later = append(later, f.ID)
		}
	}
	if len(intent.Features) > 0 {
		before, err := b.cmd.Ledger.SetBacks(intent.Features[0])
		if err != nil {
			return intent, err
		}
		intent.Count = before + 1
	}
	if intent.Count >= maxSetBacks {
		intent.Blocked = fmt.Sprintf("set back %d times for failing in a clean box; the last time, %s",
			intent.Count, cause)
	}
	entry := progress.Entry{
		Time:    time.Now(),
		Feature: commits[0].Feature(),
		Saved:   new(savedAs(intent.Event.Commits[0])),
	}
	intent.Entry = entry.SetBack(failed, later, intent.Blocked)
	return intent, nil
}

func savedAs(c event.SetBackCommit) event.WorkSaved {
	return event.WorkSaved{Why: event.SaveSetBack, Ref: c.Ref, Commit: c.Commit}
}

// finishSetBack completes a set-back that was cut short, and returns the branch as it then is.
func finishSetBack(cmd *command.Command, p *planstore.Active, open ledger.OpenRun) (repo.Head, error) {
	intent := *open.Intent.SetBack
	err := settingBack{cmd: cmd, plan: p, intent: intent}.carryOut(open.Branch)
	if errors.Is(err, ErrInUse) {
		cmd.Warnf("%s is not set back to %s, since %v", open.Branch, git.Short(intent.Event.To), err)
		return repo.Head{Branch: open.Branch, Commit: open.Tip}, nil
	}
	return repo.Head{Branch: open.Branch, Commit: intent.Event.To}, err
}

// A settingBack carries out an intent that the ledger has.
type settingBack struct {
	cmd    *command.Command
	plan   *planstore.Active
	intent ledger.SetBack
}

// carryOut moves the branch, and then does the bookkeeping. Each step is on disk before the next, and does no harm
// if it is repeated. With ErrInUse, the intent is given up and nothing has changed.
func (s settingBack) carryOut(branch string) error {
	err := s.move(branch)
	if errors.Is(err, ErrInUse) {
		return cmp.Or(s.cmd.Ledger.CloseIntent(s.intent.Event.From), err)
	}
	if err != nil {
		return err
	}
	return command.InOrder(
		s.restoreWishes,
		s.reopen,
		s.count,
		func() error { return appendOnce(s.plan, s.intent.Entry) },
		func() error { return s.cmd.Ledger.SetPending(ledger.CleanRun, false) },
		s.announce,
		func() error { return s.cmd.Ledger.CloseIntent(s.intent.Event.To) },
	)
}

// move saves the commits, and takes them off the branch if it still has them.
func (s settingBack) move(branch string) error {
	r, ctx, e := s.cmd.Repo, s.cmd.LastingCtx, s.intent.Event
	first := e.Commits[0].Commit
	tip := r.Tip(ctx, branch)
	hasThem := r.Reaches(ctx, tip, first)
	if hasThem && (tip != e.From || r.IsCheckedOut(ctx, branch) || isShared(s.cmd, first)) {
		return ErrInUse
	}
	for _, c := range e.Commits {
		if err := r.SaveCommit(ctx, c.Ref, c.Commit); err != nil {
			return err
		}
	}
	if !hasThem {
		return nil
	}
	err := r.Rewind(ctx, branch, e.From, e.To)
	if errors.Is(err, repo.ErrMoved) {
		return ErrInUse
	}
	return err
}

// restoreWishes puts back what the user had asked for, since the commits that did it are gone.
func (s settingBack) restoreWishes() error {
	mailbox := control.MailboxOf(s.cmd.State)
	for _, answer := range s.intent.Answers {
		if answer.Dropped != nil {
			if err := s.plan.UndoDrop(*answer.Dropped); err != nil {
				return err
			}
		}
		for _, comment := range answer.Accepted.Asked {
			if err := mailbox.AskRedo(s.plan.Files.Plan, answer.Feature, comment); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s settingBack) reopen() error {
	var commits []string
	for _, c := range s.intent.Event.Commits {
		commits = append(commits, c.Commit)
	}
	return s.plan.Reopen(s.intent.Features, commits)
}

// count holds the set-back against the first feature alone, since the later ones may only have been built on it.
func (s settingBack) count() error {
	if len(s.intent.Features) == 0 {
		return nil
	}
	f := s.intent.Features[0]
	if s.intent.Blocked == "" {
		return s.cmd.Ledger.SetSetBacks(f, s.intent.Count)
	}
	if err := s.plan.Block(f, s.intent.Blocked, -1); err != nil {
		return err
	}
	return s.cmd.Ledger.SetSetBacks(f, 0) // a person who unblocks it gets all its tries again
}

// announce emits the events, unless the ledger has them.
func (s settingBack) announce() error {
	e := s.intent.Event
	last, err := ledger.Last[event.BranchSetBack](s.cmd.Ledger)
	if err != nil || last != nil && slices.Equal(last.Payload.Commits, e.Commits) {
		return err
	}
	for _, c := range e.Commits {
		s.cmd.EmitAbout(c.Feature, savedAs(c))
	}
	s.cmd.Emit(e)
	if s.intent.Blocked != "" {
		s.cmd.EmitAbout(s.intent.Features[0].ID, event.FeatureBlocked{Reason: s.intent.Blocked})
	}
	return nil
}
