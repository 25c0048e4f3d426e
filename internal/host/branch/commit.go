package branch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Work is a feature whose tree has passed the gates and the TreeCheck.
type Work struct {
	// Entry has the feature, and what the progress file is to say of it.
	Entry    progress.Entry
	Tree     string
	Attempts int
	Checks   event.Checks
	Account  event.Account
	Spent    event.Spent
	// Asked are the user's comments, if the work redoes the feature.
	Asked []string
	// Drop is set if the work takes a feature off the branch.
	Drop *planstore.Drop
}

// A Commit is a feature's commit. No ref points to it before it is landed.
type Commit struct {
	ID, Tree, Parent string
	intent           ledger.Intent
}

// Feature returns the feature that the commit builds.
func (c Commit) Feature() plan.Feature { return c.intent.Feature }

// Commit writes the feature's one commit on top of Head. The host's files that git tracks go into it
// as they will be once the feature is done. Land puts the commit on the branch.
func (b *Branch) Commit(work Work) (Commit, error) {
	r, ctx := b.cmd.Repo, b.cmd.LastingCtx
	feature := work.Entry.Feature
	rollbacks, err := b.cmd.Ledger.Rollbacks(feature)
	if err != nil {
		return Commit{}, err
	}
	intent := ledger.Intent{
		Feature:    feature,
		Iterations: feature.IterationsTaken + rollbacks + 1,
		Entry:      work.Entry.Accepted(work.Checks, work.Attempts),
	}
	var reverted []string
	if work.Drop != nil {
		intent.Dropped = &work.Drop.Feature
		intent.Entry = work.Entry.Dropped(work.Drop.Feature, work.Checks, work.Attempts)
		reverted = work.Drop.Commits
	}
	tracked, err := b.trackedAfter(intent)
	if err != nil {
		return Commit{}, err
	}
	files, removed := b.plan.Changes(b.Head.Commit, tracked)
	tree, err := r.Overlay(ctx, work.Tree, slices.Concat(b.usersFiles, files), slices.Concat(b.usersRemovals, removed))
	if err != nil {
		return Commit{}, err
	}
	message := repo.Message(feature, work.Checks, work.Account)
	if work.Asked != nil {
		message = repo.AsRedo(message, feature.ID, work.Asked)
	}
	if work.Drop != nil {
		message = repo.DropMessage(work.Drop.Feature, reverted, work.Checks)
	}
	parents := []string{b.Head.Commit}
	if merge := b.cmd.Job.MergeOf(feature); merge != nil {
		parents = []string{merge.Request, merge.Base}
	}
	id, err := r.CommitWithParents(ctx, tree, parents, message)
	if err != nil {
		return Commit{}, err
	}
	subject, _, _ := strings.Cut(message, "\n")
	intent.Accepted = event.IterationAccepted{
		Commit:   id,
		Subject:  subject,
		Branch:   b.Name(),
		Attempts: work.Attempts,
		Asked:    work.Asked,
		Reverted: reverted,
		Checks:   work.Checks,
		Account:  work.Account,
		Spent:    work.Spent,
	}
	intent.Accepted.ConfiguredGates = configuredGates(b.cmd)
	if job := b.cmd.Job; job != nil {
		intent.Accepted.Branch = job.For
	}
	return Commit{ID: id, Tree: tree, Parent: b.Head.Commit, intent: intent}, nil
}

// trackedAfter returns the plan and the progress file, if git tracks them, as they will be after an intent.
func (b *Branch) trackedAfter(intent ledger.Intent) ([]folder.File, error) {
	marked, err := b.plan.WithMark(intent.Feature, intent.Iterations)
	if err == nil && intent.Dropped != nil {
		marked, err = marked.Drop(*intent.Dropped)
	}
	if err != nil {
		return nil, err
	}
	log, err := b.plan.Files.ReadProgress()
	if err != nil {
		return nil, err
	}
	var files []folder.File
	for _, file := range b.plan.Tracked() {
		if file.Name == b.plan.Files.Plan {
			file.Data = marked.Bytes()
		} else {
			file.Data = progress.Append(log, intent.Entry)
		}
		files = append(files, file)
	}
	return files, nil
}

