package planstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Editor reads and edits the plan for a command other than run. A run may be working on the plan at the same time.
type Editor struct {
	Store
	files   *hostfiles.Store
	project state.Project
	ledger  *ledger.Ledger // nil if there has been no run
	work    Work
}

// OpenEditor opens the plan for a command. That is the plan of a run that is under way, unless chosen
// says that the user has named one. r is nil outside a repository. The caller must call Close.
func OpenEditor(
	ctx context.Context, dir folder.Dir, r *repo.Repo, c config.Config, chosen bool, project state.Project,
	warn func(string),
) (_ *Editor, err error) {
	d := &Editor{project: project}
	if d.Store, err = Open(c, project); err != nil {
		return nil, err
	}
	c.Plan = d.File()
	where := Project{Repo: r, State: project, Layout: c.Layout(dir)}
	d.ledger, err = ledger.OpenExisting(project.Ledger())
	if errors.Is(err, ledger.ErrNone) {
		d.files = &hostfiles.Store{Layout: where.Layout}
		return d, nil
	}
	if err != nil {
		return nil, err
	}
	where.Ledger = d.ledger
	run, err := d.ledger.OpenRun()
	if err != nil {
		d.Close()
		return nil, err
	}
	if run != nil && !chosen && run.Layout.Plan != c.Plan {
		d.Store = fileStore(run.Layout.Plan)
		where.Layout = run.Layout
		where.Layout.Project = dir
	}
	if _, running := project.LockHolder(); running && run != nil && run.Layout.Plan == c.Plan {
		where.Layout.Reading = run.Layout.Reading // so that an id means the same feature as it does to the run
	}
	d.files, d.work, err = where.Files(ctx)
	if err != nil {
		d.Close()
		return nil, err
	}
	if notice := where.Notice(ctx, d.work); notice != "" && run == nil {
		warn(notice)
	}
	return d, nil
}

// RecordReopened records that the user has reopened a feature on purpose, so that no run marks it done again.
func (d *Editor) RecordReopened(f plan.Feature) error {
	if d.ledger == nil {
		return nil
	}
	return d.ledger.ClearFreshFeature(d.files.Plan, f.Description)
}

// MarkMerged records the user's word that the checkout has all of the plan's work. It writes the held files to the
// checkout, and forgets the plan's branch and commits. It returns false if no work was thought to be missing.
func (d *Editor) MarkMerged() (bool, error) {
	if _, running := d.project.LockHolder(); running {
		return false, problem.Usage("a run is adding to the plan's branch").
			WithFix("wait for it, or end it with `ralph-box stop`")
	}
	if d.ledger == nil {
		return false, nil
	}
	if err := d.recordMerged(); err != nil {
		return false, err
	}
	if d.work.FoundOn == "" && len(d.work.Lost) == 0 {
		return false, nil
	}
	built, err := d.ledger.Built(d.files.Plan)
	if err != nil {
		return false, err
	}
	d.files.Lock = d.project.PlanLock()
	planErr := d.files.Release(d.files.Plan, d.work.record.ArchivedAs)
	progressErr := d.files.Release(d.files.Progress, "")
	if err := cmp.Or(planErr, progressErr); err != nil {
		return false, err
	}
	return true, d.files.Exclusively(func() error {
		branchErr := d.project.SetPlanBranch(d.files.Plan, state.PlanBranch{})
		builtErr := d.ledger.DropBuilt(d.files.Plan, built)
		return cmp.Or(branchErr, builtErr)
	})
}

// recordMerged takes the plan's work out of the report and the inbox, unless the checkout is the run's own branch.
func (d *Editor) recordMerged() error {
	last, err := d.ledger.LastBuilt(d.files.Plan)
	if err != nil || last == "" || d.work.record.Branch == d.work.Checkout.Branch {
		return err
	}
	return d.ledger.AddMerged(last)
}

// Answers returns what waits to be done about the features of the plan, which Read has returned.
func (d *Editor) Answers(p *plan.Plan) control.Answers {
	return control.MailboxOf(d.project).Answers(d.files.Plan, p)
}

// CheckUnderstood is that of Active.
func (d *Editor) CheckUnderstood(p *plan.Plan) error {
	return checkUnderstood(p, d.files.Plan, d.ledger)
}

// Close closes the ledger.
func (d *Editor) Close() {
	if d.ledger != nil {
		d.ledger.Close()
	}
}

// Read returns the plan as it is now, whether or not its dependencies can be met.
func (d *Editor) Read(ctx context.Context) (*plan.Plan, error) {
	if _, isFile := d.Store.(fileStore); !isFile { // Syncing with any other store writes the plan file.
		d.files.Lock = d.project.PlanLock()
	}
	if err := d.Sync(ctx, d.files); err != nil {
		return nil, err
	}
	return d.files.ParsePlan()
}

// Edit replaces the plan with what edit returns. edit gets the current plan, or else the error from reading it. If
// the result was written but could not be sent to the store, unsent says why.
func (d *Editor) Edit(ctx context.Context, edit func(*plan.Plan, error) (*plan.Plan, error)) (unsent, err error) {
	if err := state.Make(d.project.Dir); err != nil {
		return nil, err
	}
	d.files.Lock = d.project.PlanLock()
	if err := d.Sync(ctx, d.files); err != nil {
		return nil, err
	}
	err = d.files.Exclusively(func() error {
		edited, err := edit(d.files.ParsePlan())
		if err != nil {
			return err
		}
		return d.files.WritePlan(edited.Bytes())
	})
	if err != nil {
		return nil, err
	}
	return d.Sync(ctx, d.files), nil
}

// AddFirst is for an edit that adds f to a plan which could not be read. If the only trouble is that the file is
// missing, empty or without tasks, it returns a plan with f. Otherwise it returns the error unreadable.
func (d *Editor) AddFirst(f plan.Feature, unreadable error) (*plan.Plan, error) {
	data, err := d.files.PlanBytes()
	isMeantToExist := data == nil && len(d.files.OpenPlans) > 0
	if err != nil || isMeantToExist || len(bytes.TrimSpace(data)) > 0 && !errors.Is(unreadable, plan.ErrNoTasks) {
		return nil, unreadable
	}
	return d.files.Reading.AddFirst(d.files.Plan, data, f)
}
