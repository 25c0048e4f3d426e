package planstore

import (
	"bytes"
	"context"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// A Custody keeps a plan's held files in the state folder, with the branch that they belong to.
type Custody struct {
	project Project
	// draft stands in for the stored record for as long as that is still the replaced one.
	draft    *state.PlanBranch
	replaced state.PlanBranch
}

// Custody starts from a record that is not stored yet.
func (p Project) Custody(draft state.PlanBranch) *Custody {
	return &Custody{project: p, draft: &draft, replaced: p.State.PlanBranch(p.Layout.Plan)}
}

// StoredCustody goes by the record that a run keeps.
func (p Project) StoredCustody() *Custody { return &Custody{project: p} }

// Record returns the plan's branch and its held files.
func (c *Custody) Record() state.PlanBranch {
	stored := c.project.State.PlanBranch(c.project.Layout.Plan)
	if c.draft != nil && reflect.DeepEqual(stored, c.replaced) {
		return *c.draft
	}
	return stored
}

// Update stores the record with a change. The caller holds the plan's lock.
func (c *Custody) Update(change func(*state.PlanBranch)) error {
	record := c.Record()
	change(&record)
	c.draft = nil
	if reflect.DeepEqual(record, c.Record()) {
		return nil
	}
	return c.project.State.SetPlanBranch(c.project.Layout.Plan, record)
}

// Held returns the held files.
func (c *Custody) Held() []hostfiles.Held { return c.Record().Held }

// Hold replaces them.
func (c *Custody) Hold(files []hostfiles.Held) error {
	return c.Update(func(record *state.PlanBranch) { record.Held = files })
}

// EditBase takes all that the user does on the branch where the file was seen for an edit.
// What another branch has committed is that branch's own.
func (c *Custody) EditBase(held hostfiles.Held) (base []byte, isSeen bool) {
	ctx := context.Background()
	head, err := c.project.Repo.HeadIfAny(ctx)
	if err != nil || head.Branch == c.Record().Checkout {
		return held.Seen, true
	}
	if committed := c.project.committed(ctx, head.Commit, held.Name); committed != nil {
		return committed, false
	}
	return held.Seen, true
}

func awayOnly(record state.PlanBranch) state.PlanBranch {
	record.Held = slices.DeleteFunc(slices.Clone(record.Held), func(h hostfiles.Held) bool { return !h.Away })
	return record
}

// Resume returns the record with which to go on at base. If base has the plan or the progress
// file, they are held: as it has them, with what earlier runs and commands have not committed
// yet. The user's edits in the checkout come on top of that when they are read.
func (p Project) Resume(ctx context.Context, w Work, base repo.Head) (state.PlanBranch, error) {
	last := w.record
	record := awayOnly(last)
	record.Branch, record.Tip, record.Checkout = base.Branch, base.Commit, w.Checkout.Branch
	if last.Branch != base.Branch {
		record.StandsFor, record.From = "", ""
	}
	for _, name := range []string{p.Layout.Plan, p.Layout.Progress} {
		if !filepath.IsLocal(name) || base.Commit == "" {
			continue
		}
		file, err := p.Repo.ReadAt(ctx, base.Commit, name)
		if err != nil {
			return record, err
		}
		if file.Data == nil {
			continue
		}
		held := hostfiles.Held{File: file, Seen: file.Data}
		if base.Commit != w.Checkout.Commit {
			held.Seen = p.committed(ctx, p.Repo.MergeBase(ctx, w.Checkout.Commit, base.Commit), name)
		}
		if held, err = p.withUncommitted(ctx, w, base, held); err != nil {
			return record, err
		}
		record.Held = append(slices.DeleteFunc(record.Held, func(h hostfiles.Held) bool { return h.Name == name }), held)
	}
	return record, nil
}

// withUncommitted adds to a file what the last record held beyond its commit.
func (p Project) withUncommitted(ctx context.Context, w Work, base repo.Head, held hostfiles.Held) (_ hostfiles.Held, err error) {
	last := w.record
	i := slices.IndexFunc(last.Held, func(h hostfiles.Held) bool { return h.Name == held.Name && !h.Away })
	if i < 0 || len(w.Lost) > 0 && !p.Repo.Reaches(ctx, last.Tip, w.Lost[len(w.Lost)-1].Commit) { // the lost marks would be among that
		return held, nil
	}
	left := last.Held[i]
	if last.Tip == base.Commit {
		held.Data = left.Data
		users, _ := hostfiles.Read(p.Layout.Project, held.Name)
		isUnmerged := base.Commit != w.Checkout.Commit && last.Checkout == w.Checkout.Branch
		if left.Seen != nil && (isUnmerged || bytes.Equal(users.Data, left.Seen)) {
			held.Seen = left.Seen
		}
		return held, nil
	}
	// The branch has been merged, added to or deleted.
	before := p.committed(ctx, last.Tip, held.Name)
	if held.Name == p.Layout.Plan && before != nil {
		held.Data, err = hostfiles.MergePlans(held.Name, before, left.Data, held.Data)
	}
	return held, err
}

// Files returns a command's access to the plan as it stands, during a run or between two.
// A tracked plan is held while its branch is ahead of the checkout.
func (p Project) Files(ctx context.Context) (*hostfiles.Store, Work, error) {
	files := &hostfiles.Store{Layout: p.Layout}
	if p.Ledger == nil || p.Repo == nil {
		return files, Work{}, nil
	}
	run, err := p.Ledger.OpenRun()
	if err != nil {
		return nil, Work{}, err
	}
	w, err := p.FindWork(ctx)
	if err != nil {
		return nil, w, err
	}
	if _, running := p.State.Holder(); running && run != nil && run.Layout.Plan == p.Layout.Plan {
		files.Custody = p.StoredCustody()
		return files, w, nil
	}
	if w.Holder == "" && len(w.record.Held) == 0 {
		return files, w, nil
	}
	record, err := p.Resume(ctx, w, w.Head)
	if w.Head.Commit == w.Checkout.Commit { // what is written now belongs in the checkout
		record.Branch = w.record.Branch
		for i := range record.Held {
			record.Held[i].Away = true
		}
	}
	files.Custody = p.Custody(record)
	return files, w, err
}
