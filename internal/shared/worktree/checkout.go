package worktree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// CheckOut makes the folder a checkout of commit, whatever it held before, and returns the commit's base. It removes
// everything that the commit lacks, except for the folders that keepFolders returns when given the commit's files.
// With an earlier base, which may be nil, it does not rewrite the files that are already right.
func (w Workspace) CheckOut(
	ctx context.Context, commit string, earlier *Snapshot, keepFolders func(names []string) []string,
) (*Snapshot, error) {
	return w.makeBase(ctx, commit, earlier, func(g gitDir, base *Snapshot) error {
		names, err := g.List(ctx, nil, "ls-tree", "-r", "-z", "--name-only", base.Tree)
		if err != nil {
			return err
		}
		slices.Sort(names)
		if err := w.removeAllBut(names, keepFolders(names)); err != nil {
			return err
		}
		if err := g.Run(ctx, "read-tree", "--reset", "-u", base.Tree); err != nil {
			return err
		}
		base.names = slices.DeleteFunc(names, w.Rules.IsReserved)
		return w.skipExternalPaths(ctx, g)
	})
}

// removeAllBut removes everything in the checkout except the given files, which must be sorted, and the given folders.
func (w Workspace) removeAllBut(files, folders []string) (err error) {
	var unwanted []string
	w.Dir.Search(".", func(name string, info fs.FileInfo) bool {
		switch {
		case !info.IsDir():
			if _, wanted := slices.BinarySearch(files, name); !wanted || isSpecial(info) {
				unwanted = append(unwanted, name)
			}
		case slices.Contains(folders, name): // kept with all that is in it
		case name == "." || hasFolder(files, name):
			w.resetMode(name, info)
			return true
		default:
			unwanted = append(unwanted, name)
		}
		return false
	})
	for _, name := range unwanted {
		err = errors.Join(err, w.remove(name))
	}
	return err
}

// hasFolder reports whether any of the sorted names lies in dir.
func hasFolder(names []string, dir string) bool {
	i, _ := slices.BinarySearch(names, dir+"/")
	return i < len(names) && strings.HasPrefix(names[i], dir+"/")
}

// remove deletes whatever stands at name, even if that was made read-only.
func (w Workspace) remove(name string) error {
	if os.RemoveAll(w.Dir.Path(name)) == nil {
		return nil
	}
	return folder.Dir(w.Dir.Path(name)).Remove()
}

// SwitchToTree changes the files from those of a snapshot to those of a tree that comes from the host. pack holds the
// tree's objects that the history lacks.
func (w Workspace) SwitchToTree(ctx context.Context, from *Snapshot, tree string, pack io.Reader) error {
	return w.withGitDir(from.index, func(g gitDir) error {
		if err := g.Stream(ctx, pack, nil, "index-pack", "--stdin"); err != nil {
			return err
		}
		return g.Run(ctx, "read-tree", "--reset", "-u", tree)
	})
}
