package folder

import (
	"io/fs"
	"os"
	"path"
)

// Entries names what a directory holds, if it can be read.
func (d Dir) Entries(name string) []string {
	dir, err := d.enter(name, false)
	if err != nil {
		return nil
	}
	defer dir.Close()
	return entriesOf(dir)
}

func entriesOf(dir *os.Root) []string {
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

// Chmod sets the mode of a regular file, which need not be readable.
func (d Dir) Chmod(name string, mode fs.FileMode) error {
	return d.inParent(name, func(parent *os.Root, base string) error {
		if info, err := parent.Lstat(base); err != nil || !info.Mode().IsRegular() {
			return err
		}
		return parent.Chmod(base, mode)
	})
}

// Put makes name a file with this mode, or a link to data, whatever is in the way.
func (d Dir) Put(name string, mode fs.FileMode, data []byte) error {
	if err := d.clearWay(name); err != nil {
		return err
	}
	if mode&fs.ModeSymlink == 0 {
		return d.write(File{Name: name, Data: data}, mode)
	}
	if err := d.Mkdir(path.Dir(name)); err != nil {
		return err
	}
	return d.inParent(name, func(parent *os.Root, base string) error {
		if err := parent.RemoveAll(base); err != nil {
			return err
		}
		defer adopt(parent, base)
		return parent.Symlink(string(data), base)
	})
}

// DeleteIfEmpty removes a directory that holds nothing.
func (d Dir) DeleteIfEmpty(name string) {
	_ = d.inParent(name, func(parent *os.Root, base string) error {
		if info, err := parent.Lstat(base); err != nil || !info.IsDir() {
			return err
		}
		return parent.Remove(base)
	})
}

func (d Dir) inParent(name string, do func(parent *os.Root, base string) error) error {
	parent, err := d.enter(path.Dir(name), false)
	if err != nil {
		return err
	}
	defer parent.Close()
	return do(parent, path.Base(name))
}
