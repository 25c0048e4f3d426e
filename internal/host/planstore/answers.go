package planstore

import (
	"context"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Tell leaves a note for every prompt of the named feature, which must be open.
func (d *Editor) Tell(ctx context.Context, name, note string) (control.TellResult, error) {
	p, err := d.Read(ctx)
	if err != nil {
		return control.TellResult{}, err
	}
	f, err := p.Lookup(name)
	switch {
	case err != nil:
		return control.TellResult{}, err
	case f.Done:
		return control.TellResult{}, problem.Usage("feature %s is done, so no prompt would have the note", f.ID).
			WithFix(`to have it changed, run: ralph-box redo %s "what to change"`, name)
	case f.Skipped:
		return control.TellResult{}, problem.Usage("feature %s is skipped, so no prompt would have the note", f.ID).
			WithFix("first run `ralph-box plan reopen %s`", name)
	}
	err = control.TellFeature(d.project, d.files.Plan, f, note)
	waiting := control.MailboxOf(d.project).NotesOnlyFor(d.files.Plan, f)
	_, running := d.project.LockHolder()
	return control.TellResult{Feature: f.ID, Waiting: len(waiting), Running: running}, err
}

// Redo opens the named feature again, with a comment for its prompts. If it is open for a redo already, it gets one
// more comment.
func (d *Editor) Redo(ctx context.Context, name, comment string) (Edited, error) {
	if strings.TrimSpace(comment) == "" {
		return Edited{}, problem.Usage("there is no comment").
			WithFix(`say what is to change: ralph-box redo %s "round half up"`, name)
	}
	return d.editNamed(ctx, name, func(before *plan.Plan, f plan.Feature) (*plan.Plan, error) {
		switch {
		case f.Skipped:
			return nil, problem.Usage("feature %s is skipped, so there is no work to redo", f.ID).
				WithFix("to have it built, run `ralph-box plan reopen %s`", name)
		case f.IsOpen() && !isSentBack(d.project, d.files.Plan, f):
			return nil, problem.Usage("feature %s is not built yet, so there is no work to redo", f.ID).
				WithFix(`leave it a note: ralph-box tell --feature %s "your note"`, name)
		}
		after, err := before.Reopen(f)
		if err != nil {
			return nil, err
		}
		if after, err = after.Unblock(f); err != nil {
			return nil, err
		}
		// The comment comes first, since a run may take the feature as soon as it is open.
		mailbox := control.MailboxOf(d.project)
		if f.Done { // a crash may have left comments that a commit has carried out
			if err := mailbox.Withdraw(control.WishRedo, d.files.Plan, f); err != nil {
				return nil, err
			}
		}
		if err := mailbox.AskRedo(d.files.Plan, f, comment); err != nil {
			return nil, err
		}
		if err := mailbox.Withdraw(control.WishDrop, d.files.Plan, f); err != nil {
			return nil, err
		}
		return after, d.RecordReopened(f)
	})
}

// ReopenIfSentBack opens a feature that has just been marked done, if a comment on it still waits.
func (a *Active) ReopenIfSentBack(f plan.Feature) error {
	if !f.InPlan() || control.MailboxOf(a.cmd.State).Wishes(control.WishRedo, a.Files.Plan, f) == nil {
		return nil
	}
	if err := a.cmd.Ledger.ClearFreshFeature(a.Files.Plan, f.Description); err != nil {
		return err
	}
	return a.Reopen([]plan.Feature{f}, nil)
}

// isSentBack reports whether a feature is open because the user has asked for a redo.
func isSentBack(project state.Project, planFile string, f plan.Feature) bool {
	return f.IsOpen() && control.MailboxOf(project).Wishes(control.WishRedo, planFile, f) != nil
}
