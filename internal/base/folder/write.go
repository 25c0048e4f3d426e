package folder

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// TempPrefix starts the name of the temporary file behind each write. A program sets it once, before it writes, so
// that a person can tell who left such a file behind.
var TempPrefix = "."

// flush is what makes a write durable.
var flush = (*os.File).Sync

// NeverFlush makes every later Write atomic but not durable. It suits a process whose files are all copies.
func NeverFlush() { flush = func(*os.File) error { return nil } }

// Write replaces a file atomically and durably. An existing file keeps its permissions. Anything else with that name,
// such as a directory or a link, is removed.
func (d Dir) Write(file File) error { return d.write(file, 0) }

// WriteSecret is Write for a file that only its owner may read.
func (d Dir) WriteSecret(file File) error { return d.write(file, 0o600) }

// Restore is like Write, but does nothing if the file is already right. It also removes a link or a file that is in the
// place of a parent directory.
func (d Dir) Restore(file File) error {
	found, err := d.Read(file.Name)
	if err == nil && bytes.Equal(found.Data, file.Data) && found.Executable == file.Executable {
		return nil
	}
	if err := d.removeBlockingParent(file.Name); err != nil {
		return err
	}
	return d.Write(file)
}

// Put writes a file with the given mode, or a symbolic link to data if the mode says so. It removes whatever is in the
// way.
func (d Dir) Put(name string, mode fs.FileMode, data []byte) error {
	if err := d.removeBlockingParent(name); err != nil {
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
		if err := parent.Symlink(string(data), base); err != nil {
			return err
		}
		inheritOwner(parent, base)
		return nil
	})
}

// write gives the file the mode, or the one that modeFor chooses if mode is 0.
func (d Dir) write(file File, mode fs.FileMode) error {
	parent, err := d.openDir(path.Dir(file.Name), true)
	if err != nil {
		return err
	}
	defer parent.Close()

	base := path.Base(file.Name)
	old, err := parent.Lstat(base)
	if err == nil && old.IsDir() {
		if err := parent.RemoveAll(base); err != nil {
			return err
		}
	}
	if mode == 0 {
		mode = modeFor(file, old)
	}

	temp := TempPrefix + rand.Text() + ".tmp"
	f, err := parent.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("write %s: %w", file.Name, err)
	}
	_, err = f.Write(file.Data)
	if err == nil {
		err = f.Chmod(mode)
	}
	if err == nil {
		err = flush(f)
	}
	err = errors.Join(err, f.Close())
	if err == nil {
		inheritOwner(parent, temp)
		err = parent.Rename(temp, base)
	}
	if err != nil {
		_ = parent.Remove(temp)
		return fmt.Errorf("write %s: %w", file.Name, err)
	}
	return flushDir(parent)
}

// flushDir makes a rename in dir durable.
func flushDir(dir *os.Root) error {
	f, err := dir.Open(".")
	if err != nil {
		return err
	}
	err = flush(f)
	return errors.Join(err, f.Close())
}

// modeFor returns the permissions for a file that replaces old, which may be nil. They are those of old if that is a
// readable regular file with the same executable bit.
func modeFor(file File, old fs.FileInfo) fs.FileMode {
	if old != nil && old.Mode().IsRegular() {
		wasReadable := old.Mode()&0o400 != 0
		wasExecutable := old.Mode()&0o100 != 0
		if wasReadable && wasExecutable == file.Executable {
			return old.Mode().Perm()
		}
	}
	if file.Executable {
		return 0o755
	}
	return 0o644
}

// removeBlockingParent removes the first parent of name that is not a directory.
func (d Dir) removeBlockingParent(name string) error {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return err
	}
	defer root.Close()
	above := ""
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		above = path.Join(above, part)
		if info, err := root.Lstat(above); err == nil && !info.IsDir() {
			return root.Remove(above)
		}
	}
	return nil
}
