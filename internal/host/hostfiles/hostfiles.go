// Package hostfiles reads and writes the files that only the host may change: the plan, the progress file and the rest
// of .ralph. A box gets copies of them, and an edit by the user counts at once.
//
// Most of the time these are plain files in the checkout. While a run's branch is ahead of the checkout, a tracked plan
// and progress file are held in the state folder instead, and merged with the user's edits on each read. See Held.
package hostfiles

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Store reads and writes the host's files.
type Store struct {
	Layout
	// HeldStore keeps the held files. Without it, every file is read from and written to the checkout.
	HeldStore HeldStore
	// Lock, if set, is the file that is locked for each edit.
	Lock string
	// WaitForFix, if set, is called for a plan that cannot be read, and may wait for
	// the user to mend it.
	WaitForFix func(broken error, isMended func() bool)

	lastRead map[string]Held // each file as it was last read or written
	cached   cachedPlan
}

// A cachedPlan is the plan that was last parsed or edited. An iteration asks for the plan often.
type cachedPlan struct {
	name string
	data []byte
	plan *plan.Plan
}

// read returns the current version of a file. A file that has gone since the last read is returned as it last was, if
// files can be held. Any other missing file has no Data.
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
	} else if last, isKnown := s.lastRead[name]; isKnown && isMissing && s.HeldStore != nil {
		current = last
	}
	s.remember(current)
	return current.File, nil
}

func (s *Store) remember(file Held) {
	if s.lastRead == nil {
		s.lastRead = map[string]Held{}
	}
	s.lastRead[file.Name] = file
}

// Unreadable explains why one of the user's files cannot be used.
func Unreadable(name string, err error) error {
	fix := "check its permissions"
	switch {
	case errors.Is(err, folder.ErrNotPlain):
		fix = "make it a plain file, or name its target; " +
			"an agent could have made a link in the project, so none is followed"
	case errors.Is(err, folder.ErrTooLarge):
		fix = "move the older part of it elsewhere"
	case errors.Is(err, fs.ErrNotExist):
		fix = "create it, or correct the setting that names it"
	}
	return problem.Usage("%s cannot be read: %v", name, err).WithFix("%s", fix)
}

// write replaces the content of a file as it was last read. It holds a file that the user has taken away instead of
// bringing it back, since `git stash pop` would then fail.
func (s *Store) write(name string, data []byte) error {
	if _, isKnown := s.lastRead[name]; !isKnown {
		if _, err := s.read(name); err != nil {
			return err
		}
	}
	file := s.lastRead[name]
	file.Data = data
	others, i := s.held(name)
	wasHeld := i >= 0
	isTracked := wasHeld && !others[i].Away
	if wasHeld {
		others = slices.Delete(others, i, i+1)
	}
	dir, rest := Locate(s.Project, name)
	_, statErr := os.Lstat(dir.Path(rest))
	wasTakenAway := statErr != nil && file.Seen != nil
	file.Away = !isTracked && wasTakenAway && s.HeldStore != nil
	if isTracked || file.Away {
		s.remember(file)
		return s.HeldStore.Hold(append(others, file))
	}
	before := file.Seen
	file.Seen = data
	s.remember(file)
	if err := s.writeToDisk(file.File, before); err != nil {
		return err
	}
	if wasHeld {
		return s.HeldStore.Hold(others)
	}
	return nil
}

// writeToDisk replaces a file whose content was before. Of a folder, it writes only the files that differ from those,
// and removes only those that the new version lacks, so that what a tool writes there meanwhile stays.
func (s *Store) writeToDisk(file folder.File, before []byte) error {
	dir, rest := Locate(s.Project, file.Name)
	file.Name = rest
	if _, isFolder := folder.Unpack(file.Data); !isFolder {
		return dir.Restore(file)
	}
	changed, removed := file.ChangesSince(before)
	for _, member := range changed {
		if err := dir.Restore(member); err != nil {
			return err
		}
	}
	for _, name := range removed {
		if err := dir.Delete(name); err != nil {
			return err
		}
	}
	return nil
}

// ReadPlan returns the plan as it is now, and checks its dependencies. It may wait for the user to mend the plan.
func (s *Store) ReadPlan() (*plan.Plan, error) {
	p, err := s.readPlan()
	if err != nil && s.WaitForFix != nil {
		s.WaitForFix(err, func() bool {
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
	if err := p.CheckDependencies(); err != nil {
		return nil, fmt.Errorf("the plan %s: %w", s.Plan, err)
	}
	return p, nil
}

// ParsePlan returns the plan as it is now, whether or not its dependencies can be met.
func (s *Store) ParsePlan() (*plan.Plan, error) {
	data, err := s.PlanBytes()
	if err != nil {
		return nil, err
	}
	if data == nil && len(s.OpenPlans) > 0 {
		return nil, problem.Usage("%d plans have open work, and none is named:\n  %s",
			len(s.OpenPlans), strings.Join(s.OpenPlans, "\n  ")).
			WithFix("choose one, as in --plan %s", gate.Quote(s.OpenPlans[0]))
	}
	if data == nil {
		return nil, problem.Usage("there is no plan at %s", s.Plan).
			WithFix("write one with `ralph-box init`, or name yours with --plan; `ralph-box run 'one task'` needs none")
	}
	if s.cached.name == s.Plan && bytes.Equal(s.cached.data, data) {
		return s.cached.plan, nil
	}
	p, err := s.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("the plan %s: %w", s.Plan, err)
	}
	s.cached = cachedPlan{name: s.Plan, data: data, plan: p}
	return p, nil
}

// PlanBytes returns the plan's content, or nil if there is no such file.
func (s *Store) PlanBytes() ([]byte, error) {
	file, err := s.read(s.Plan)
	return file.Data, err
}

// WritePlan replaces the plan's content. Call it within Exclusively.
func (s *Store) WritePlan(data []byte) error { return s.write(s.Plan, data) }

// EditPlan applies an edit to the plan as it is now.
func (s *Store) EditPlan(edit func(*plan.Plan) (*plan.Plan, error)) error {
	return s.Exclusively(func() error {
		p, err := s.ParsePlan()
		if err != nil {
			p, err = s.ReadPlan() // This may wait for the user to mend it.
		}
		if err != nil {
			return err
		}
		edited, err := edit(p)
		if err != nil {
			return err
		}
		s.cached = cachedPlan{name: s.Plan, data: edited.Bytes(), plan: edited}
		return s.WritePlan(s.cached.data)
	})
}

// ReadProgress returns the progress file's content.
func (s *Store) ReadProgress() ([]byte, error) {
	file, err := s.read(s.Progress)
	return file.Data, err
}

// AppendProgress adds an entry to the progress file.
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
		files = append(files, file.Members()...)
	}
	return files, nil
}

// ForCommit reads the named files from the checkout, and says which of them the user has removed. A file that cannot
// be read is in neither list, and so stays as it was committed.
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
