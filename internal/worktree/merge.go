package worktree

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/ralph-box/ralph-box/internal/git"
)

// The names of the two sides in a conflict's markers.
const (
	ourSide   = "this-feature"
	theirSide = "landed-meanwhile"
)

// CanMerge reports whether git is new enough for Merge, which takes 2.38.
func (w Workspace) CanMerge(ctx context.Context, commit string) bool {
	return w.withGitDir(index{}, func(g gitDir) error { return g.Run(ctx, "merge-tree", "--write-tree", commit, commit) }) == nil
}

// Merge takes the files from work, a snapshot on the commit base, to that work on
// the later commit tip. It names the files that are left with a conflict.
func (w Workspace) Merge(ctx context.Context, work *Snapshot, base, tip string) (conflicts []string, err error) {
	err = w.withGitDir(work.index, func(g gitDir) error {
		if err := g.load(ctx, work); err != nil {
			return err
		}
		ours, err := g.Feed(ctx, "Work", "commit-tree", "-p", base, work.Tree)
		if err == nil {
			err = writeFiles(g.path, map[string]string{"refs/heads/" + ourSide: ours, "refs/heads/" + theirSide: tip})
		}
		if err != nil {
			return err
		}
		result, err := g.List(ctx, nil, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ourSide, theirSide)
		if err != nil && !git.IsNo(err) || len(result) == 0 {
			return errors.Join(errors.New("the work cannot be merged"), err)
		}
		if conflicts = result[1:]; err != nil && len(conflicts) == 0 { // as when a folder was split
			conflicts = work.Changed
		}
		return g.Run(ctx, "read-tree", "--reset", "-u", result[0])
	})
	return conflicts, err
}

// MoveFiles takes the files from a snapshot to a commit, and keeps nothing of the snapshot.
func (w Workspace) MoveFiles(ctx context.Context, from *Snapshot, commit string) error {
	return w.withGitDir(from.index, func(g gitDir) error { return g.Run(ctx, "read-tree", "--reset", "-u", commit) })
}

// Unresolved returns those of the files that still have a marker of Merge's.
func (w Workspace) Unresolved(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		file, _ := w.Dir.Read(name)
		return !bytes.Contains(file.Data, []byte("<<<<<<< "+ourSide)) && !bytes.Contains(file.Data, []byte(">>>>>>> "+theirSide))
	})
}
