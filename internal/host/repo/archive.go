package repo

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// ArchiveFiles writes a tar archive of files of the checkout.
func (r *Repo) ArchiveFiles(out io.Writer, names []string) error {
	archive := tar.NewWriter(out)
	return cmp.Or(addAll(archive, r.Dir, names, ""), archive.Close())
}

// ArchivePinned writes a tar archive of what a checkout of a tree's objects alone would
// lack: the content of submodules, and of the files that a filter writes. Both come from
// the user's checkout, unless that lacks a filtered file or differs names it.
func (r *Repo) ArchivePinned(ctx context.Context, out io.Writer, tree string, rules worktree.Rules, differs []string) error {
	temp, err := os.MkdirTemp("", "ralph-box-pinned-")
	if err != nil {
		return err
	}
	defer func() { _ = folder.Dir(temp).Remove() }()
	archive := tar.NewWriter(out)
	var present, toSmudge []string
	for _, name := range slices.Sorted(maps.Keys(rules.Filtered)) {
		if _, err := os.Lstat(r.Dir.Path(name)); err != nil || slices.Contains(differs, name) {
			toSmudge = append(toSmudge, name)
		} else {
			present = append(present, name)
		}
	}
	smudged := folder.Dir(filepath.Join(temp, "smudged"))
	if len(toSmudge) > 0 {
		err = r.withIndex(ctx, tree, func(scratch git.Runner) error {
			_, err := scratch.List(ctx, toSmudge, "checkout-index", "-z", "--prefix="+string(smudged)+"/", "--stdin")
			return err
		})
	}
	if err := cmp.Or(err, addAll(archive, r.Dir, present, ""), addAll(archive, smudged, toSmudge, "")); err != nil {
		return err
	}
	if len(rules.Submodules) > 0 {
		if err := r.addSubmodules(ctx, archive, r.git, "", tree, temp); err != nil {
			return err
		}
	}
	return archive.Close()
}

// addAll puts prefix before each name.
func addAll(archive *tar.Writer, dir folder.Dir, names []string, prefix string) error {
	for _, name := range names {
		if err := add(archive, dir, name, path.Join(prefix, name)); err != nil {
			return err
		}
	}
	return nil
}

func add(archive *tar.Writer, dir folder.Dir, name, as string) error {
	if target, err := dir.Readlink(name); err == nil {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: as, Linkname: target})
	}
	f, err := dir.Open(name, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, folder.ErrNotPlain) {
		return nil // a socket or the like, which no checkout has
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: as, Mode: int64(info.Mode().Perm()), Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.CopyN(archive, f, info.Size())
	return err
}
