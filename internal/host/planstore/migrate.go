package planstore

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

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
	remote
	file, mirror *hostfiles.Store
	project      state.Project
}

// OpenMigration refuses while a run has the plan.
func OpenMigration(dir folder.Dir, c config.Config, project state.Project) (*Migration, error) {
	if _, running := project.Holder(); running {
		return nil, problem.Usage("a run has the plan, which cannot be moved from under it").WithFix("wait for it, or end it with `ralph-box stop`")
	}
	if err := state.Make(project.Dir); err != nil {
		return nil, err
	}
	store, err := sanity.Open(c.Sanity, project.Dir)
	if err != nil {
		return nil, err
	}
	m := &Migration{remote: remote{store}, project: project, file: &hostfiles.Store{Layout: c.Layout(dir), Lock: project.PlanLock()}}
	c.Plan = store.Mirror()
	m.mirror = &hostfiles.Store{Layout: c.Layout(dir), Lock: project.PlanLock()}
	return m, nil
}

// sendResults comes first, or results that an outage held back would be missing
// from a pull, and would land on top of a push.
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
	data, err := inKitShape(p)
	if err == nil {
		err = m.sendResults(ctx)
	}
	if err != nil {
		return plan.Counts{}, err
	}
	return p.Counts(), m.Store.Push(ctx, data, replace)
}

// inKitShape keeps a file that is the kit's as it is, with its own further fields.
func inKitShape(p *plan.Plan) ([]byte, error) {
	source, _ := text.Decode(p.Bytes())
	isKits := gjson.Valid(source) && len(gjson.Get(source, "features").Array()) == len(p.Features)
	for _, f := range gjson.Get(source, "features").Array() {
		isKits = isKits && f.Get("id").Type == gjson.String && f.Get("description").Type == gjson.String && f.Get("passes").IsBool()
	}
	if isKits {
		return []byte(source), nil
	}
	return plan.Render(p.Features, plan.JSON)
}

// Pull copies Sanity's plan to the file. kept is where a file that it replaces has gone.
func (m *Migration) Pull(ctx context.Context, replace bool) (_ plan.Counts, kept string, err error) {
	if err := m.sendResults(ctx); err != nil {
		return plan.Counts{}, "", err
	}
	data, err := m.Store.Pull(ctx)
	if err != nil {
		return plan.Counts{}, "", err
	}
	p, err := plan.Parse(m.File(), data)
	if format, known := plan.FormatOf(m.file.Plan); err == nil && known && format != plan.JSON {
		data, err = plan.Render(p.Features, format)
	}
	if err != nil {
		return plan.Counts{}, "", err
	}
	err = m.file.Exclusively(func() error {
		old, err := m.file.PlanBytes()
		switch {
		case err != nil || bytes.Equal(old, data):
			return err
		case old != nil && !replace:
			return problem.Usage("%s exists and differs", m.file.Plan).WithFix("replace it with --force, or name another file with --plan")
		case old != nil:
			if kept, _, err = m.project.KeepDisplaced("plan", folder.File{Name: m.file.Plan, Data: old}); err != nil {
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
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(name)
	}
	return err
}
