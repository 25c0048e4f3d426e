// Package backup keeps a copy of a project's ignored files, which git does not.
package backup

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/folder"
)

// Limit is how much is copied, in bytes.
const Limit = 200 << 20

// A Backup is a mirror of files in a project.
type Backup struct {
	Project, Mirror folder.Dir
	Limit           int64
}

// Refresh makes the mirror hold the named files and no others, and copies only
// those that have changed. The smallest go first, since a large file is the
// likelier to be a download or a build. It returns what did not fit.
func (b Backup) Refresh(names []string) (leftOut []string, err error) {
	if err := os.MkdirAll(string(b.Mirror), 0o700); err != nil {
		return nil, err
	}
	found := map[string]fs.FileInfo{}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		info, err := os.Lstat(b.Project.Path(name))
		found[name] = info
		return err != nil || !info.Mode().IsRegular()
	})
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(found[a].Size(), found[b].Size()) })
	wanted, total := map[string]bool{}, int64(0)
	for _, name := range names {
		total += found[name].Size()
		wanted[name] = total <= b.Limit
	}
	for _, name := range b.Mirror.Names(".") {
		if !wanted[name] {
			err = errors.Join(err, b.Mirror.Delete(name))
		}
	}
	for _, name := range names {
		if !wanted[name] || b.copy(name, found[name]) != nil {
			leftOut = append(leftOut, name)
		}
	}
	return leftOut, err
}

func (b Backup) copy(name string, info fs.FileInfo) error {
	if b.has(name, info) {
		return nil
	}
	from, err := b.Project.Open(name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := b.Mirror.Delete(name); err != nil {
		return err
	}
	to, err := b.Mirror.Open(name, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Chmod(info.Mode().Perm()), to.Close()); err != nil {
		return errors.Join(err, b.Mirror.Delete(name))
	}
	return os.Chtimes(b.Mirror.Path(name), info.ModTime(), info.ModTime()) // last, so that a copy that was cut short is made again
}

// Rescue moves the copies of the files that the project no longer has into a
// folder of their own, where no Refresh removes them, and names them.
func (b Backup) Rescue(into folder.Dir) (deleted []string, err error) {
	for _, name := range b.Mirror.Names(".") {
		if _, err := os.Lstat(b.Project.Path(name)); err == nil {
			continue
		}
		deleted = append(deleted, name)
		err = errors.Join(err, os.MkdirAll(into.Path(path.Dir(name)), 0o755), os.Rename(b.Mirror.Path(name), into.Path(name)))
	}
	return deleted, err
}

// Changed names the files that the project has in another version.
func (b Backup) Changed() []string {
	return slices.DeleteFunc(b.Mirror.Names("."), func(name string) bool {
		info, err := os.Lstat(b.Project.Path(name))
		return err != nil || b.has(name, info)
	})
}

func (b Backup) has(name string, info fs.FileInfo) bool {
	old, err := os.Lstat(b.Mirror.Path(name))
	return err == nil && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime())
}
