// Package folder reads and writes files in a directory that an untrusted process can write too. It follows no symbolic
// link, not even one that stays inside the directory: a link to .git/config would expose the user's tokens.
package folder

import (
	"bytes"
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
	// ErrNotPlain means that some part of a path is a link, a pipe or another special file.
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
	parent, err := d.openDir(path.Dir(name), flag&os.O_CREATE != 0)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	base := path.Base(name)
	if info, err := parent.Lstat(base); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s %w", name, ErrNotPlain)
	}
	// Another process may replace the file after that check. O_NONBLOCK avoids waiting on a pipe, and the check is
	// repeated on the open file.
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
		inheritOwner(parent, base)
	}
	return f, nil
}

// openDir opens a directory one path element at a time, and fails if any of them is a link. With create, it makes those
// that are missing.
func (d Dir) openDir(name string, create bool) (*os.Root, error) {
	current, err := os.OpenRoot(string(d))
	if err != nil || name == "." {
		return current, err
	}
	for part := range strings.SplitSeq(name, "/") {
		if create && current.Mkdir(part, 0o755) == nil {
			inheritOwner(current, part)
		}
		next, err := openSubdir(current, part)
		current.Close()
		if err != nil {
			return nil, err
		}
		current = next
	}
	return current, nil
}

// openSubdir opens a directory in from, unless it is a link.
func openSubdir(from *os.Root, name string) (*os.Root, error) {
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

// isEntry reports whether opened is the directory entry called name, and not the target of a link with that name.
func isEntry(parent *os.Root, name string, opened fs.FileInfo) bool {
	entry, err := parent.Lstat(name)
	return err == nil && os.SameFile(entry, opened)
}

// inParent opens the directory that holds name, and calls do with it and with the last element of name.
func (d Dir) inParent(name string, do func(parent *os.Root, base string) error) error {
	parent, err := d.openDir(path.Dir(name), false)
	if err != nil {
		return err
	}
	defer parent.Close()
	return do(parent, path.Base(name))
}
