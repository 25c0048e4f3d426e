// Package hostfiles keeps the files that are the host's wherever they lie: the plan, the
// progress file and the rest of .ralph. A box gets only copies of them, and an edit by
// the user counts at once.
package hostfiles

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Store reads and writes the host's files.
type Store struct {
	Layout
	// Custody, if set, has the files that are held.
	Custody Custody
	// Lock, if set, is the file that is locked for each edit.
	Lock string
	// Await, if set, is called for a plan that cannot be read, and may wait for
	// the user to mend it.
	Await func(broken error, isMended func() bool)

	known  map[string]Held // as last read or written
	parsed parsed
}

// parsed is the latest plan that was read or made. An iteration asks for it often.
type parsed struct {
	name string
	data []byte
	plan *plan.Plan
}

// read takes a file that has gone for what it last was, and one that never was there for
// an empty one.
func (s *Store) read(name string) (folder.File, error) {
	users, err := Read(s.Project, name)
	isMissing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isMissing {
		return users, Unreadable(name, err)
	}
	current := Held{File: users, Seen: users.Data}
	if all, i := s.held(name); i >= 0 {
		if current, err = s.withEdits(all[i], users.Data); err != nil {
			return users, err
		}
	} else if last, isKnown := s.known[name]; isKnown && isMissing && s.Custody != nil {
		current = last
	}
	s.remember(current)
	return current.File, nil
}

func (s *Store) remember(file Held) {
	if s.known == nil {
		s.known = map[string]Held{}
	}
	s.known[file.Name] = file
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

// write follows a read. It does not bring back a file that the user has taken away, since
// `git stash pop` would then fail.
func (s *Store) write(name string, data []byte) error {
	if _, isKnown := s.known[name]; !isKnown {
		if _, err := s.read(name); err != nil {
			return err
		}
	}
	file := s.known[name]
	file.Data = data
	all, i := s.held(name)
	isTracked := i >= 0 && !all[i].Away
	if i >= 0 {
		all = slices.Delete(all, i, i+1)
	}
	dir, rest := Locate(s.Project, name)
	_, missing := os.Lstat(dir.Path(rest))
	file.Away = !isTracked && missing != nil && file.Seen != nil && s.Custody != nil
	if isTracked || file.Away {
		s.remember(file)
		return s.Custody.Hold(append(all, file))
	}
	file.Seen = data
	s.remember(file)
	if err := s.writeToDisk(file.File); err != nil || i < 0 {
		return err
	}
	return s.Custody.Hold(all)
}

func (s *Store) writeToDisk(file folder.File) error {
	var dir folder.Dir
	dir, file.Name = Locate(s.Project, file.Name)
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

// ForBox returns the plan and the progress file as the box is to have them.
func (s *Store) ForBox() ([]folder.File, error) {
	var files []folder.File
	for _, name := range []string{s.Plan, s.Progress} {
		file, err := s.read(name)
		if err != nil {
			return nil, err
		}
		file.Name = s.BoxName(name)
		files = append(files, file)
	}
	return files, nil
}

// ForCommit returns the host's version of the named files, and which of them
// the user has removed.
// A file that cannot be read stays as it was committed.
func (s *Store) ForCommit(names []string) (files []folder.File, removed []string) {
	for _, name := range names {
		switch file, err := Read(s.Project, name); {
		case errors.Is(err, fs.ErrNotExist):
			removed = append(removed, name)
		case err == nil:
			files = append(files, file)
		}
	}
	return files, removed
}
