package owned

import (
	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/folder"
)

// Custody keeps the held files where a crash does not lose them, and where
// another command can edit the plan during a run.
type Custody interface {
	Hold([]folder.File) error
	// Held reports false while no box has the project.
	Held() (files []folder.File, holding bool, err error)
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
	if err := s.reload(); err != nil {
		return err
	}
	return do()
}

func (s *Store) reload() error {
	if s.Custody == nil {
		return nil
	}
	files, holding, err := s.Custody.Held()
	if holding {
		s.Held = files
	}
	return err
}

// record makes Held durable.
func (s *Store) record() error {
	if s.Custody == nil {
		return nil
	}
	return s.Custody.Hold(s.Held)
}
