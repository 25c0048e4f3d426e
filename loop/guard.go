package loop

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// undoProtected takes back what work has changed in protected files since before, and
// names them. It returns the work without those changes, and closes the snapshot that it
// replaces. during names what has been running.
func (l *loop) undoProtected(before, work *worktree.Snapshot, during string) (_ *worktree.Snapshot, undone []string, err error) {
	changed := work.Changed
	if before != l.base {
		if changed, err = l.workspace.Diff(l.linked, before, work); err != nil {
			return work, nil, err
		}
	}
	undone = slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !l.Protected.Protects(name) })
	if len(undone) == 0 {
		return work, nil, nil
	}
	allowed, err := l.workspace.Graft(l.linked, l.base, worktree.Graft{Onto: work, From: before, Take: undone})
	if err != nil {
		return work, nil, err
	}
	defer allowed.Close()
	if err := l.workspace.PutBack(l.linked, l.base, allowed, l.keeper(event.WhyUndone)); err != nil {
		return work, nil, err
	}
	l.noticef(event.Warning, "Changed while %s ran, and undone: %s; --allow-path PATH lets that path change",
		during, text.Line(text.List(undone), 1000))
	again, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return work, nil, err
	}
	work.Close()
	return again, undone, nil
}

// takeWork returns the files as an agent has left them, less what it may not change. It
// reports whether any of that is new to this iteration, and so worth a fix attempt. The
// caller closes the snapshot, even after an error.
func (it *iteration) takeWork(before *worktree.Snapshot) (work *worktree.Snapshot, news bool, err error) {
	submodules, err := it.restoreSubmodules()
	if err != nil {
		return nil, false, err
	}
	if work, err = it.workspace.Take(it.linked, it.base); err != nil {
		return nil, false, err
	}
	work, protected, err := it.undoProtected(before, work, "the agent")
	note := func(names []string, why string) {
		for _, name := range names {
			if change := name + " (" + why + ")"; !slices.Contains(it.undone, change) {
				it.undone, news = append(it.undone, change), true
			}
		}
	}
	note(protected, "protected")
	note(submodules, "a submodule")
	return work, news, err
}
