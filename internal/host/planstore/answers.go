package planstore

import (
	"context"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/control"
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