// Land puts a commit on the branch and marks its feature done. It first records that intent in the
// ledger, so that recovery can finish the job after a crash at any later step. The event comes from
// cmd, which is the command as the feature's box sees it.
func (b *Branch) Land(cmd *command.Command, commit Commit) error {
	err := b.advance(cmd, func() error {
		if err := cmd.Ledger.RecordIntent(commit.intent); err != nil {
			return err
		}
		return landing{cmd: cmd, plan: b.plan, intent: commit.intent}.carryOut(b.Head)
	})
	if err != nil {
		return err
	}
	b.recent.add(b.Head.Commit, commit.ID, commit.intent.Accepted.Subject)
	b.Head.Commit = commit.ID
	b.landed = append(b.landed, commit)
	b.usersFiles, b.usersRemovals = nil, nil
	return nil
}

// A landing carries out an intent that the ledger has.
type landing struct {
	cmd    *command.Command
	plan   *planstore.Active
	intent ledger.Intent
	// isRepeat means that a crash or a fault has cut it short before, perhaps after its event.
	isRepeat bool
}

// carryOut moves the branch from a head to the intent's commit, and then does the bookkeeping. Each
// step is on disk before the next, and does no harm if it is repeated.
func (l landing) carryOut(from repo.Head) error {
	commit := l.intent.Accepted.Commit
	return command.InOrder(
		func() error { return l.cmd.Repo.Advance(l.cmd.LastingCtx, from.Branch, from.Commit, commit) },
		l.markInPlan,
		l.appendProgress,
		func() error { return l.cmd.Ledger.SetRollbacks(l.intent.Feature, 0) },
		l.recordEvent,
		func() error { return l.cmd.Ledger.CloseIntent(commit) },
	)
}

func (l landing) markInPlan() error {
	f, accepted := l.intent.Feature, l.intent.Accepted
	if l.intent.Dropped != nil {
		f = *l.intent.Dropped
	}
	if !f.InPlan() { // a repair
		return nil
	}
	built := ledger.Built{Feature: f.ID, Description: f.Description, Subject: accepted.Subject, Commit: accepted.Commit}
	ledgerErr := l.cmd.Ledger.AddBuilt(l.plan.Files.Plan, built)
	var planErr error
	if l.intent.Dropped != nil {
		planErr = l.plan.MarkDropped(f)
	} else {
		planErr = l.plan.MarkDone(f, l.intent.Iterations)
	}
	if err := cmp.Or(ledgerErr, planErr); err != nil {
		return fmt.Errorf("feature %s is committed as %s, but not yet marked done: %w",
			f.ID, git.Short(accepted.Commit), err)
	}
	return nil
}

func (l landing) appendProgress() error { return appendOnce(l.plan, l.intent.Entry) }

// appendOnce adds an entry to the progress file, unless that ends with it already.
func appendOnce(p *planstore.Active, entry string) error {
	log, err := p.Files.ReadProgress()
	if err != nil || progress.EndsWith(log, entry) {
		return err
	}
	return p.Files.AppendProgress(entry)
}

func (l landing) recordEvent() error {
	if l.isRepeat {
		last, err := l.cmd.Ledger.LastAccepted()
		if err != nil || last == l.intent.Accepted.Commit {
			return err
		}
	}
	return l.cmd.RecordAccepted(l.intent.Feature.ID, l.intent.Accepted)
}

const planSubject = "chore: Record the state of the plan"

// commitPlan commits what a tracked plan or progress file has gained since the last feature, such as
// a block. So the branch alone says how the plan stands.
func (b *Branch) commitPlan() error {
	r, ctx := b.cmd.Repo, b.cmd.LastingCtx
	parent := b.Head.Commit
	files, removed := b.plan.Changes(parent, b.plan.Tracked())
	if b.Name() == "" || len(files)+len(removed) == 0 {
		return nil
	}
	tree, err := r.Overlay(ctx, parent, files, removed)
	if err != nil {
		return err
	}
	if changed, err := r.Changed(ctx, parent, tree); err != nil || len(changed) == 0 {
		return err
	}
	r.EnsureIdentity(ctx)
	commit, err := r.Commit(ctx, tree, parent, planSubject+"\n")
	if err != nil {
		return err
	}
	move := func() error { return r.Advance(ctx, b.Head.Branch, parent, commit) }
	if err := b.advance(b.cmd, move); err != nil {
		return err
	}
	b.Head.Commit = commit
	return nil
}
