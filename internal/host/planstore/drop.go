package planstore

import (
	"cmp"
	"context"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Drop is what it takes to get a feature off a branch.
type Drop struct {
	Feature plan.Feature
	// Commits are those to revert, the oldest first. There are none if the feature is skipped and not on the branch.
	Commits []string
	// Dependents are the ids of the features that depend on it.
	Dependents []string
}

// FindDrop returns an error if a feature's work cannot be told apart in the history that ends at tip.
func FindDrop(ctx context.Context, r *repo.Repo, tip string, p *plan.Plan, f plan.Feature) (Drop, error) {
	drop := Drop{Feature: f, Dependents: p.Dependents(f)}
	commits, err := r.CommitsOf(ctx, tip, f)
	switch {
	case err != nil || commits == nil && f.Skipped:
		return drop, err
	case f.Unnamed && len(p.WithDescription(f.Description)) > 1:
		return drop, problem.Usage("another feature has the same words as %s, so their commits cannot be told apart",
			f.ID).WithFix("have an agent remove it as a task, or run `ralph-box plan skip %s` if it is not built", f.ID)
	case commits == nil && f.IsOpen():
		return drop, problem.Usage("feature %s has no commit on the branch, so there is nothing to revert", f.ID).
			WithFix("to give it up, run `ralph-box plan skip %s`", f.ID)
	case commits == nil || commits[0].IsRedo:
		return drop, problem.Usage("feature %s has no commit of its own on the branch: "+
			"it was merged by a squash, reworded since, or not built by ralph-box", f.ID).
			WithFix(`have an agent remove it: ralph-box run "Remove feature %s"`, f.ID)
	case !r.HasParent(ctx, commits[0].Commit):
		return drop, problem.Usage("this shallow clone lacks the commit before feature %s", f.ID).
			WithFix("run `git fetch --unshallow`, and drop it again")
	}
	for _, c := range commits {
		drop.Commits = append(drop.Commits, c.Commit)
	}
	return drop, nil
}

// FindDrop is the function of that name for the named feature, on the branch that has the plan's work.
func (d *Editor) FindDrop(ctx context.Context, r *repo.Repo, name string) (Drop, error) {
	p, err := d.Read(ctx)
	if err != nil {
		return Drop{}, err
	}
	f, err := p.Lookup(name)
	if err != nil {
		return Drop{}, err
	}
	checkout, err := r.HeadIfAny(ctx)
	if err != nil {
		return Drop{}, err
	}
	return FindDrop(ctx, r, cmp.Or(d.work.Head.Commit, checkout.Commit), p, f)
}

// AskDrop leaves the wish to drop a feature for a run to carry out.
func (d *Editor) AskDrop(f plan.Feature) error {
	return control.MailboxOf(d.project).AskDrop(d.files.Plan, f)
}

// MarkDropped skips a feature whose revert is on the branch, and removes all notes and wishes for it.
func (a *Active) MarkDropped(f plan.Feature) error {
	// Or Read would mark it done if an old version of the plan came back.
	if err := a.cmd.Ledger.ClearFreshFeature(a.Files.Plan, f.Description); err != nil {
		return err
	}
	if err := a.Files.EditPlan(func(p *plan.Plan) (*plan.Plan, error) { return p.Drop(f) }); err != nil {
		return err
	}
	mailbox := control.MailboxOf(a.cmd.State)
	if err := mailbox.RemoveNotes(mailbox.NotesOnlyFor(a.Files.Plan, f)); err != nil {
		return err
	}
	return mailbox.Withdraw(control.WishDrop, a.Files.Plan, f)
}

// UndoDrop is for a revert that has left the branch. The feature is done again, and waits to be dropped.
func (a *Active) UndoDrop(f plan.Feature) error {
	if err := control.MailboxOf(a.cmd.State).AskDrop(a.Files.Plan, f); err != nil {
		return err
	}
	return a.Files.EditPlan(func(p *plan.Plan) (*plan.Plan, error) {
		if now, _ := p.Find(f); !now.Skipped {
			return p, nil
		}
		p, err := p.Reopen(f)
		if err != nil {
			return nil, err
		}
		return p.MarkDone(f, -1)
	})
}
