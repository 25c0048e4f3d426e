package worktree

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/folder"
)

// CheckOut fills an empty folder with a commit that History has.
func (w Workspace) CheckOut(ctx context.Context, commit string) error {
	return w.withGitDir(index{}, func(g gitDir) error { return g.Run(ctx, "read-tree", "--reset", "-u", commit) })
}

// FillHistory replaces what History has with a pack of all that a commit reaches.
func (w Workspace) FillHistory(ctx context.Context, pack io.Reader) error {
	if err := errors.Join(folder.Dir(w.History).Remove(), os.MkdirAll(path.Join(w.History, "pack"), 0o755)); err != nil {
		return err
	}
	return w.store(ctx, pack, "index-pack", "--stdin")
}

// ExtendHistory adds a few objects. A pack for each commit would slow every lookup.
func (w Workspace) ExtendHistory(ctx context.Context, pack io.Reader) error {
	return w.store(ctx, pack, "unpack-objects", "-q")
}

func (w Workspace) store(ctx context.Context, pack io.Reader, receiver ...string) error {
	return w.withGitDir(index{}, func(g gitDir) error {
		return g.WithEnv("GIT_OBJECT_DIRECTORY="+w.History).Stream(ctx, pack, nil, receiver...)
	})
}

// HistorySum changes with anything in History. Git believes an object's name, so in
// a box whose history is no read-only mount an agent could forge what went before.
// The files' times say nothing, since git renews them.
func (w Workspace) HistorySum() [sha256.Size]byte {
	sum, dir := sha256.New(), folder.Dir(w.History)
	for _, name := range dir.Names(".") {
		size := int64(-1)
		if f, err := dir.Open(name, os.O_RDONLY); err == nil {
			size, _ = io.Copy(sum, f)
			f.Close()
		}
		fmt.Fprintf(sum, "%q %d\n", name, size)
	}
	return [sha256.Size]byte(sum.Sum(nil))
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
			w.Rules.noteFiltered(w.Dir)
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
