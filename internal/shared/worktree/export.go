package worktree

import (
	"context"
	"io"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// WritePatch writes the changes from one snapshot to another, as git diff shows them.
func (w Workspace) WritePatch(ctx context.Context, from, to *Snapshot, patch io.Writer) error {
	w.Rules.InfoAttributes += "\n* !diff\n" // or a .gitattributes could have any file count as binary
	return w.withGitDir(index{}, func(g gitDir) error {
		if err := g.load(from, to); err != nil {
			return err
		}
		return g.Stream(ctx, nil, patch, "diff-tree", "-r", "--patch", "--find-renames", from.Tree, to.Tree)
	})
}

// Export writes the files of a snapshot to an empty folder, without the reserved ones and those for which omit is true.
func (w Workspace) Export(ctx context.Context, s *Snapshot, to folder.Dir, omit func(name string) bool) error {
	w.Dir = to
	return w.withGitDir(s.index, func(g gitDir) error {
		if err := g.load(s); err != nil {
			return err
		}
		names, err := g.List(ctx, nil, "ls-files", "-z")
		if err != nil {
			return err
		}
		names = slices.DeleteFunc(names, func(name string) bool { return w.Rules.IsReserved(name) || omit(name) })
		if len(names) == 0 {
			return nil
		}
		// The index marks the files that git leaves alone in the checkout, and checkout-index refuses those.
		if err := g.Run(ctx, "read-tree", s.Tree); err != nil {
			return err
		}
		_, err = g.List(ctx, names, "checkout-index", "-z", "--stdin")
		return err
	})
}
