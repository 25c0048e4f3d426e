package worktree

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
)

// CheckOut makes the folder a checkout of commit, whatever it holds, and returns that
// commit as Base does. Of what the commit lacks only the folders stay that keep names,
// which is given the commit's files. With an earlier base, which may be nil, the files
// that are right already are not written again.
func (w Workspace) CheckOut(ctx context.Context, commit string, earlier *Snapshot, keep func(names []string) []string) (*Snapshot, error) {
	base := &Snapshot{}
	if earlier != nil {
		base.index = earlier.index
	}
	return base, w.withGitDir(base.index, func(g gitDir) (err error) {
		if base.Tree, err = g.treeOf(ctx, commit); err != nil {
			return err
		}
		names, err := g.List(ctx, nil, "ls-tree", "-r", "-z", "--name-only", base.Tree)
		if err != nil {
			return err
		}
		slices.Sort(names)
		if err := w.removeAllBut(names, keep(names)); err != nil {
			return err
		}
		if err := g.Run(ctx, "read-tree", "--reset", "-u", base.Tree); err != nil {
			return err
		}
		if err := g.update(ctx, w.Rules.Pinned(), "--skip-worktree"); err != nil {
			return err
		}
		base.names = slices.DeleteFunc(names, w.Rules.IsReserved)
		base.index, err = g.readIndex()
		return err
	})
}

// removeAllBut takes the files' names in order.
func (w Workspace) removeAllBut(files, folders []string) (err error) {
	var unwanted []string
	w.Dir.Search(".", func(name string, info fs.FileInfo) bool {
		switch {
		case !info.IsDir():
			if _, wanted := slices.BinarySearch(files, name); !wanted || isSpecial(info) {
				unwanted = append(unwanted, name)
			}
		case slices.Contains(folders, name):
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

// Replace takes the files from a snapshot to a tree that comes from the host. pack has
// what the history lacks of that tree.
func (w Workspace) Replace(ctx context.Context, from *Snapshot, tree string, pack io.Reader) error {
	return w.withGitDir(from.index, func(g gitDir) error {
		if err := g.Stream(ctx, pack, nil, "index-pack", "--stdin"); err != nil {
			return err
		}
		return g.Run(ctx, "read-tree", "--reset", "-u", tree)
	})
}

// SaveLeftovers finds what a box that was cut off has left on top of commit. It gives keepWork
// the files, if they differ, and keepShelved what was only in the agent's git directory.
func (w Workspace) SaveLeftovers(ctx context.Context, commit string, keepWork, keepShelved Keeper) error {
	// Nothing tells any more what a filter wrote, so those files count as unchanged.
	w.Rules.Submodules, w.Rules.Filtered = w.Rules.Pinned(), nil
	if _, err := w.Tidy(ctx, nil); err != nil {
		return err
	}
	base, err := w.Base(ctx, commit, nil)
	if err != nil {
		return err
	}
	if err := w.Shelved(ctx, folder.Dir(w.Dir.Path(".git")), base, keepShelved); err != nil {
		return err
	}
	work, err := w.takeAnyhow(ctx, base, w.listWhole)
	if err != nil || work.Tree == base.Tree {
		return err
	}
	defer work.Close()
	return keepWork(work)
}

// Has reports whether the history has a commit.
func (w Workspace) Has(ctx context.Context, commit string) bool {
	return git.IsID(commit) && w.withGitDir(index{}, func(g gitDir) error { return g.Run(ctx, "cat-file", "-e", commit+"^{commit}") }) == nil
}

// Unpack lays a tar archive from the host over the checkout, and returns its files' names.
func (w Workspace) Unpack(in io.Reader) (names []string, err error) {
	root, err := os.OpenRoot(string(w.Dir))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for archive := tar.NewReader(in); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return names, nil
		}
		if err == nil {
			err = extract(root, header, archive)
		}
		if err != nil {
			return nil, err
		}
		names = append(names, header.Name)
	}
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := errors.Join(root.MkdirAll(path.Dir(header.Name), 0o777), root.RemoveAll(header.Name)); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	case tar.TypeDir:
		return root.Mkdir(header.Name, 0o777)
	}
	f, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE, fs.FileMode(header.Mode))
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
