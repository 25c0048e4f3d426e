package guard

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/text"
)

// maxRounds bounds the race with an editor that keeps writing.
const maxRounds = 3

// A Kind is what is wrong with a path, in words for the agent and the user.
type Kind string

// The kinds of Change.
const (
	Protected  Kind = "protected"
	TooLarge   Kind = "protected, and removed since there was no copy to put back"
	Repository Kind = "a nested git repository"
	Setuid     Kind = "setuid or setgid"
)

// A Change is something that the guard undoes.
type Change struct {
	Name string
	Kind Kind
}

// List puts changes into words.
func List(changes []Change) string {
	each := make([]string, len(changes))
	for i, c := range changes {
		each[i] = fmt.Sprintf("%s (%s)", c.Name, c.Kind)
	}
	return text.List(each)
}

// IsRoutine reports whether the change happens without anybody meaning it.
func (c Change) IsRoutine() bool { return c.Kind == Protected && hasPart(c.Name, routine...) }

// A Keeper takes a tar archive into safe keeping, or no bytes if nothing would
// be lost. Only when it has returned nil is anything undone.
type Keeper func(archive io.Reader) error

// Undo brings dir back to s, and returns what that took. A nil State guards nothing.
func (s *State) Undo(dir folder.Dir, keep Keeper) (undone []Change, err error) {
	for round := 1; s != nil && round <= maxRounds; round++ {
		found := s.scan(dir)
		changes := s.compare(dir, found)
		if len(changes) == 0 {
			return undone, nil
		}
		if err != nil {
			dir.Unlock() // a chmod is the usual cause
		}
		if err = save(dir, changes, keep); err != nil {
			continue
		}
		for _, c := range changes {
			// What has been written since is not saved yet.
			if round < maxRounds && hasMoved(dir, c.Name, found) {
				continue
			}
			if err = errors.Join(err, s.revert(dir, c)); !slices.Contains(undone, c) {
				undone = append(undone, c)
			}
		}
	}
	return undone, err
}

func (s *State) compare(dir folder.Dir, found *State) (changes []Change) {
	var gone []string // repositories, which their config alone would not bring back
	for _, name := range s.Repositories {
		if !slices.Contains(found.Repositories, name) {
			gone = append(gone, name)
		}
	}
	for _, name := range found.Repositories {
		if !slices.Contains(s.Repositories, name) && !s.allows(name) {
			changes = append(changes, Change{disarming(dir, name), Repository})
		}
	}
	for name, sum := range found.Setuid {
		if before, known := s.Setuid[name]; !known || sum != before && sum != "" {
			changes = append(changes, Change{name, Setuid})
		}
	}
	for name, now := range found.Files {
		switch before, known := s.Files[name]; {
		case known && before.matches(now):
		case known && before.Data == nil:
			changes = append(changes, Change{name, TooLarge})
		default:
			changes = append(changes, Change{name, Protected})
		}
	}
	for name, before := range s.Files {
		_, there := found.Files[name]
		if !there && before.Data != nil && !withinAny(name, slices.Concat(gone, found.closed, s.Skipped)) {
			changes = append(changes, Change{name, Protected})
		}
	}
	// A link goes before the files that belong in its place.
	slices.SortStableFunc(changes, func(a, b Change) int { return strings.Compare(a.Name, b.Name) })
	return changes
}

// disarming returns what to remove of a repository: all of it, or just its HEAD
// if the folder holds other files too.
func disarming(dir folder.Dir, name string) string {
	entries := dir.Entries(name)
	mixed := slices.ContainsFunc(entries, func(entry string) bool { return !slices.Contains(gitParts, strings.ToLower(entry)) })
	if !mixed || strings.EqualFold(path.Base(name), ".git") {
		return name
	}
	head := "HEAD"
	for _, entry := range entries {
		if strings.EqualFold(entry, head) && !slices.Contains(entries, head) {
			head = entry
		}
	}
	return path.Join(name, head)
}

func hasMoved(dir folder.Dir, name string, found *State) (moved bool) {
	if seen, ok := found.Files[name]; ok {
		dir.Search(name, func(_ string, info fs.FileInfo) bool {
			moved = !seen.matches(read(dir, name, info, 0))
			return false
		})
	}
	return moved
}

func (s *State) revert(dir folder.Dir, c Change) (err error) {
	if c.Kind == Setuid {
		dir.Search(c.Name, func(_ string, info fs.FileInfo) bool {
			err = dir.Chmod(c.Name, info.Mode()&^setID)
			return false
		})
		return err
	}
	if before := s.Files[c.Name]; before.Data != nil && c.Kind == Protected {
		return dir.Put(c.Name, before.Mode, before.Data)
	}
	err = dir.Delete(c.Name)
	for above := path.Dir(c.Name); s.covers(above); above = path.Dir(above) {
		dir.DeleteIfEmpty(above)
	}
	return err
}
