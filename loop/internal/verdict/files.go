package verdict

import (
	"cmp"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// putBack makes the files match a snapshot again, and names those that did not. The host saves what
// is undone.
func (e *evaluation) putBack(files *worktree.Snapshot) (written []string, err error) {
	err = e.checkout.PutBack(files, func(found *worktree.Snapshot) error {
		names, err := e.checkout.Diff(files, found)
		if err != nil {
			return err
		}
		written = append(written, names...)
		return e.checkout.Saver(event.SaveGateWrites)(found)
	})
	slices.Sort(written)
	return slices.Compact(written), err
}

// keepOnly adds to the work those of a command's changes that are wanted, and puts the others back.
// It names all the files that the command wrote.
func (e *evaluation) keepOnly(keep func(name string) bool) (written []string, err error) {
	found, err := e.checkout.SnapshotToSave()
	if err != nil {
		return nil, err
	}
	defer found.Close()
	if found.Tree == e.work().Tree {
		return nil, nil
	}
	if written, err = e.checkout.Diff(e.work(), found); err != nil {
		return nil, err
	}
	if kept := filter(written, keep); len(kept) > 0 {
		work, err := e.checkout.ApplyOverlay(worktree.Overlay{Onto: e.work(), From: found, Copy: kept})
		if err != nil {
			return nil, err
		}
		e.replaceWork(work)
		e.changed = work.Changed
	}
	_, err = e.putBack(e.work())
	return written, err
}

// onVariant replaces the work on disk with a variant of it for as long as do runs.
func (e *evaluation) onVariant(overlay worktree.Overlay, do func(variant *worktree.Snapshot) error) error {
	variant, err := e.checkout.ApplyOverlay(overlay)
	if err != nil {
		return err
	}
	defer variant.Close()
	return e.withFiles(variant, func() error { return do(variant) })
}

// withFiles puts a snapshot on disk for as long as do runs. It goes in the project's own folder, since
// installed dependencies look for it there. The host holds a copy of the work meanwhile.
func (e *evaluation) withFiles(variant *worktree.Snapshot, do func() error) error {
	if variant.Tree == e.work().Tree {
		return do()
	}
	if e.setAside != e.work().Tree {
		if err := e.checkout.Saver(event.SaveSetAside)(e.work()); err != nil {
			return err
		}
		e.setAside = e.work().Tree
	}
	err := e.swap(e.work(), variant)
	if err == nil {
		err = do()
	}
	backErr := e.swap(variant, e.work())
	return cmp.Or(backErr, err)
}

// swap takes the files from one snapshot to another. If they no longer match the first, the host
// saves them.
func (e *evaluation) swap(from, to *worktree.Snapshot) error {
	return e.checkout.PutBack(to, func(found *worktree.Snapshot) error {
		if found.Tree == from.Tree {
			return nil
		}
		return e.checkout.Saver(event.SaveGateWrites)(found)
	})
}

// filter returns the elements for which keep is true, in a new slice.
func filter[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, element := range all {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}
