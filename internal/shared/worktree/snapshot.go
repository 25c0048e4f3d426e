package worktree

import (
	"context"
	"io"
	"os"
)

// A Snapshot is a git tree with all that is needed to send it to the host or to restore it. It has the reserved
// paths as they were committed, whatever is on disk.
type Snapshot struct {
	Tree           string
	Changed        []string // the paths that differ from the base
	Unstorable     []string // left out because git cannot store them, such as a nested .git
	IgnoredAtStart []string // left out because they were ignored when the run began

	index index
	names []string // its files without the reserved ones, sorted; nil until they are needed
	pack  *pack    // the objects that the base lacks; nil if there are none
}

// Pack returns a git pack of the objects that the snapshot adds to its base, or nil if there are none.
func (s *Snapshot) Pack() io.Reader {
	if s.pack == nil {
		return nil
	}
	return readFromStart(s.pack.objects)
}

// Close frees the snapshot's objects.
func (s *Snapshot) Close() {
	if s != nil && s.pack != nil {
		s.pack.close()
	}
}

// TakeSnapshot takes a snapshot of the files as git would commit them on top of base.
func (w Workspace) TakeSnapshot(ctx context.Context, base *Snapshot) (*Snapshot, error) {
	return w.take(ctx, base, w.listVisible)
}

// TakeSnapshotToSave takes a snapshot in order to save the work, which must succeed whatever an agent has done. It
// renames the files that git cannot store, and overrides the attributes that git cannot apply.
func (w Workspace) TakeSnapshotToSave(ctx context.Context, base *Snapshot) (*Snapshot, error) {
	return w.takeForSaving(ctx, base, w.listVisible)
}

// takeForSaving is take with the remedies that saving needs.
func (w Workspace) takeForSaving(ctx context.Context, base *Snapshot, list changeLister) (*Snapshot, error) {
	listStorable := func(ctx context.Context, g gitDir) (changes, error) {
		for {
			c, err := list(ctx, g)
			if err != nil || len(c.refused) == 0 {
				return c, err
			}
			if err := w.renameUnstorable(c.refused); err != nil {
				return c, err
			}
		}
	}
	s, err := w.take(ctx, base, listStorable)
	if err != nil && ctx.Err() == nil {
		w.Rules.InfoAttributes += "\n* !working-tree-encoding\n"
		return w.take(ctx, base, listStorable)
	}
	return s, err
}

// renameUnstorable gives each entry an unused name that git can store.
func (w Workspace) renameUnstorable(names []string) error {
	root, err := os.OpenRoot(string(w.Dir))
	if err != nil {
		return err
	}
	defer root.Close()
	exists := func(name string) bool {
		_, err := root.Lstat(name)
		return err == nil
	}
	for _, name := range names {
		newName := name + "-saved"
		for exists(newName) {
			newName += "-again"
		}
		if err := root.Rename(name, newName); err != nil {
			return err
		}
	}
	return nil
}

// A changeLister decides which changes go into a snapshot.
type changeLister func(context.Context, gitDir) (changes, error)

func (w Workspace) take(ctx context.Context, base *Snapshot, list changeLister) (*Snapshot, error) {
	s := &Snapshot{Tree: base.Tree, index: base.index, names: base.names}
	try := func(g gitDir) error {
		c, err := list(ctx, g)
		if err != nil {
			return err
		}
		filtered := w.Rules.ChangedFiltered(w.Dir)
		s.Changed = append(c.paths(), filtered...)
		s.Unstorable = c.refused
		s.IgnoredAtStart = c.withheld
		if len(s.Changed) == 0 {
			return nil
		}
		if err := g.update(ctx, filtered, "--no-skip-worktree"); err != nil {
			return err
		}
		return w.record(ctx, g, base, s)
	}
	err := w.withGitDir(base.index, try)
	if err != nil && ctx.Err() == nil {
		// The usual causes are a chmod, and a file that was removed while git read it.
		w.Dir.RestorePermissions()
		err = w.withGitDir(base.index, try)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// record adds the paths in s.Changed to the index of g, and completes s from it.
func (w Workspace) record(ctx context.Context, g gitDir, base, s *Snapshot) error {
	present, gone, err := SplitPresent(w.Dir, s.Changed)
	if err != nil {
		return err
	}
	if err := g.update(ctx, gone, "--force-remove"); err != nil {
		return err
	}
	if err := g.update(ctx, present, "--add", "--replace"); err != nil {
		return err
	}
	if base.names != nil {
		s.names = updateSorted(base.names, gone, present)
	}
	return g.writeSnapshot(ctx, base, s)
}

// writeSnapshot writes the index of g as a tree, and stores that tree, the index and the new objects in s.
func (g gitDir) writeSnapshot(ctx context.Context, base, s *Snapshot) error {
	var err error
	s.Tree, err = g.Output(ctx, "write-tree")
	if err != nil {
		return err
	}
	s.index, err = g.readIndex()
	if err != nil {
		return err
	}
	if s.Tree != base.Tree {
		s.pack, err = g.makePack(ctx, s.Tree, base.Tree)
	}
	return err
}

// Diff names the files that differ between two snapshots.
func (w Workspace) Diff(ctx context.Context, a, b *Snapshot) (names []string, err error) {
	err = w.withGitDir(index{}, func(g gitDir) error {
		if err := g.load(a, b); err != nil {
			return err
		}
		names, err = g.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", a.Tree, b.Tree)
		return err
	})
	return names, err
}

// isUnchanged is a quick check that the files are still as s has them. It may return false although they are.
func (w Workspace) isUnchanged(ctx context.Context, s *Snapshot) bool {
	var c changes
	err := w.withGitDir(s.index, func(g gitDir) (err error) {
		c, err = w.listVisible(ctx, g)
		return err
	})
	return err == nil && len(c.paths()) == 0 && len(c.refused) == 0 && len(w.Rules.ChangedFiltered(w.Dir)) == 0
}
