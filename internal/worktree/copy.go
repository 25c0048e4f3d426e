package worktree

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
)

// CheckOut fills an empty folder with a commit, and History with the objects in
// pack, which must be all that the commit reaches.
func (w Workspace) CheckOut(ctx context.Context, commit string, pack io.Reader) error {
	if err := os.MkdirAll(path.Join(w.History, "pack"), 0o755); err != nil {
		return err
	}
	return w.withGitDir(index{}, func(g gitDir) error {
		if err := g.WithEnv("GIT_OBJECT_DIRECTORY="+w.History).Stream(ctx, pack, nil, "index-pack", "--stdin"); err != nil {
			return err
		}
		return g.Run(ctx, "read-tree", "--reset", "-u", commit)
	})
}

// PackExtras archives what a checkout of the objects alone would lack: the
// content of submodules, and of files that a filter writes, and some ignored ones.
func (w Workspace) PackExtras(out io.Writer, ignored []string) error {
	names := append(slices.Sorted(maps.Keys(w.Rules.Filtered)), ignored...)
	for _, dir := range w.Rules.Submodules {
		names = append(names, slices.DeleteFunc(w.Dir.Names(dir), func(name string) bool { return w.refusedPart(name) != "" })...)
	}
	archive := tar.NewWriter(out)
	for _, name := range names {
		if err := w.addTo(archive, name); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (w Workspace) addTo(archive *tar.Writer, name string) error {
	if target, err := os.Readlink(w.Dir.Path(name)); err == nil {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target})
	}
	f, err := w.Dir.Open(name, os.O_RDONLY)
	if err != nil {
		return nil // a socket or the like, which no checkout has
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil {
		err = archive.WriteHeader(&tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: info.Size()})
	}
	if err == nil {
		_, err = io.Copy(archive, f)
	}
	return err
}

// UnpackExtras lays what PackExtras wrote over a checkout.
func (w Workspace) UnpackExtras(in io.Reader) error {
	root, err := os.OpenRoot(string(w.Dir))
	if err != nil {
		return err
	}
	defer root.Close()
	for archive := tar.NewReader(in); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = extract(root, header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := errors.Join(root.MkdirAll(path.Dir(header.Name), 0o755), root.RemoveAll(header.Name)); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return root.Symlink(header.Linkname, header.Name)
	}
	f, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE, fs.FileMode(header.Mode))
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
