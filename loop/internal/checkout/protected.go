package checkout

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// UndoProtected undoes the changes to protected files since the snapshot before, and names them.
// It takes over work, a snapshot of the files as they are, and returns one without those changes.
// The caller closes that, even after an error. culprit names what has run, for the user.
func (c *Checkout) UndoProtected(before, work *worktree.Snapshot, culprit string) (
	allowed *worktree.Snapshot, undone []string, err error,
) {
	changed := work.Changed
	if before != c.base {
		if changed, err = c.Diff(before, work); err != nil {
			return work, nil, err
		}
	}
	undone = slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !c.protected.Protects(name) })
	if len(undone) == 0 {
		return work, nil, nil
	}

	target, err := c.ApplyOverlay(worktree.Overlay{Onto: work, From: before, Copy: undone})
	if err != nil {
		return work, nil, err
	}
	defer target.Close()
	if err := c.PutBack(target, c.Saver(event.SaveUndone)); err != nil {
		return work, nil, err
	}
	c.host.Emit(event.Noticef(event.Warning,
		"Changed while %s ran, and undone: %s; --allow-path PATH lets that path change",
		culprit, text.Line(text.List(undone), 1000)))
	if allowed, err = c.Snapshot(); err != nil {
		return work, nil, err
	}
	work.Close()
	return allowed, undone, nil
}

// Protects reports whether a path is one whose changes are undone.
func (c *Checkout) Protects(name string) bool { return c.protected.Protects(name) }
