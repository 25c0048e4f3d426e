package worktree

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// Rules is how the user's git saw the project when the run began.
type Rules struct {
	ObjectFormat string            // sha1 or sha256
	Core         map[string]string // line-ending, file-mode and letter-case keys of [core]
	Shallow      string            // the content of .git/shallow

	Excludes         string        // the global ignore file, then info/exclude
	IgnoreFiles      []folder.File // every .gitignore that was in force
	GlobalAttributes string
	InfoAttributes   string

	Reserved   []string // the host's files and folders, which no snapshot looks at
	Submodules []string
	// Filtered holds the files that a filter such as LFS or git-crypt wrote.
	// Only the host can run a filter, so they keep their committed blob. The host
	// names them, and the box takes their fingerprints.
	Filtered map[string]Fingerprint
}

// IsReserved reports whether name is one of the host's files or lies in one
// of its folders.
func (r Rules) IsReserved(name string) bool {
	return slices.ContainsFunc(r.Reserved, func(reserved string) bool {
		if len(name) < len(reserved) || len(name) > len(reserved) && name[len(reserved)] != '/' {
			return false
		}
		start := name[:len(reserved)]
		return start == reserved || r.Core["ignorecase"] == "true" && strings.EqualFold(start, reserved)
	})
}

func (r Rules) holdsReserved(dir string) bool {
	return slices.ContainsFunc(r.Reserved, func(name string) bool { return strings.HasPrefix(name, dir+"/") })
}

// Pinned names the paths whose files come from the host and not from git's objects.
func (r Rules) Pinned() []string {
	return slices.Concat(r.Submodules, slices.Sorted(maps.Keys(r.Filtered)))
}

// ChangedFiltered lists the filtered files that are no longer as they were.
func (r Rules) ChangedFiltered(dir folder.Dir) []string {
	var changed []string
	for name, before := range r.Filtered {
		if !before.Matches(dir, name) {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}

// A Fingerprint recognises a file's content without holding it.
type Fingerprint struct {
	Size       int64
	ChangeTime int64
	Sum        string
}

// FingerprintOf reads a file.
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

// isUntouched goes by the change time. Unlike the modification time, nobody can set that.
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
