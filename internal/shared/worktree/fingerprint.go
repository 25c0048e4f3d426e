package worktree

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// A Fingerprint recognises a file's content without holding it.
type Fingerprint struct {
	Size       int64
	ChangeTime int64
	Sum        string
}

// FingerprintOf reads a file and returns its fingerprint.
func FingerprintOf(dir folder.Dir, name string) (Fingerprint, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(dir.Path(name), &stat); err != nil {
		return Fingerprint{}, err
	}
	f, err := dir.Open(name, os.O_RDONLY)
	if err != nil {
		return Fingerprint{}, err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return Fingerprint{Size: stat.Size, ChangeTime: stat.Ctim.Nano(), Sum: hex.EncodeToString(sum.Sum(nil))}, err
}

// isUntouched compares the file's size and change time, without reading it. Unlike the modification time, the change
// time cannot be set by a process.
func (f Fingerprint) isUntouched(dir folder.Dir, name string) bool {
	var stat unix.Stat_t
	return unix.Lstat(dir.Path(name), &stat) == nil && stat.Size == f.Size && stat.Ctim.Nano() == f.ChangeTime
}

// Matches reports whether a file still has the same content.
func (f Fingerprint) Matches(dir folder.Dir, name string) bool {
	if f.isUntouched(dir, name) {
		return true
	}
	now, _ := FingerprintOf(dir, name)
	return now.Sum == f.Sum
}
