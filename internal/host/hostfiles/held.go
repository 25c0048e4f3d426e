package hostfiles

import (
	"bytes"
	"cmp"
	"path"
	"slices"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Held is the current version of a file that ralph-box holds in its state folder, because it must not be written to
// the checkout yet. That is so for a tracked plan, whose done marks belong to the run's branch: in the checkout, the
// user would commit them without the work.
type Held struct {
	folder.File
	// Seen is the last version in the checkout whose edits have been merged into Data.
	Seen []byte `json:"seen,omitempty"`
	// Away means that the file is held only until it is back in the checkout, as after `git stash -u`.
	Away bool `json:"away,omitempty"`
}

// A HeldStore keeps the held files where a crash does not lose them, and where another command can edit the plan during
// a run.
type HeldStore interface {
	// Held returns the held files.
	Held() []Held
	// Hold replaces the held files.
	Hold([]Held) error
	// EditBase returns the version from which the user has made the one in the checkout, and whether that is
	// held.Seen. If they have only switched branches, it is the checkout's version itself.
	EditBase(held Held) (base []byte, isSeen bool)
}

// Exclusively calls do while no other process writes the host's files.
func (s *Store) Exclusively(do func() error) error {
	if s.Lock != "" {
		lock := flock.New(s.Lock)
		if err := lock.Lock(); err != nil {
			return err
		}
		defer lock.Close()
	}
	return do()
}

// held returns a copy of the list of held files, and the index of the named one or -1.
func (s *Store) held(name string) (all []Held, index int) {
	if s.HeldStore != nil {
		all = slices.Clone(s.HeldStore.Held())
	}
	return all, slices.IndexFunc(all, func(h Held) bool { return h.Name == name })
}

// Holds reports whether a file is held because its current version belongs to the run's branch.
func (s *Store) Holds(name string) bool {
	if path.Dir(name) == s.Plan && plan.IsPartOfFolder(path.Base(name)) {
		name = s.Plan
	}
	all, i := s.held(name)
	return i >= 0 && !all[i].Away
}

// withEdits returns a held file merged with the user's edits to the version in the checkout.
func (s *Store) withEdits(held Held, users []byte) (Held, error) {
	if users == nil || bytes.Equal(users, held.Seen) {
		return held, nil
	}
	base, isSeen := held.Seen, true
	if !held.Away {
		base, isSeen = s.HeldStore.EditBase(held)
	}
	if isSeen {
		held.Seen = users
	}
	var err error
	held.Data, err = s.Merge(held.Name, base, held.Data, users)
	return held, err
}

// Merge returns the user's version of the plan or the progress file, with what ours has gained since base.
func (l Layout) Merge(name string, base, ours, users []byte) ([]byte, error) {
	if name == l.Plan {
		return l.MergePlans(base, ours, users)
	}
	return mergeProgress(base, ours, users), nil
}

// MergePlans returns the user's version of a plan, with the done marks, blocks and new features that ours has gained
// since base. If the user's version is no plan, or another plan altogether, it is returned as it is.
func (l Layout) MergePlans(base, ours, users []byte) ([]byte, error) {
	if bytes.Equal(base, users) {
		return ours, nil
	}
	if bytes.Equal(base, ours) {
		return users, nil
	}
	edited, editedErr := l.Parse(users)
	built, builtErr := l.Parse(ours)
	if editedErr != nil || builtErr != nil || !edited.SharesFeatureWith(built) {
		return users, nil
	}
	before, _ := l.Parse(base)
	merged, err := edited.MergeProgress(before, built)
	if err != nil {
		return nil, err
	}
	return merged.Bytes(), nil
}

// mergeProgress returns the user's version of the progress file, followed by the entries that ours has gained.
func mergeProgress(base, ours, users []byte) []byte {
	entries, wasAppended := bytes.CutPrefix(ours, base)
	switch {
	case bytes.HasPrefix(ours, users) && len(users) >= len(base):
		return ours
	case wasAppended && !bytes.Contains(users, entries):
		return slices.Concat(users, entries)
	default:
		return users
	}
}

// MergeUserEdits merges the user's edits into a held file and stores the result, so that they last when the
// checkout moves to another branch.
func (s *Store) MergeUserEdits(name string) error {
	return s.Exclusively(func() error {
		file, err := s.read(name)
		if err != nil {
			return err
		}
		return s.write(name, file.Data)
	})
}

// Release writes a held file to the checkout, and stops holding it. If movedTo is not empty, the file goes there and
// leaves its old place.
func (s *Store) Release(name, movedTo string) error {
	return s.Exclusively(func() error {
		all, i := s.held(name)
		if i < 0 {
			return nil
		}
		onDisk, _ := Read(s.Project, name) // first, so that nothing which is added meanwhile counts as removed
		file, err := s.read(name)
		if err != nil {
			return err
		}
		file.Name = cmp.Or(movedTo, name)
		if err := s.writeToDisk(file, onDisk.Data); err != nil {
			return err
		}
		if movedTo != "" {
			if err := s.Project.Delete(name); err != nil {
				return err
			}
		}
		return s.HeldStore.Hold(slices.Delete(all, i, i+1))
	})
}
