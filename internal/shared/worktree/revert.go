package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// The names of the two sides in the markers of a revert's conflict.
const (
	branchSide  = "on-the-branch"
	withoutSide = "before-the-dropped-feature"
)

// Revert takes the changes of some commits, given the oldest first, out of a snapshot. It writes the result into the
// checkout, with markers where later work conflicts. The host's files stay as they are.
func (w Workspace) Revert(ctx context.Context, from *Snapshot, commits []string) (all Conflicts, err error) {
	err = w.withGitDir(from.index, func(g gitDir) error {
		if err := g.load(from); err != nil {
			return err
		}
		tree := from.Tree
		for _, commit := range slices.Backward(commits) {
			without, err := w.treeWithout(ctx, g, commit)
			if err != nil {
				return err
			}
			// Both sides get the commit as their parent, which makes it the base of the merge.
			sides := map[string]string{}
			for side, sideTree := range map[string]string{branchSide: tree, withoutSide: without} {
				id, err := g.OutputWithInput(ctx, side, "commit-tree", "-p", commit, sideTree)
				if err != nil {
					return err
				}
				sides["refs/heads/"+side] = id
			}
			if err := writeFiles(g.path, sides); err != nil {
				return err
			}
			merged, conflicts, hasConflicts, err := g.mergeBranches(ctx, branchSide, withoutSide)
			if err != nil {
				return err
			}
			if hasConflicts && len(conflicts.Files) == 0 { // as when a folder was split in two
				conflicts.Files = []string{"."}
			}
			tree = merged
			all.Sides = conflicts.Sides
			all.Files = append(all.Files, conflicts.Files...)
			all.Unmarked = append(all.Unmarked, conflicts.Unmarked...)
		}
		return g.Run(ctx, "read-tree", "--reset", "-u", tree)
	})
	slices.Sort(all.Files)
	all.Files = slices.Compact(all.Files)
	return all, err
}

// treeWithout returns the tree of a commit's parent, but with the host's files as the commit has them.
func (w Workspace) treeWithout(ctx context.Context, g gitDir, commit string) (string, error) {
	records, err := g.List(ctx, nil, "diff-tree", "-r", "-z", commit, commit+"^")
	if err != nil {
		return "", err
	}
	var entries []string
	for _, e := range parseRawDiff(records) {
		if !w.Rules.IsReserved(e.name) {
			entries = append(entries, indexInfo(e.newMode, e.newID, e.name))
		}
	}
	slices.Sort(entries) // removals come first, in case a file takes a folder's place
	g.Runner = g.WithEnv("GIT_INDEX_FILE=" + filepath.Join(g.path, "revert-index"))
	if err := g.Run(ctx, "read-tree", commit); err != nil {
		return "", err
	}
	if err := g.setEntries(ctx, entries, "--replace"); err != nil {
		return "", err
	}
	return g.Output(ctx, "write-tree")
}

// A CommitChange has the files that differ between two commits, as each has them.
type CommitChange struct{ Before, After gate.Tree }

// ChangeBetween reads those files that differ between two commits, and for which isWanted is true.
func (w Workspace) ChangeBetween(
	ctx context.Context, base *Snapshot, earlier, later string, isWanted func(name string) bool,
) (CommitChange, error) {
	before, after := map[string]string{}, map[string]string{}
	err := w.withGitDir(base.index, func(g gitDir) error {
		read := func(into map[string]string, from, to string) error {
			records, err := g.List(ctx, nil, "diff-tree", "-r", "-z", from, to)
			if err != nil {
				return err
			}
			for _, e := range parseRawDiff(records) {
				if isFile := strings.HasPrefix(e.newMode, "100"); !isFile || !isWanted(e.name) {
					continue
				}
				if into[e.name], err = g.Output(ctx, "cat-file", "blob", e.newID); err != nil {
					return err
				}
			}
			return nil
		}
		if err := read(before, later, earlier); err != nil {
			return err
		}
		return read(after, earlier, later)
	})
	return CommitChange{Before: gate.TreeOf(before), After: gate.TreeOf(after)}, err
}
