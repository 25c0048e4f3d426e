package worktree

import (
	"context"
)

// BaseOf returns the snapshot of a commit, from which changes can be measured. It writes no file. With an earlier
// base, which may be nil, it need not read the files that are the same in both.
func (w Workspace) BaseOf(ctx context.Context, commit string, earlier *Snapshot) (*Snapshot, error) {
	return w.makeBase(ctx, commit, earlier, func(g gitDir, base *Snapshot) error {
		return w.resetIndex(ctx, g, base.Tree)
	})
}

// makeBase returns the snapshot of a commit. It calls fillIndex with the earlier base's index, if there is one, and
// with a snapshot that so far has only its Tree. fillIndex must make the index match that tree.
func (w Workspace) makeBase(
	ctx context.Context, commit string, earlier *Snapshot, fillIndex func(g gitDir, base *Snapshot) error,
) (*Snapshot, error) {
	base := &Snapshot{}
	if earlier != nil {
		base.index = earlier.index
	}
	err := w.withGitDir(base.index, func(g gitDir) (err error) {
		base.Tree, err = g.Output(ctx, "rev-parse", "--verify", commit+"^{tree}")
		if err != nil {
			return err
		}
		if err := fillIndex(g, base); err != nil {
			return err
		}
		base.index, err = g.readIndex()
		return err
	})
	return base, err
}

// resetIndex makes the index of g match a tree, and leaves the files alone.
func (w Workspace) resetIndex(ctx context.Context, g gitDir, tree string) error {
	if err := g.Run(ctx, "read-tree", "--reset", tree); err != nil {
		return err
	}
	if err := w.skipExternalPaths(ctx, g); err != nil {
		return err
	}
	return g.refresh(ctx)
}

// skipExternalPaths tells git not to look at submodules and filtered files. Otherwise a snapshot would take them for
// modified, and the agent's git would overwrite them.
func (w Workspace) skipExternalPaths(ctx context.Context, g gitDir) error {
	return g.update(ctx, w.Rules.ExternalPaths(), "--skip-worktree")
}

// refresh updates the file times in the index, so that later snapshots need not read files that were only touched.
func (g gitDir) refresh(ctx context.Context) error {
	return g.Run(ctx, "update-index", "-q", "--refresh")
}

// PromoteToBase turns a snapshot into the base that its tree will have once it is committed.
func (w Workspace) PromoteToBase(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	base := &Snapshot{Tree: s.Tree, names: s.names, index: s.index}
	if !s.index.isLarge() { // reading a few files again costs less than starting git
		return base, nil
	}
	err := w.withGitDir(s.index, func(g gitDir) (err error) {
		if err := g.refresh(ctx); err != nil {
			return err
		}
		base.index, err = g.readIndex()
		return err
	})
	return base, err
}

// AdvanceBase returns the base of a commit that is expected to differ from an earlier base only in reserved paths, such
// as the plan. In that case it reads no file. The result is right for any other commit too.
func (w Workspace) AdvanceBase(ctx context.Context, commit string, earlier *Snapshot) (*Snapshot, error) {
	return w.makeBase(ctx, commit, earlier, func(g gitDir, base *Snapshot) error {
		records, err := g.List(ctx, nil,
			"diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", commit, "--")
		if err != nil {
			return err
		}
		var entries []string
		for _, d := range parseRawDiff(records) {
			if !w.Rules.IsReserved(d.name) {
				return w.resetIndex(ctx, g, base.Tree)
			}
			entries = append(entries, indexInfo(d.oldMode, d.oldID, d.name)) // the old side is the commit
		}
		base.names = earlier.names
		return g.setEntries(ctx, entries)
	})
}
