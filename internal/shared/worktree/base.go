package worktree

import (
	"context"
	"slices"
	"strings"
)

// Base returns a commit as a snapshot to measure changes from. An earlier
// base, which may be nil, saves reading the files that are the same in both.
func (w Workspace) Base(ctx context.Context, commit string, earlier *Snapshot) (*Snapshot, error) {
	base := &Snapshot{}
	if earlier != nil {
		base.index = earlier.index
	}
	return base, w.withGitDir(base.index, func(g gitDir) (err error) {
		if base.Tree, err = g.treeOf(ctx, commit); err != nil {
			return err
		}
		if err := g.Run(ctx, "read-tree", "--reset", base.Tree); err != nil {
			return err
		}
		// Git here would take these for modified, and the agent's git would
		// overwrite them.
		if err := g.update(ctx, w.Rules.Pinned(), "--skip-worktree"); err != nil {
			return err
		}
		base.index, err = g.refresh(ctx)
		return err
	})
}

// AsBase returns a snapshot as Base would once its tree is committed.
func (w Workspace) AsBase(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	base := &Snapshot{Tree: s.Tree, names: s.names, index: s.index}
	if !s.index.isLarge() { // to read a few files again costs less than a process
		return base, nil
	}
	return base, w.withGitDir(s.index, func(g gitDir) (err error) {
		base.index, err = g.refresh(ctx)
		return err
	})
}

// Follow is Base for a commit that should differ from an earlier base only in
// reserved paths. If it does, no file needs a second look.
func (w Workspace) Follow(ctx context.Context, commit string, earlier *Snapshot) (*Snapshot, error) {
	base, differsElsewhere := &Snapshot{index: earlier.index, names: earlier.names}, false
	err := w.withGitDir(earlier.index, func(g gitDir) error {
		records, err := g.List(ctx, nil, "diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", commit, "--")
		if err != nil {
			return err
		}
		var committed []string
		for record := range slices.Chunk(records, 2) {
			if differsElsewhere = !w.Rules.IsReserved(record[1]); differsElsewhere {
				return nil
			}
			fields := strings.Fields(record[0][1:]) // the commit's mode, the index's, the commit's id, the index's, status
			committed = append(committed, fields[0]+" "+fields[2]+"\t"+record[1])
		}
		if _, err := g.List(ctx, committed, "update-index", "-z", "--index-info"); err != nil {
			return err
		}
		if base.Tree, err = g.treeOf(ctx, commit); err != nil {
			return err
		}
		base.index, err = g.readIndex()
		return err
	})
	if differsElsewhere {
		return w.Base(ctx, commit, earlier)
	}
	return base, err
}

func (g gitDir) treeOf(ctx context.Context, commit string) (string, error) {
	return g.Output(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// refresh spares later snapshots the reading of files that were only touched.
func (g gitDir) refresh(ctx context.Context) (index, error) {
	if err := g.Run(ctx, "update-index", "-q", "--refresh"); err != nil {
		return index{}, err
	}
	return g.readIndex()
}
