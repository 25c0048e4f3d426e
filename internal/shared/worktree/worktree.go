// Package worktree keeps a box's checkout: it fills it, takes snapshots of its files
// and puts them back.
//
// The agent runs as the same user as the code here, so nothing on disk is
// trusted between two calls. Each call makes a git directory from the host's
// rules and throws it away; a snapshot's index lives in memory, and its objects
// in a file without a name.
package worktree

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// A Workspace is a project's folder under a run's rules.
type Workspace struct {
	Dir     folder.Dir
	History string // an object store that has the commits
	Temp    string // a directory outside the project; empty for the system's
	Rules   Rules
}

// A Snapshot is a git tree with all that is needed to send or restore it.
// Reserved paths are in it as they were committed.
type Snapshot struct {
	Tree     string
	Changed  []string // against the commit
	Refused  []string // left out because git does not store them, such as a nested .git
	Withheld []string // left out because they were ignored when the run began

	index index
	names []string // of its files but the reserved, sorted; nil until they are known
	pack  *pack    // what the commit lacks; nil if nothing
}

// Pack returns the objects that the snapshot adds to its commit.
func (s *Snapshot) Pack() io.Reader {
	if s.pack == nil {
		return nil
	}
	return whole(s.pack.objects)
}

// Close frees the snapshot's objects.
func (s *Snapshot) Close() {
	if s != nil && s.pack != nil {
		s.pack.close()
	}
}

// Take returns the files as git would commit them on top of base.
func (w Workspace) Take(ctx context.Context, base *Snapshot) (*Snapshot, error) {
	return w.take(ctx, base, w.listVisible)
}

// TakeToKeep is Take for saving, which must not fail over what an agent has done.
// It renames what git refuses, and overrides attributes that git cannot apply.
func (w Workspace) TakeToKeep(ctx context.Context, base *Snapshot) (*Snapshot, error) {
	return w.takeAnyhow(ctx, base, w.listVisible)
}

func (w Workspace) takeAnyhow(ctx context.Context, base *Snapshot, list lister) (*Snapshot, error) {
	storable := func(ctx context.Context, g gitDir) (changes, error) {
		for {
			c, err := list(ctx, g)
			if err != nil || len(c.refused) == 0 {
				return c, err
			}
			if err := w.rename(c.refused); err != nil {
				return c, err
			}
		}
	}
	s, err := w.take(ctx, base, storable)
	if err != nil && ctx.Err() == nil {
		w.Rules.InfoAttributes += "\n* !working-tree-encoding\n"
		return w.take(ctx, base, storable)
	}
	return s, err
}

func (w Workspace) rename(refused []string) error {
	root, err := os.OpenRoot(string(w.Dir))
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range refused {
		plain := name + "-saved"
		for _, err := root.Lstat(plain); err == nil; _, err = root.Lstat(plain) {
			plain += "-again"
		}
		if err := root.Rename(name, plain); err != nil {
			return err
		}
	}
	return nil
}

type lister func(context.Context, gitDir) (changes, error)

func (w Workspace) take(ctx context.Context, base *Snapshot, list lister) (*Snapshot, error) {
	s := &Snapshot{Tree: base.Tree, index: base.index, names: base.names}
	once := func(g gitDir) error {
		c, err := list(ctx, g)
		if err != nil {
			return err
		}
		filtered := w.Rules.ChangedFiltered(w.Dir)
		s.Changed, s.Refused, s.Withheld = append(c.paths(), filtered...), c.refused, c.withheld
		if len(s.Changed) == 0 {
			return nil
		}
		if err := g.update(ctx, filtered, "--no-skip-worktree"); err != nil {
			return err
		}
		return w.record(ctx, g, base, s)
	}
	err := w.withGitDir(base.index, once)
	if err != nil && ctx.Err() == nil {
		// A chmod is the usual cause, or a file that went while git read it.
		w.Dir.Unlock()
		err = w.withGitDir(base.index, once)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// record stores s.Changed, and fills in the rest of s.
func (w Workspace) record(ctx context.Context, g gitDir, base, s *Snapshot) error {
	present, gone, err := SplitPresent(w.Dir, s.Changed)
	if err != nil {
		return err
	}
	if err := errors.Join(g.update(ctx, gone, "--force-remove"), g.update(ctx, present, "--add", "--replace")); err != nil {
		return err
	}
	if base.names != nil {
		s.names = patched(base.names, gone, present)
	}
	return g.seal(ctx, base, s)
}

// seal gives s the tree, the index and the new objects of g.
func (g gitDir) seal(ctx context.Context, base, s *Snapshot) (err error) {
	if s.Tree, err = g.Output(ctx, "write-tree"); err != nil {
		return err
	}
	if s.index, err = g.readIndex(); err != nil || s.Tree == base.Tree {
		return err
	}
	s.pack, err = g.makePack(ctx, s.Tree, base.Tree)
	return err
}

// Diff names the files that differ between two snapshots.
func (w Workspace) Diff(ctx context.Context, a, b *Snapshot) (names []string, err error) {
	err = w.withGitDir(index{}, func(g gitDir) error {
		if err := errors.Join(g.load(a), g.load(b)); err != nil {
			return err
		}
		names, err = g.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", a.Tree, b.Tree)
		return err
	})
	return names, err
}

// matches is a quick check that the files are still as s has them. It may
// answer no when they are.
func (w Workspace) matches(ctx context.Context, s *Snapshot) bool {
	var c changes
	err := w.withGitDir(s.index, func(g gitDir) (err error) {
		c, err = w.listVisible(ctx, g)
		return err
	})
	return err == nil && len(c.paths()) == 0 && len(c.refused) == 0 && len(w.Rules.ChangedFiltered(w.Dir)) == 0
}
