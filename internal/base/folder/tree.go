package folder

import (
	"errors"
	"io/fs"
	"os"
	"path"
)

// Names lists all files below dir, links and special files included. It returns nil if dir is missing or unreadable.
func (d Dir) Names(dir string) []string {
	var names []string
	d.walk(dir, func(_ *os.Root, name string, entry fs.DirEntry) {
		if !entry.IsDir() {
			names = append(names, path.Join(dir, name))
		}
	})
	return names
}

// RestorePermissions restores the owner's permission to enter and change each directory, and to read each file.
func (d Dir) RestorePermissions() {
	if info, err := os.Stat(string(d)); err == nil && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(string(d), info.Mode()|0o700)
	}
	d.walk(".", func(root *os.Root, name string, entry fs.DirEntry) {
		need := fs.FileMode(0o400)
		if entry.IsDir() {
			need = 0o700
		}
		if info, err := entry.Info(); err == nil && info.Mode()&need != need {
			_ = root.Chmod(name, info.Mode()|need)
		}
	})
}

// Empty removes what the directory holds, even if that was made read-only.
// The directory itself stays, since it may be a mount point.
func (d Dir) Empty() error {
	if d.removeEntries() == nil {
		return nil
	}
	d.RestorePermissions()
	return d.removeEntries()
}

func (d Dir) removeEntries() error {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(d.Path(entry.Name())))
	}
	return err
}

// Remove removes the directory with all that it holds, even if that was made read-only.
func (d Dir) Remove() error {
	if err := d.Empty(); err != nil {
		return err
	}
	return os.RemoveAll(string(d))
}

// walk calls visit for everything below dir, and skips what it cannot read. It visits a directory before it reads it,
// so visit can make it readable. Names are relative to dir.
func (d Dir) walk(dir string, visit func(root *os.Root, name string, entry fs.DirEntry)) {
	root, err := d.openDir(dir, false)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil {
			visit(root, name, entry)
		}
		return nil
	})
}
