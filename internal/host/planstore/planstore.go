// Package planstore says where a plan is kept. Runs and commands always work on a
// plan file; a store is what stands behind that file.
package planstore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore/sanity"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Store holds a plan.
type Store interface {
	// Name is for people.
	Name() string
	// File is the plan file, named as an hostfiles.Layout does.
	File() string
	// Sync brings the file and the store into agreement. If it fails, the file
	// keeps what the store lacks, for a later call.
	Sync(ctx context.Context, files *hostfiles.Store) error
}

// Open returns the store that the settings choose. It reaches nothing yet.
func Open(c config.Config, project state.Project) (Store, error) {
	if c.Storage != config.StorageSanity {
		return file(c.Plan), nil
	}
	if err := state.Make(project.Dir); err != nil {
		return nil, err
	}
	store, err := sanity.Open(c.Sanity, project.Dir)
	return remote{store}, err
}

// file is a plan that is its own store.
type file string

func (f file) Name() string                                 { return string(f) }
func (f file) File() string                                 { return string(f) }
func (f file) Sync(context.Context, *hostfiles.Store) error { return nil }

// remote is a Sanity document, with a mirror in the state folder.
type remote struct{ *sanity.Store }

func (r remote) File() string { return r.Mirror() }

func (r remote) Sync(ctx context.Context, files *hostfiles.Store) error {
	return files.Exclusively(func() error {
		mirror, err := files.PlanBytes()
		if err != nil {
			return err
		}
		merged, commit, err := r.Store.Sync(ctx, mirror)
		if err == nil {
			err = files.WritePlan(merged)
		}
		if err != nil {
			return err
		}
		return commit()
	})
}

// task is a plan of one feature, from the command line.
type task struct {
	file
	project state.Project
	words   string
}

// ForTask returns a store whose plan is to do one thing.
func ForTask(words string, project state.Project) Store {
	words = strings.TrimSpace(text.Clean(words))
	return task{file(project.Path(fmt.Sprintf("tasks/%.6x.json", sha256.Sum256([]byte(words))))), project, words}
}

func (task) Name() string { return "the command line" }

// Sync writes the plan unless it is there.
func (t task) Sync(_ context.Context, files *hostfiles.Store) error {
	if existing, err := files.PlanBytes(); err != nil || existing != nil {
		return err
	}
	const subjectWidth = 200
	first, _, _ := strings.Cut(t.words, "\n")
	f := plan.Feature{ID: "task", Type: "feature", Description: text.Line(first, subjectWidth)}
	if f.Description != t.words {
		f.Details = t.words
	}
	data, err := plan.Render([]plan.Feature{f}, plan.JSON)
	if err != nil {
		return err
	}
	return t.project.Write(folder.File{Name: strings.TrimPrefix(t.File(), string(t.project.Dir)+"/"), Data: data})
}
