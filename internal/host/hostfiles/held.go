package hostfiles

import (
	"bytes"
	"slices"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Held is the true version of a file, while that cannot lie in the checkout. That is so
// for a tracked plan, whose marks belong to the run's branch: in the checkout the user
// would commit them without the work.
type Held struct {
	folder.File
	// Seen is the checkout's version of which Data takes account.
	Seen []byte `json:"seen,omitempty"`
	// Away means that it is held only until the file is back, as after `git stash -u`.
	Away bool `json:"away,omitempty"`
}

// Custody keeps the held files where a crash does not lose them, and where
// another command can edit the plan during a run.
type Custody interface {
	Held() []Held
	Hold([]Held) error
	// EditBase returns what the user has made the checkout's version from, and whether
	// that is Seen. If they have only switched branches, it is that version itself.
	EditBase(held Held) (base []byte, isSeen bool)
}

// Exclusively runs do while no other process writes the host's files.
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

// held returns all the held files, and the place of one among them or -1.
func (s *Store) held(name string) (all []Held, place int) {
	if s.Custody != nil {
		all = slices.Clone(s.Custody.Held())
	}
	return all, slices.IndexFunc(all, func(h Held) bool { return h.Name == name })
}

// Holds reports whether a file's true version belongs to the run's branch.
func (s *Store) Holds(name string) bool {
	all, i := s.held(name)
	return i >= 0 && !all[i].Away
}

// withEdits returns a held file with what the user has done to the checkout's version.
func (s *Store) withEdits(held Held, users []byte) (Held, error) {
	if users == nil || bytes.Equal(users, held.Seen) {
		return held, nil
	}
	base, isSeen := held.Seen, true
	if !held.Away {
		base, isSeen = s.Custody.EditBase(held)
	}
	if isSeen {
		held.Seen = users
	}
	var err error
	if held.Name == s.Plan {
		held.Data, err = MergePlans(held.Name, base, held.Data, users)
	} else {
		held.Data = mergeProgress(base, held.Data, users)
	}
	return held, err
}

// MergePlans returns the user's version of a plan, with the marks, blocks and new features
// that ours has gained since base. A version that is no plan, or another plan altogether,
// is returned as it is.
func MergePlans(name string, base, ours, users []byte) ([]byte, error) {
	if bytes.Equal(base, users) {
		return ours, nil
	}
	if bytes.Equal(base, ours) {
		return users, nil
	}
	edited, editedErr := plan.Parse(name, users)
	built, builtErr := plan.Parse(name, ours)
	if editedErr != nil || builtErr != nil || !edited.Overlaps(built) {
		return users, nil
	}
	before, _ := plan.Parse(name, base)
	merged, err := edited.CarryOver(before, built)
	if err != nil {
		return nil, err
	}
	return merged.Bytes(), nil
}

// mergeProgress puts the entries that ours has gained after the user's version.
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

// TakeEdits makes what the user has done to a held file a part of it, so that it stays so
// when the checkout moves to another branch.
func (s *Store) TakeEdits(name string) error {
	return s.Exclusively(func() error {
		file, err := s.read(name)
		if err != nil {
			return err
		}
		return s.write(name, file.Data)
	})
}

// Release writes a held file to the checkout, where its true version lies from now on.
func (s *Store) Release(name string) error {
	return s.Exclusively(func() error {
		all, i := s.held(name)
		if i < 0 {
			return nil
		}
		file, err := s.read(name)
		if err == nil {
			err = s.writeToDisk(file)
		}
		if err != nil {
			return err
		}
		return s.Custody.Hold(slices.Delete(all, i, i+1))
	})
}
