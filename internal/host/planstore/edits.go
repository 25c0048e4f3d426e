package planstore

import (
	"bytes"
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Edited is the outcome of an edit to one feature.
type Edited struct {
	Plan     *plan.Plan // after the edit
	Position int        // of the feature in it, from 1
	Changed  bool       // false if the feature was already as asked
	Unsent   error      // why the plan, though written, could not be sent to its store
}

// Add adds a feature, and starts the plan if there is none. It refuses a feature that would keep a sound plan from
// being run.
func (d *Editor) Add(ctx context.Context, f plan.Feature) (Edited, error) {
	return d.editOne(ctx, func(before *plan.Plan, unreadable error) (*plan.Plan, int, error) {
		if unreadable != nil {
			after, err := d.AddFirst(f, unreadable)
			if err != nil {
				return nil, 0, err
			}
			return after, 1, checkAddition(before, after)
		}
		after, added, err := before.Add(f)
		if err != nil {
			return nil, 0, err
		}
		return after, added.Position, checkAddition(before, after)
	})
}

// checkAddition returns why after cannot be run, unless before could not be run either. before may be nil.
func checkAddition(before, after *plan.Plan) error {
	if before != nil && before.CheckDependencies() != nil {
		return nil
	}
	return after.CheckDependencies()
}

// Block keeps the named feature from being built.
func (d *Editor) Block(ctx context.Context, name, reason string) (Edited, error) {
	return d.editNamed(ctx, name, func(before *plan.Plan, f plan.Feature) (*plan.Plan, error) {
		if !f.IsOpen() {
			return nil, problem.Usage("feature %s is not open, so there is nothing to block", f.ID).
				WithFix("first run `ralph-box plan reopen %s`", name)
		}
		return before.Block(f, reason, -1)
	})
}

// Unblock lets the named feature be tried again. An answer that is not empty is in each of its prompts from then on.
func (d *Editor) Unblock(ctx context.Context, name, answer string) (Edited, error) {
	return d.editNamed(ctx, name, func(before *plan.Plan, f plan.Feature) (*plan.Plan, error) {
		return d.unblock(before, f, answer)
	})
}

// UnblockFeature is Unblock for a feature that was read earlier.
func (d *Editor) UnblockFeature(ctx context.Context, f plan.Feature, answer string) (Edited, error) {
	return d.editOne(ctx, func(before *plan.Plan, unreadable error) (*plan.Plan, int, error) {
		if unreadable != nil {
			return nil, 0, unreadable
		}
		after, err := d.unblock(before, f, answer)
		return after, f.Position, err
	})
}

func (d *Editor) unblock(before *plan.Plan, f plan.Feature, answer string) (*plan.Plan, error) {
	after, err := before.Unblock(f)
	if err != nil || answer == "" {
		return after, err
	}
	if !f.IsOpen() {
		return nil, problem.Usage("feature %s is not open, so no prompt would have the answer", f.ID).
			WithFix("first run `ralph-box plan reopen %s`", f.ID)
	}
	if f.Blocked() {
		answer = "The feature was blocked: " + text.Line(f.BlockedReason, 600) + "\nThe user answers: " + answer
	}
	// The note comes first, since a run may take the feature as soon as it is free.
	return after, control.TellFeature(d.project, d.files.Plan, f, answer)
}

// MarkDone takes the user's word that the named feature is done. If it waited to be dropped, it now stays.
func (d *Editor) MarkDone(ctx context.Context, name string) (Edited, error) {
	edited, err := d.close(ctx, name, func(p *plan.Plan, f plan.Feature) (*plan.Plan, error) {
		p, err := p.Reopen(f) // if it was skipped
		if err != nil {
			return nil, err
		}
		return p.MarkDone(f, -1)
	})
	if err != nil {
		return edited, err
	}
	mailbox := control.MailboxOf(d.project)
	wishes := mailbox.Wishes(control.WishDrop, d.files.Plan, edited.Plan.Features[edited.Position-1])
	edited.Changed = edited.Changed || wishes != nil
	return edited, mailbox.RemoveNotes(wishes)
}

// Skip gives the named feature up.
func (d *Editor) Skip(ctx context.Context, name string) (Edited, error) {
	return d.close(ctx, name, func(p *plan.Plan, f plan.Feature) (*plan.Plan, error) { return p.Skip(f) })
}

// close takes any block off the named feature, and has a change end it. A feature that is done stays as it is.
func (d *Editor) close(
	ctx context.Context, name string, change func(*plan.Plan, plan.Feature) (*plan.Plan, error),
) (Edited, error) {
	return d.editNamed(ctx, name, func(before *plan.Plan, f plan.Feature) (*plan.Plan, error) {
		if f.Done {
			return before, nil
		}
		after, err := before.Unblock(f)
		if err != nil {
			return nil, err
		}
		if after, err = change(after, f); err != nil {
			return nil, err
		}
		mailbox := control.MailboxOf(d.project)
		return after, mailbox.RemoveNotes(mailbox.NotesOnlyFor(d.files.Plan, f))
	})
}

// Reopen has the named feature built again. If it waited to be dropped, it now stays.
func (d *Editor) Reopen(ctx context.Context, name string) (Edited, error) {
	return d.editNamed(ctx, name, func(before *plan.Plan, f plan.Feature) (*plan.Plan, error) {
		if err := d.RecordReopened(f); err != nil {
			return nil, err
		}
		mailbox := control.MailboxOf(d.project)
		if err := mailbox.Withdraw(control.WishDrop, d.files.Plan, f); err != nil {
			return nil, err
		}
		// A redo builds on the earlier commit, so without that the feature starts afresh.
		isLost := func(b ledger.Built) bool { return b.Description == f.Description }
		if slices.ContainsFunc(d.work.Lost, isLost) {
			if err := mailbox.Withdraw(control.WishRedo, d.files.Plan, f); err != nil {
				return nil, err
			}
		}
		return before.Reopen(f)
	})
}

// editNamed changes the feature with the given id or position.
func (d *Editor) editNamed(
	ctx context.Context, name string, change func(*plan.Plan, plan.Feature) (*plan.Plan, error),
) (Edited, error) {
	return d.editOne(ctx, func(before *plan.Plan, unreadable error) (*plan.Plan, int, error) {
		if unreadable != nil {
			return nil, 0, unreadable
		}
		f, err := before.Lookup(name)
		if err != nil {
			return nil, 0, err
		}
		after, err := change(before, f)
		return after, f.Position, err
	})
}

// A featureEdit gets the plan, or why it cannot be read. It returns the new plan and the changed feature's position.
type featureEdit func(before *plan.Plan, unreadable error) (after *plan.Plan, position int, err error)

func (d *Editor) editOne(ctx context.Context, edit featureEdit) (Edited, error) {
	var edited Edited
	unsent, err := d.Edit(ctx, func(before *plan.Plan, unreadable error) (*plan.Plan, error) {
		after, position, err := edit(before, unreadable)
		if err != nil {
			return nil, err
		}
		changed := before == nil || !bytes.Equal(after.Bytes(), before.Bytes())
		edited = Edited{Plan: after, Position: position, Changed: changed}
		return after, nil
	})
	edited.Unsent = unsent
	return edited, err
}
