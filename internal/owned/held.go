package owned

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/ralph-box/ralph-box/internal/folder"
)

// Hold takes copies of the files that an agent could overwrite.
func (s *Store) Hold() error {
	s.Held = nil
	var held []folder.File
	names := []string{s.Plan, s.Progress}
	if s.Spared != "" {
		names = append(names, s.Spared)
	}
	for _, name := range names {
		file, err := s.read(name)
		if err != nil {
			return err
		}
		if s.exposed(name) {
			held = append(held, file)
		}
	}
	if !s.Sealed {
		extras, _ := s.Extras()
		held = slices.Concat(held, extras, s.absentInputs())
	}
	s.Held = held
	return nil
}

// absentInputs are the files that would steer the next run if an agent added
// them. A file without data is one that must not be there.
func (s *Store) absentInputs() []folder.File {
	var absent []folder.File
	for _, name := range []string{"config.yaml", "config.yml", "init.sh", "PROMPT.md", "Dockerfile"} {
		name = Folder + "/" + name
		if _, err := s.Project.Read(name); errors.Is(err, fs.ErrNotExist) {
			absent = append(absent, folder.File{Name: name})
		}
	}
	return absent
}

func (s *Store) heldAt(name string) int {
	return slices.IndexFunc(s.Held, func(f folder.File) bool { return f.Name == name })
}

// Holds reports whether the true version of a file is a held copy.
func (s *Store) Holds(name string) bool { return s.heldAt(name) >= 0 }

// Uncovered is for when the box has reached the real .ralph after all. It holds
// the files in it as they were last known. Those that the user has removed are
// not brought back, and Keep gets them.
func (s *Store) Uncovered() error {
	for name, file := range s.known {
		if !inFolder(name) {
			continue
		}
		if _, err := s.Project.Read(name); file.Data == nil || !errors.Is(err, fs.ErrNotExist) {
			s.Held = append(s.Held, file)
		} else if err := s.Keep(file); err != nil {
			return err
		}
	}
	return s.record()
}

// PutBack makes the exposed files what they should be.
func (s *Store) PutBack() error {
	if s.Copy {
		return nil
	}
	return s.Exclusively(s.putBack)
}

func (s *Store) putBack() error {
	for _, file := range s.Held {
		if err := s.keepOther(file); err != nil {
			return err
		}
		if err := s.restore(file); err != nil {
			return err
		}
	}
	return nil
}

// keepOther gives Keep what is on disk in the place of a held file.
func (s *Store) keepOther(held folder.File) error {
	found, err := Read(s.Project, held.Name)
	if err == nil && !s.Copy && !bytes.Equal(found.Data, held.Data) {
		return s.Keep(found)
	}
	return nil
}
