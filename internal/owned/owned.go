// Package owned keeps the files that are the host's wherever they lie: the
// plan, the progress file and the rest of .ralph.
//
// Where the box has only a copy, the file on disk is the truth, and the user's
// edits count at once. Where the box can write the file itself, the truth is a
// copy that is held from the start of the run.
package owned

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/progress"
)

// Store reads and writes the host's files.
type Store struct {
	Layout
	// Held are the true versions of the exposed files.
	Held []folder.File
	// Custody, if set, gets Held before a held file is written.
	Custody Custody
	// Lock, if set, is the file that is locked for each edit.
	Lock string
	// Keep gets another version of a held file before that is overwritten,
	// since it may be the user's.
	Keep func(folder.File) error
	// Await, if set, is called for a plan that cannot be read, and may wait for
	// the user to mend it.
	Await func(broken error, isMended func() bool)

	known  map[string]folder.File // as last read or written
	parsed parsed
}

// parsed is the latest plan that was read or made. An iteration asks for it often.
type parsed struct {
	name string
	data []byte
	plan *plan.Plan
}

// read takes a missing file for an empty one.
func (s *Store) read(name string) (folder.File, error) {
	if i := s.heldAt(name); i >= 0 {
		return s.Held[i], nil
	}
	file, err := Read(s.Project, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return file, Unreadable(name, err)
	}
	s.remember(file)
	return file, nil
}

func (s *Store) remember(files ...folder.File) {
	if s.known == nil {
		s.known = map[string]folder.File{}
	}
	for _, file := range files {
		s.known[file.Name] = file
	}
}

// Unreadable explains why one of the user's files cannot be used.
func Unreadable(name string, err error) error {
	fix := "check its permissions"
	switch {
	case errors.Is(err, folder.ErrNotPlain):
		fix = "make it a plain file, or name its target; an agent could have made a link in the project, so none is followed"
	case errors.Is(err, folder.ErrTooLarge):
		fix = "move the older part of it elsewhere"
	case errors.Is(err, fs.ErrNotExist):
		fix = "create it, or correct the setting that names it"
	}
	return problem.Usage("%s cannot be read: %v", name, err).WithFix("%s", fix)
}

func (s *Store) write(name string, data []byte) error {
	file, err := s.read(name)
	if err != nil {
		return err
	}
	file.Data = data
	s.remember(file)
	if i := s.heldAt(name); i >= 0 {
		if err := s.keepOther(s.Held[i]); err != nil {
			return err
		}
		s.Held[i] = file
		if err := s.record(); err != nil || s.Copy {
			return err
		}
	}
	return s.restore(file)
}

func (s *Store) restore(file folder.File) error {
	var dir folder.Dir
	dir, file.Name = Locate(s.Project, file.Name)
	if file.Data == nil {
		return dir.Delete(file.Name)
	}
	return dir.Restore(file)
}

// ReadPlan returns the plan as it is now.
func (s *Store) ReadPlan() (*plan.Plan, error) {
	p, err := s.readPlan()
	if err != nil && s.Await != nil {
		s.Await(err, func() bool {
			p, err = s.readPlan()
			return err == nil
		})
	}
	return p, err
}

func (s *Store) readPlan() (*plan.Plan, error) {
	p, err := s.ParsePlan()
	if err != nil {
		return nil, err
	}
	if err := p.Check(); err != nil {
		return nil, fmt.Errorf("the plan %s: %w", s.Plan, err)
	}
	return p, nil
}

// ParsePlan is ReadPlan for a plan whose dependencies may be wrong.
func (s *Store) ParsePlan() (*plan.Plan, error) {
	data, err := s.PlanBytes()
	if err != nil {
		return nil, err
	}
	if data == nil {
		return nil, problem.Usage("there is no plan at %s", s.Plan).
			WithFix("write one with `ralph-box init`, or name yours with --plan; `ralph-box run 'one task'` needs none")
	}
	if s.parsed.name == s.Plan && bytes.Equal(s.parsed.data, data) {
		return s.parsed.plan, nil
	}
	p, err := plan.Parse(s.Plan, data)
	if err != nil {
		return nil, fmt.Errorf("the plan %s: %w", s.Plan, err)
	}
	s.parsed = parsed{s.Plan, data, p}
	return p, nil
}

// PlanBytes returns the plan's content, or nil if there is no such file.
func (s *Store) PlanBytes() ([]byte, error) {
	if err := s.reload(); err != nil {
		return nil, err
	}
	file, err := s.read(s.Plan)
	return file.Data, err
}

// WritePlan replaces that content. It belongs within Exclusively.
func (s *Store) WritePlan(data []byte) error { return s.write(s.Plan, data) }

// EditPlan applies an edit to the plan as it is now.
func (s *Store) EditPlan(edit func(*plan.Plan) (*plan.Plan, error)) error {
	return s.Exclusively(func() error {
		p, err := s.ParsePlan()
		if err != nil {
			p, err = s.ReadPlan() // which may wait for it
		}
		if err == nil {
			p, err = edit(p)
		}
		if err != nil {
			return err
		}
		s.parsed = parsed{s.Plan, p.Bytes(), p}
		return s.WritePlan(s.parsed.data)
	})
}

// ReadProgress returns the progress file's content.
func (s *Store) ReadProgress() ([]byte, error) {
	file, err := s.read(s.Progress)
	return file.Data, err
}

// AppendProgress adds an entry.
func (s *Store) AppendProgress(entry string) error {
	return s.Exclusively(func() error {
		content, err := s.ReadProgress()
		if err != nil {
			return err
		}
		return s.write(s.Progress, progress.Append(content, entry))
	})
}

// ForBox returns the files as the box is to have them.
func (s *Store) ForBox() ([]folder.File, error) {
	var files []folder.File
	for _, name := range []string{s.Plan, s.Progress} {
		file, err := s.read(name)
		if err != nil {
			return nil, err
		}
		if file.Name = s.BoxName(name); file.Name != "" {
			files = append(files, file)
		}
	}
	if s.isApart() {
		extras, _ := s.Extras()
		s.remember(slices.Concat(extras, s.absentInputs())...)
		return append(files, extras...), nil
	}
	for _, file := range s.Held {
		if file.Name != s.Plan && file.Name != s.Progress && file.Data != nil {
			files = append(files, file)
		}
	}
	return files, nil
}

// ForCommit returns the host's version of the named files, and which of them
// the user has removed. upcoming has the contents that are about to be written.
// A file that cannot be read stays as it was committed.
func (s *Store) ForCommit(names []string, upcoming map[string][]byte) (files []folder.File, removed []string) {
	for _, name := range names {
		file, err := s.read(name)
		if data, ok := upcoming[name]; ok {
			file.Data = data
		}
		switch {
		case err != nil:
		case file.Data == nil:
			removed = append(removed, name)
		default:
			files = append(files, file)
		}
	}
	return files, removed
}
