package guard

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/folder"
)

// A State travels in the ledger and over the link, so its copies are bounded.
const (
	maxCopy   = 4 << 20
	maxCopies = 24 << 20
)

const setID = fs.ModeSetuid | fs.ModeSetgid

var (
	// orders are the parts of a git directory that choose what git runs.
	orders = []string{"config", "config.worktree", "commondir", "hooks"}
	// gitParts are all that one usually holds.
	gitParts = slices.Concat(orders, []string{"head", "objects", "refs", "packed-refs", "info", "logs", "branches", "description", "index"})
)

// A State is what a project holds that the guard cares about.
type State struct {
	Policy
	Files        map[string]File   // the protected ones
	Setuid       map[string]string // each file's sum
	Repositories []string          // nested git directories, bare ones included

	closed []string // folders that cannot be read
}

// A File is a protected file or link.
type File struct {
	Mode fs.FileMode
	Sum  string // empty if it cannot be read
	Data []byte // nil if there is no copy
}

// Record returns the state to which Undo brings a project back.
func Record(dir folder.Dir, policy Policy) *State {
	s := &State{Policy: policy}
	// What one scan finds, the next looks into.
	for {
		found := s.scan(dir)
		for name, f := range found.Files {
			target := path.Join(path.Dir(name), string(f.Data))
			if f.Mode&fs.ModeSymlink != 0 && !leadsOut(name, string(f.Data)) && target != "." && !slices.Contains(found.Paths, target) {
				found.Paths = append(found.Paths, target)
			}
		}
		if len(found.Paths) == len(s.Paths) && len(found.Repositories) <= len(s.Repositories) {
			return found
		}
		s = found
	}
}

// scan returns the state of dir now. It enters only the repositories of s.
func (s *State) scan(dir folder.Dir) *State {
	found := &State{Policy: s.Policy, Files: map[string]File{}, Setuid: map[string]string{}}
	room := int64(maxCopies)
	found.closed = dir.Search(".", func(name string, info fs.FileInfo) bool {
		if name == ".git" || withinAny(name, s.Skipped) {
			return false
		}
		base := strings.ToLower(path.Base(name))
		switch parent := path.Dir(name); {
		case base == ".git":
			found.Repositories = append(found.Repositories, name)
			if !slices.Contains(s.Repositories, name) {
				return false
			}
		case base == "head" && !info.IsDir() && isBare(dir, parent) && !hasPart(strings.ToLower(parent), ".git"):
			found.Repositories = append(found.Repositories, parent)
		}
		if info.IsDir() {
			return true
		}
		if info.Mode().IsRegular() && info.Mode()&setID != 0 {
			found.Setuid[name] = read(dir, name, info, 0).Sum
		}
		if s.Protects(name) || s.givesOrders(name) {
			found.Files[name] = read(dir, name, info, min(room, maxCopy))
			room -= int64(len(found.Files[name].Data))
		}
		return false
	})
	slices.Sort(found.Repositories)
	return found
}

// isBare reports whether git would take a folder with a HEAD for a repository.
func isBare(dir folder.Dir, name string) bool {
	entries := dir.Entries(name)
	has := func(part string) bool {
		return slices.ContainsFunc(entries, func(entry string) bool { return strings.EqualFold(entry, part) })
	}
	return has("commondir") || has("objects") && has("refs")
}

// givesOrders reports whether a file decides what git runs in one of the user's
// nested repositories. With that changed, it would be as bad as a new one.
func (s *State) givesOrders(name string) bool {
	return slices.ContainsFunc(s.Repositories, func(repository string) bool {
		if !within(name, repository) || s.allows(name) {
			return false
		}
		rest := strings.ToLower(strings.TrimPrefix(name[len(repository):], "/"))
		return rest == "" || hasPart(rest, orders...) && !withinAny(rest, []string{"refs", "logs"})
	})
}

// read keeps a copy of a file that fits in room.
func read(dir folder.Dir, name string, info fs.FileInfo, room int64) File {
	file := File{Mode: info.Mode() &^ setID}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, _ := dir.Readlink(name)
		file.Sum, file.Data = target, []byte(target)
		return file
	}
	f, err := open(dir, name, info)
	if err != nil {
		return file
	}
	defer f.Close()
	sum, data := sha256.New(), bytes.NewBuffer([]byte{})
	_, _ = io.CopyN(io.MultiWriter(sum, data), f, room)
	if rest, _ := io.Copy(sum, f); rest == 0 {
		file.Data = data.Bytes()
	}
	file.Sum = fmt.Sprintf("%x", sum.Sum(nil))
	return file
}

func open(dir folder.Dir, name string, info fs.FileInfo) (*os.File, error) {
	if info.Mode()&0o400 == 0 {
		_ = dir.Chmod(name, info.Mode()|0o400)
	}
	return dir.Open(name, os.O_RDONLY)
}

// matches takes a file that cannot be read for another user's, and so unchanged.
func (f File) matches(now File) bool {
	const compared = fs.ModeType | 0o100
	return f.Mode&compared == now.Mode&compared && (f.Sum == now.Sum || now.Sum == "")
}
