// Package folder reads and writes files in a directory that an agent can
// write too. It follows no link, not even one that stays inside: a link to
// .git/config would hand the box the user's tokens.
package folder

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// MaxFileSize bounds every read.
const MaxFileSize = 16 << 20

var (
	// ErrNotPlain means that a link, a pipe or the like stands in a path.
	ErrNotPlain = errors.New("is a link or a special file")
	// ErrTooLarge means that a file is over MaxFileSize.
	ErrTooLarge = errors.New("is larger than 16 MB")
)

// Dir is a directory. Names are relative to it and use forward slashes.
type Dir string

// A File is a regular file's content.
type File struct {
	Name       string `json:"name"`
	Data       []byte `json:"data"`
	Executable bool   `json:"executable,omitempty"`
}

// Path returns the full path of a name.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Read returns a regular file.
func (d Dir) Read(name string) (File, error) {
	f, err := d.Open(name, os.O_RDONLY)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return File{}, err
	}
	content := bytes.NewBuffer(make([]byte, 0, min(info.Size(), MaxFileSize)+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(f, MaxFileSize+1)); err != nil {
		return File{}, err
	}
	data := content.Bytes()
	if len(data) > MaxFileSize {
		return File{}, fmt.Errorf("%s %w", name, ErrTooLarge)
	}
	return File{Name: name, Data: data, Executable: info.Mode()&0o100 != 0}, nil
}

// Open opens a regular file with the flags of os.OpenFile.
func (d Dir) Open(name string, flag int) (*os.File, error) {
	parent, err := d.enter(path.Dir(name), flag&os.O_CREATE != 0)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	base := path.Base(name)
	if info, err := parent.Lstat(base); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s %w", name, ErrNotPlain)
	}
	// The name may change between the look and the open: do not wait on a
	// pipe, and look again.
	f, err := parent.OpenFile(base, flag|syscall.O_NONBLOCK, 0o644)
	if err != nil {
		return nil, err
	}
	opened, err := f.Stat()
	if err != nil || !opened.Mode().IsRegular() || !isEntry(parent, base, opened) {
		f.Close()
		return nil, fmt.Errorf("%s %w", name, ErrNotPlain)
	}
	if flag&os.O_CREATE != 0 {
		adopt(parent, base)
	}
	return f, nil
}

// Write replaces a file atomically and durably. The file keeps its
// permissions, and whatever else stands at its name is removed.
func (d Dir) Write(file File) error { return d.write(file, 0) }

// WriteSecret is Write for a file that only its owner may read.
func (d Dir) WriteSecret(file File) error { return d.write(file, 0o600) }

func (d Dir) write(file File, mode fs.FileMode) error {
	parent, err := d.enter(path.Dir(file.Name), true)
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

	temp := ".ralph-box-" + rand.Text() + ".tmp"
	f, err := parent.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("write %s: %w", file.Name, err)
	}
	_, err = f.Write(file.Data)
	if err = errors.Join(err, f.Chmod(mode), flush(f), f.Close()); err == nil {
		adopt(parent, temp)
		err = parent.Rename(temp, base)
	}
	if err != nil {
		_ = parent.Remove(temp)
		return fmt.Errorf("write %s: %w", file.Name, err)
	}
	self, err := parent.Open(".")
	if err != nil {
		return err
	}
	return errors.Join(flush(self), self.Close())
}

var flush = (*os.File).Sync

// NeverFlush makes every later Write atomic but not durable. It is for a box, whose files are all copies.
func NeverFlush() { flush = func(*os.File) error { return nil } }

// modeFor keeps the permissions of old, which may be nil, where they fit.
func modeFor(file File, old fs.FileInfo) fs.FileMode {
	switch {
	case old != nil && old.Mode().IsRegular() && old.Mode()&0o400 != 0 && file.Executable == (old.Mode()&0o100 != 0):
		return old.Mode().Perm()
	case file.Executable:
		return 0o755
	default:
		return 0o644
	}
}

// Delete removes whatever stands at name, if it can be reached without a link.
func (d Dir) Delete(name string) error {
	parent, err := d.enter(path.Dir(name), false)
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
	made, err := d.enter(name, true)
	if err != nil {
		return err
	}
	return made.Close()
}

// Restore is Write, unless the file is already so. It also removes a link or
// a file that stands where a directory above it belongs.
func (d Dir) Restore(file File) error {
	if found, err := d.Read(file.Name); err == nil && bytes.Equal(found.Data, file.Data) && found.Executable == file.Executable {
		return nil
	}
	if err := d.clearWay(file.Name); err != nil {
		return err
	}
	return d.Write(file)
}

func (d Dir) clearWay(name string) error {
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

// enter opens a directory one step at a time, so that no step is a link.
func (d Dir) enter(name string, create bool) (*os.Root, error) {
	current, err := os.OpenRoot(string(d))
	if err != nil || name == "." {
		return current, err
	}
	for part := range strings.SplitSeq(name, "/") {
		if create && current.Mkdir(part, 0o755) == nil {
			adopt(current, part)
		}
		next, err := step(current, part)
		current.Close()
		if err != nil {
			return nil, err
		}
		current = next
	}
	return current, nil
}

func step(from *os.Root, name string) (*os.Root, error) {
	if info, err := from.Lstat(name); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s %w", name, ErrNotPlain)
	}
	next, err := from.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := next.Stat("."); err != nil || !isEntry(from, name, opened) {
		next.Close()
		return nil, fmt.Errorf("%s %w", name, ErrNotPlain)
	}
	return next, nil
}

// isEntry reports whether opened is the entry itself, not a link's target.
func isEntry(parent *os.Root, name string, opened fs.FileInfo) bool {
	entry, err := parent.Lstat(name)
	return err == nil && os.SameFile(entry, opened)
}
