package folder

import (
	"errors"
	"io/fs"
	"os"
	"path"
)

// Entries returns the names in a directory, or nil if it cannot be read.
func (d Dir) Entries(name string) []string {
	dir, err := d.openDir(name, false)
	if err != nil {
		return nil
	}
	defer dir.Close()
	return readNames(dir)
}

func readNames(dir *os.Root) []string {
	f, err := dir.Open(".")
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0)
	return names
}

// Readlink returns where a link points.
func (d Dir) Readlink(name string) (target string, err error) {
	err = d.inParent(name, func(parent *os.Root, base string) (err error) {
		target, err = parent.Readlink(base)
		return err
	})
	return target, err
}

// Chmod sets the mode of a regular file, even an unreadable one. It leaves any other kind of file as it is.
func (d Dir) Chmod(name string, mode fs.FileMode) error {
	return d.inParent(name, func(parent *os.Root, base string) error {
		if info, err := parent.Lstat(base); err != nil || !info.Mode().IsRegular() {
			return err
		}
		return parent.Chmod(base, mode)
	})
}

// Delete removes a file or a whole directory. It does nothing if name is missing or lies behind a link.
func (d Dir) Delete(name string) error {
	parent, err := d.openDir(path.Dir(name), false)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNotPlain) {
		return nil
	}
	if err != nil {
		return err
	}
	defer parent.Close()
	return parent.RemoveAll(path.Base(name))
}

// Mkdir makes a directory and its parents.
func (d Dir) Mkdir(name string) error {
	made, err := d.openDir(name, true)
	if err != nil {
		return err
	}
	return made.Close()
}
