package run

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// save keeps a tree that the box is about to remove.
func (r *run) save(l link.Leftovers, pack *upload) error {
	switch l.Why {
	case event.WhySnapshot:
		return r.takeSnapshot(l.Tree, pack)
	case event.WhyRecovered, event.WhyShelved:
		if l.Parent != "" {
			return r.saveRecovered(l, pack)
		}
	case event.WhyGateWrites, event.WhySetAside:
		if r.visiting && !r.selection.Fix { // the user still has these files
			return nil
		}
	case event.WhyRejected, event.WhyUnfinished, event.WhyUndone:
	default:
		return fmt.Errorf("the box wants to save work as %q", text.Line(string(l.Why), 40))
	}
	return r.keep(l, r.base, pack)
}

// saveRecovered keeps what a killed box has left in its workspace, unless that is committed
// or saved already. If this run has lost that box, it is the iteration's unfinished work.
func (r *run) saveRecovered(l link.Leftovers, pack *upload) error {
	if !git.IsID(l.Tree) || !r.Repo.HasCommit(r.lasting, l.Parent) {
		return errors.New("the work began at a commit that the repository lacks")
	}
	if l.Why != event.WhyShelved {
		l.Why = event.WhyRecovered
	}
	if r.current != nil && l.Why == event.WhyRecovered {
		l.Why = event.WhyUnfinished
	}
	if r.Repo.Receive(r.lasting, l.Parent, l.Tree, pack) == nil {
		changed, err := r.Repo.Changed(r.lasting, r.head.Commit, l.Tree)
		if err == nil && len(slices.DeleteFunc(changed, r.files.IsReserved)) == 0 {
			return nil
		}
		if l.Why != event.WhyUnfinished && r.Repo.IsSaved(r.lasting, l.Tree) {
			return nil
		}
	}
	return r.keep(l, l.Parent, pack)
}

// keep stores a tree, and tells of it.
func (r *run) keep(l link.Leftovers, parent string, pack *upload) error {
	saved, err := r.store(l, parent, pack)
	if saved.Ref == "" {
		return err
	}
	if l.Why == event.WhySetAside {
		r.setAside = append(r.setAside, saved)
		return nil
	}
	if it := r.current; it != nil && it.saved == nil && (l.Why == event.WhyRejected || l.Why == event.WhyUnfinished) {
		it.saved = &saved
	}
	e := r.stamp(saved)
	e.Feature = cmp.Or(e.Feature, text.Line(l.Feature, 100))
	r.announce(e)
	return nil
}

// store puts a tree under refs/ralph/, as one commit on top of parent. If the repository
// cannot take it, it goes to the state folder: the result then has no ref, and the run ends.
func (r *run) store(l link.Leftovers, parent string, pack *upload) (saved event.WorkSaved, err error) {
	name, message := r.describeSaved(l.Why)
	if err = r.Repo.Receive(r.lasting, parent, l.Tree, pack.rewound()); err == nil {
		saved.Ref, saved.Commit, err = r.Repo.Keep(r.lasting, name, l.Tree, parent, message)
	}
	if err == nil {
		saved.Why = l.Why
		return saved, nil
	}
	if !git.IsID(l.Tree) || pack.size == 0 {
		return event.WorkSaved{}, err
	}
	unsaved := state.Unsaved{Name: name, Message: message, Tree: l.Tree, Parent: parent, Why: string(l.Why)}
	path, keepErr := r.State.KeepUnsaved(unsaved, pack.rewound())
	if keepErr != nil {
		r.noticef(event.Warning, "Neither the repository nor the state folder can take the work, so it is only in the box's workspace")
		return event.WorkSaved{}, err
	}
	r.noticef(event.Warning, "The repository cannot take the work, so it is kept in %s; the next run puts it under refs/ralph/", path)
	r.end(err)
	return event.WorkSaved{}, nil
}

// importUnsaved gives the repository the work that it could not take before.
func (r *run) importUnsaved() {
	for _, u := range r.State.Unsaved() {
		if err := r.importOne(u); err != nil {
			r.noticef(event.Warning, "The work in %s stays there: %v", u.Pack, err)
		}
	}
}

func (r *run) importOne(u state.Unsaved) error {
	pack, err := os.Open(u.Pack)
	if err != nil {
		return err
	}
	defer pack.Close()
	if err := r.Repo.Receive(r.lasting, u.Parent, u.Tree, pack); err != nil {
		return err
	}
	saved := event.WorkSaved{Why: event.Why(u.Why)}
	if saved.Ref, saved.Commit, err = r.Repo.Keep(r.lasting, u.Name, u.Tree, u.Parent, u.Message); err != nil {
		return err
	}
	r.emit(saved)
	return r.State.DropUnsaved(u)
}

// describeSaved returns the name below refs/ralph/ and the message for saved work.
func (r *run) describeSaved(why event.Why) (name, message string) {
	name, message = string(why), fmt.Sprintf("Keep %s work", why)
	if it := r.current; it != nil {
		name = fmt.Sprintf("%d-%s-%s", it.number, repo.Slug(it.feature.ID, 30), why)
		message += fmt.Sprintf(" on %s: %s", it.feature.ID, text.Line(it.feature.Description, 200))
	}
	return r.id + "/" + name, message + "\n"
}

// dropSetAside is for when that work is back in the project, or saved again.
func (r *run) dropSetAside() {
	for _, saved := range r.setAside {
		_ = r.Repo.Drop(r.lasting, saved.Ref) // one too many does no harm
	}
	r.setAside = nil
}

// settleSetAside tells of the work that a box may not have put back.
func (r *run) settleSetAside(isSettled bool) {
	if isSettled {
		r.dropSetAside()
	}
	for _, saved := range r.setAside {
		r.emit(saved)
	}
	r.setAside = nil
}
