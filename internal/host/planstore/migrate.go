package planstore

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore/sanity"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Migration copies a plan between its file and Sanity.
type Migration struct {
	sanityStore
	file, mirror *hostfiles.Store
	project      state.Project
}

// OpenMigration prepares a copy in either direction. It refuses while a run has the plan.
func OpenMigration(dir folder.Dir, c config.Config, project state.Project) (*Migration, error) {
	if _, running := project.LockHolder(); running {
		return nil, problem.Usage("a run has the plan, which cannot be moved from under it").
			WithFix("wait for it, or end it with `ralph-box stop`")
	}
	if err := state.Make(project.Dir); err != nil {
		return nil, err
	}
	store, err := sanity.Open(c.Sanity, project.Dir)
	if err != nil {
		return nil, err
	}
	file := &hostfiles.Store{Layout: c.Layout(dir), Lock: project.PlanLock()}
	c.Plan = store.Mirror()
	mirror := &hostfiles.Store{Layout: c.Layout(dir), Lock: project.PlanLock()}
	return &Migration{sanityStore: sanityStore{store}, file: file, mirror: mirror, project: project}, nil
}

// sendResults sends the results that an outage has held back in the mirror. It must come first, or they would be
// missing from a pull, and would land on top of a push.
func (m *Migration) sendResults(ctx context.Context) error {
	if mirror, err := m.mirror.PlanBytes(); err != nil || mirror == nil || m.Unsent(mirror) == 0 {
		return err
	}
	return m.Sync(ctx, m.mirror)
}

// Push copies the file to Sanity.
func (m *Migration) Push(ctx context.Context, replace bool) (plan.Counts, error) {
	p, err := m.file.ReadPlan()
	if err != nil {
		return plan.Counts{}, err
	}
	data, err := asKitJSON(p)
	if err != nil {
		return plan.Counts{}, err
	}
	if err := m.sendResults(ctx); err != nil {
		return plan.Counts{}, err
	}
	return p.Counts(), m.Store.Push(ctx, data, replace)
}

// asKitJSON returns a plan in the JSON format of the shell kit, as Sanity keeps it. A file that already has
// that format is returned as it is, so that it keeps the fields that ralph-box does not know.
func asKitJSON(p *plan.Plan) ([]byte, error) {
	source, _ := text.Decode(p.Bytes())
	features := gjson.Get(source, "features").Array()
	lacksKitFields := func(f gjson.Result) bool {
		return f.Get("id").Type != gjson.String || f.Get("description").Type != gjson.String ||
			!f.Get("passes").IsBool()
	}
	if gjson.Valid(source) && len(features) == len(p.Features) && !slices.ContainsFunc(features, lacksKitFields) {
		return []byte(source), nil
	}
	return plan.Render(p.Features, plan.JSON)
}

// Pull copies the plan from Sanity to the file. If it replaces a file, kept is the path of that file's backup.
func (m *Migration) Pull(ctx context.Context, replace bool) (_ plan.Counts, kept string, err error) {
	if err := m.sendResults(ctx); err != nil {
		return plan.Counts{}, "", err
	}
	data, err := m.Store.Pull(ctx)
	if err != nil {
		return plan.Counts{}, "", err
	}
	p, err := plan.Parse(m.File(), data)
	if err != nil {
		return plan.Counts{}, "", err
	}
	if format, known := plan.FormatOf(m.file.Plan); known && format != plan.JSON {
		if data, err = plan.Render(p.Features, format); err != nil {
			return plan.Counts{}, "", err
		}
	}
	err = m.file.Exclusively(func() error {
		old, err := m.file.PlanBytes()
		switch {
		case err != nil || bytes.Equal(old, data):
			return err
		case old != nil && !replace:
			return problem.Usage("%s exists and differs", m.file.Plan).
				WithFix("replace it with --force, or name another file with --plan")
		case old != nil:
			if kept, _, err = m.project.BackUp("plan", folder.File{Name: m.file.Plan, Data: old}); err != nil {
				return err
			}
		}
		return m.file.WritePlan(data)
	})
	return p.Counts(), kept, err
}

// Create writes a new file, and fails with fs.ErrExist if there is one.
func Create(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, writeErr := f.Write(data)
	closeErr := f.Close()
	err = errors.Join(writeErr, closeErr)
	if err != nil {
		_ = os.Remove(name)
	}
	return err
}
