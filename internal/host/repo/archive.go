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
	err := archiveAll(archive, r.Dir, names, "")
	closeErr := archive.Close()
	return cmp.Or(err, closeErr)
}

// ArchivePinned writes a tar archive of what a box cannot check out from a tree's objects alone: the content of
// submodules, and of the files that a git filter writes. Both come from the user's checkout. A filtered file that is
// missing there, or that differs names, is checked out from the tree instead.
func (r *Repo) ArchivePinned(
	ctx context.Context, out io.Writer, tree string, rules worktree.Rules, differs []string,
) error {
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
		if err != nil {
			return err
		}
	}
	if err := archiveAll(archive, r.Dir, present, ""); err != nil {
		return err
	}
	if err := archiveAll(archive, smudged, toSmudge, ""); err != nil {
		return err
	}
	if len(rules.Submodules) > 0 {
		if err := r.archiveSubmodules(ctx, archive, r.git, "", tree, temp); err != nil {
			return err
		}
	}
	return archive.Close()
}

// archiveAll adds the named files of dir to an archive, with prefix before each name.
func archiveAll(archive *tar.Writer, dir folder.Dir, names []string, prefix string) error {
	for _, name := range names {
		if err := archiveFile(archive, dir, name, path.Join(prefix, name)); err != nil {
			return err
		}
	}
	return nil
}

// archiveFile adds a file or a link under the name as. It skips a file that has gone, and a special one such as a
// socket, which no checkout has.
func archiveFile(archive *tar.Writer, dir folder.Dir, name, as string) error {
	if target, err := dir.Readlink(name); err == nil {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: as, Linkname: target})
	}
	f, err := dir.Open(name, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, folder.ErrNotPlain) {
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: as, Mode: int64(info.Mode().Perm()), Size: info.Size()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(archive, f, info.Size()) // The file may be growing.
	return err
}
