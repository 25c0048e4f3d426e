package planstore

import (
	"bytes"
	"context"
	"errors"

	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/state"
)

// A Desk is a command's access to the plan, which a run may have at the same time.
type Desk struct {
	Store
	files   *owned.Store
	project state.Project
	ledger  *ledger.Ledger // nil if there has been no run
}

// OpenDesk takes the plan of a run that is under way, unless the user has chosen
// one for this command. Close must follow.
func OpenDesk(ctx context.Context, dir folder.Dir, c config.Config, chosen bool, project state.Project, warn func(string)) (_ *Desk, err error) {
	d := &Desk{project: project}
	if d.Store, err = Open(c, project); err != nil {
		return nil, err
	}
	c.Plan = d.File()
	d.files = &owned.Store{Layout: c.Layout(dir), Keep: func(f folder.File) error {
		kept, _, err := project.KeepDisplaced("plan", f)
		if err == nil {
			warn(f.Name + " has been edited since a run took charge of it, by the agent or by hand; that version is kept as " + kept)
		}
		return err
	}}
	if d.ledger, err = ledger.OpenExisting(project.Ledger()); errors.Is(err, ledger.ErrNone) {
		return d, nil
	}
	if err != nil {
		return nil, err
	}
	d.files.Custody = d.ledger
	lease, open, err := d.ledger.Lease()
	if err != nil {
		d.Close()
		return nil, err
	}
	if _, running := project.Holder(); open && !running && len(lease.Held) > 0 {
		warn("The last run did not end in order, so this goes by its copy of the plan; run again before you edit the plan by hand")
	}
	d.files.Copy = lease.Layout.Copy
	if open && !chosen && lease.Layout.Plan != c.Plan {
		d.Store, d.files.Layout = file(lease.Layout.Plan), lease.Layout
	}
	if open {
		return d, nil
	}
	if aside, isAhead := Ahead(ctx, dir, project, c.Plan); isAhead {
		d.files.Custody, d.files.Copy = asideCustody{project, c.Plan}, true
		warn("This goes by the plan of the branch " + aside.Branch + ", which is ahead of your checkout's")
	}
	return d, nil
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
