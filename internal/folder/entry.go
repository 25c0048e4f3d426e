package folder

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
)

// Search visits name and, where visit returns true, what lies below it. It
// gives the owner back the right to look, so that no chmod hides anything, and
// returns the directories that stay closed.
func (d Dir) Search(name string, visit func(name string, info fs.FileInfo) bool) (closed []string) {
	var search func(parent *os.Root, name string, info fs.FileInfo)
	search = func(parent *os.Root, name string, info fs.FileInfo) {
		if info == nil || !visit(name, info) || !info.IsDir() {
			return
		}
		base := path.Base(name)
		if info.Mode()&0o500 != 0o500 {
			_ = parent.Chmod(base, info.Mode()|0o500)
		}
		dir, err := step(parent, base)
		if err != nil {
			closed = append(closed, name)
			return
		}
		defer dir.Close()
		entries, prefix := entriesOf(dir), strings.TrimPrefix(name+"/", "./")
		for i, info := range lstatAll(dir, entries) {
			search(dir, prefix+entries[i], info)
		}
	}
	if d.inParent(name, func(parent *os.Root, base string) error {
		search(parent, name, lstatAll(parent, []string{base})[0])
		return nil
	}) != nil {
		return []string{name}
	}
	return closed
}

// lstatAll gives nil for what has gone. These calls are most of a search's time,
// so a large folder's are shared out.
func lstatAll(dir *os.Root, names []string) []fs.FileInfo {
	const share = 32
	infos := make([]fs.FileInfo, len(names))
	lstat := func(from int) {
		for i := from; i < min(from+share, len(names)); i++ {
			if info, err := dir.Lstat(names[i]); err == nil {
				infos[i] = info
			}
		}
	}
	var others sync.WaitGroup
	for from := share; from < len(names); from += share {
		others.Go(func() { lstat(from) })
	}
	lstat(0)
	others.Wait()
	return infos
}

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
