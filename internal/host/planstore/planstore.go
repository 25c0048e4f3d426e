// Package planstore says where a plan is kept, and on which branch its finished work is.
//
// Runs and commands always work on a plan file. A Store is what stands behind that file: nothing, a Sanity document,
// a task from the command line, or a job from a forge. Project.FindWork finds the branch.
package planstore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore/sanity"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Store holds a plan.
type Store interface {
	// Name says where the plan is, for messages.
	Name() string
	// File returns the plan file's name, which is relative to the project if the file lies in it, and absolute if not.
	File() string
	// Sync brings the file and the store into agreement. If it fails, the file
	// keeps what the store lacks, for a later call.
	Sync(ctx context.Context, files *hostfiles.Store) error
}

// Open returns the store that the settings choose. It sends no request.
func Open(c config.Config, project state.Project) (Store, error) {
	if c.Storage != config.StorageSanity {
		return fileStore(c.Plan), nil
	}
	if err := state.Make(project.Dir); err != nil {
		return nil, err
	}
	store, err := sanity.Open(c.Sanity, project.Dir)
	return sanityStore{store}, err
}

// fileStore is a plan file with nothing behind it.
type fileStore string

func (f fileStore) Name() string                                 { return string(f) }
func (f fileStore) File() string                                 { return string(f) }
func (f fileStore) Sync(context.Context, *hostfiles.Store) error { return nil }

// sanityStore is a Sanity document. Its plan file is a mirror in the state folder.
type sanityStore struct{ *sanity.Store }

func (s sanityStore) File() string { return s.Mirror() }

func (s sanityStore) Sync(ctx context.Context, files *hostfiles.Store) error {
	return files.Exclusively(func() error {
		mirror, err := files.PlanBytes()
		if err != nil {
			return err
		}
		merged, commit, err := s.Store.Sync(ctx, mirror)
		if err != nil {
			return err
		}
		if err := files.WritePlan(merged); err != nil {
			return err
		}
		return commit()
	})
}

// taskStore is a plan of one feature, from the command line. Its plan file is in the state folder.
type taskStore struct {
	project state.Project
	name    string // the plan file, within the state folder
	words   string
}

// ForTask returns a store whose plan is to do one thing. The same words always lead to the same plan file.
func ForTask(words string, project state.Project) Store {
	words = strings.TrimSpace(text.Clean(words))
	name := fmt.Sprintf("tasks/%.6x.json", sha256.Sum256([]byte(words)))
	return taskStore{project: project, name: name, words: words}
}

func (taskStore) Name() string { return "the command line" }

func (t taskStore) File() string { return t.project.Path(t.name) }

func (t taskStore) Sync(_ context.Context, files *hostfiles.Store) error {
	const subjectWidth = 200
	first, _, _ := strings.Cut(t.words, "\n")
	f := plan.Feature{ID: "task", Description: text.Line(first, subjectWidth)}
	if f.Description != t.words {
		f.Details = t.words
	}
	return writeUnlessThere(files, t.project, t.name, []plan.Feature{f})
}

// jobStore is the plan of a job from a forge. The forge has all that must last, so the file is written anew for each.
type jobStore struct {
	project state.Project
	job     *command.Job
}

func (jobStore) Name() string { return "the forge" }

func (j jobStore) name() string { return command.JobFolder + "/" + j.job.Name + ".json" }

func (j jobStore) File() string { return j.project.Path(j.name()) }

func (j jobStore) Sync(_ context.Context, files *hostfiles.Store) error {
	return writeUnlessThere(files, j.project, j.name(), j.job.Features)
}

// writeUnlessThere writes the plan of these features under a name in the state folder.
func writeUnlessThere(files *hostfiles.Store, project state.Project, name string, features []plan.Feature) error {
	if existing, err := files.PlanBytes(); err != nil || existing != nil {
		return err
	}
	data, err := plan.Render(features, plan.JSON)
	if err != nil {
		return err
	}
	return project.Write(folder.File{Name: name, Data: data})
}
