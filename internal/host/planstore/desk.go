package planstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Desk is a command's access to the plan, which a run may have at the same time.
type Desk struct {
	Store
	files   *hostfiles.Store
	project state.Project
	ledger  *ledger.Ledger // nil if there has been no run
	work    Work
}

// OpenDesk takes the plan of a run that is under way, unless the user has chosen
// one for this command. r is nil outside a repository. Close must follow.
func OpenDesk(ctx context.Context, dir folder.Dir, r *repo.Repo, c config.Config, chosen bool, project state.Project, warn func(string)) (_ *Desk, err error) {
	d := &Desk{project: project}
	if d.Store, err = Open(c, project); err != nil {
		return nil, err
	}
	c.Plan = d.File()
	where := Project{Repo: r, State: project, Layout: c.Layout(dir)}
	if d.ledger, err = ledger.OpenExisting(project.Ledger()); errors.Is(err, ledger.ErrNone) {
		d.files = &hostfiles.Store{Layout: where.Layout}
		return d, nil
	}
	if err != nil {
		return nil, err
	}
	where.Ledger = d.ledger
	run, err := d.ledger.OpenRun()
	if run != nil && !chosen && run.Layout.Plan != c.Plan {
		d.Store, where.Layout = file(run.Layout.Plan), run.Layout
		where.Layout.Project = dir
	}
	if err == nil {
		d.files, d.work, err = where.Files(ctx)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	if notice := where.Remark(ctx, d.work); notice != "" && run == nil {
		warn(notice)
	}
	return d, nil
}

// Reopened tells a run that a feature is open on purpose.
func (d *Desk) Reopened(f plan.Feature) error {
	if d.ledger == nil {
		return nil
	}
	return d.ledger.SettleFeature(d.files.Plan, f.Description)
}

// Merged takes the user's word that the checkout has all of the plan's work. It reports
// whether that is news.
func (d *Desk) Merged() (bool, error) {
	if _, running := d.project.Holder(); running {
		return false, problem.Usage("a run is adding to the plan's branch").WithFix("wait for it, or end it with `ralph-box stop`")
	}
	if d.ledger == nil || d.work.Holder == "" && len(d.work.Lost) == 0 {
		return false, nil
	}
	built, err := d.ledger.Built(d.files.Plan)
	if err != nil {
		return false, err
	}
	d.files.Lock = d.project.PlanLock()
	if err := cmp.Or(d.files.Release(d.files.Plan), d.files.Release(d.files.Progress)); err != nil {
		return false, err
	}
	return true, d.files.Exclusively(func() error {
		return cmp.Or(d.project.SetPlanBranch(d.files.Plan, state.PlanBranch{}), d.ledger.DropBuilt(d.files.Plan, built))
	})
}

// Close lets go of the ledger.
func (d *Desk) Close() {
	if d.ledger != nil {
		d.ledger.Close()
	}
}

// Read returns the plan as it is now, whether or not its dependencies can be met.
func (d *Desk) Read(ctx context.Context) (*plan.Plan, error) {
	if _, isFile := d.Store.(file); !isFile {
		d.files.Lock = d.project.PlanLock()
	}
	if err := d.Sync(ctx, d.files); err != nil {
		return nil, err
	}
	return d.files.ParsePlan()
}

// Edit applies an edit, which gets the plan or else why that cannot be read. unsent
// is why the store does not have the result yet.
func (d *Desk) Edit(ctx context.Context, edit func(*plan.Plan, error) (*plan.Plan, error)) (unsent, err error) {
	if err := state.Make(d.project.Dir); err != nil {
		return nil, err
	}
	d.files.Lock = d.project.PlanLock()
	if err := d.Sync(ctx, d.files); err != nil {
		return nil, err
	}
	if err := d.files.Exclusively(func() error {
		edited, err := edit(d.files.ParsePlan())
		if err != nil {
			return err
		}
		return d.files.WritePlan(edited.Bytes())
	}); err != nil {
		return nil, err
	}
	return d.Sync(ctx, d.files), nil
}

// AddFirst is for an edit of a plan that cannot be read. If that is only for lack of
// tasks or of a file, it returns the plan with f; if not, it returns unreadable.
func (d *Desk) AddFirst(f plan.Feature, unreadable error) (*plan.Plan, error) {
	data, err := d.files.PlanBytes()
	if err != nil || len(bytes.TrimSpace(data)) > 0 && !errors.Is(unreadable, plan.ErrNoTasks) {
		return nil, unreadable
	}
	return plan.AddFirst(d.files.Plan, data, f)
}
