package planstore

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// A BranchStore keeps a plan's held files in the state folder, in the record of the branch that they belong to.
type BranchStore struct {
	project Project
	// draft, if set, is used in place of the stored record until the first Update. It is ignored once another process
	// has changed the stored record, which then differs from storedBefore.
	draft        *state.PlanBranch
	storedBefore state.PlanBranch
}

// DraftBranchStore returns a store for the held files that starts from a record which is not stored yet.
func (p Project) DraftBranchStore(draft state.PlanBranch) *BranchStore {
	return &BranchStore{project: p, draft: &draft, storedBefore: p.State.PlanBranch(p.Layout.Plan)}
}

// BranchStore returns a store for the held files that uses the stored record, as a run that is under way keeps it.
func (p Project) BranchStore() *BranchStore { return &BranchStore{project: p} }

// Record returns the plan's branch and its held files.
func (c *BranchStore) Record() state.PlanBranch {
	stored := c.project.State.PlanBranch(c.project.Layout.Plan)
	if c.draft != nil && reflect.DeepEqual(stored, c.storedBefore) {
		return *c.draft
	}
	return stored
}

// Update stores the record with a change. The caller holds the plan's lock.
func (c *BranchStore) Update(change func(*state.PlanBranch)) error {
	record := c.Record()
	change(&record)
	c.draft = nil
	if reflect.DeepEqual(record, c.Record()) {
		return nil
	}
	return c.project.State.SetPlanBranch(c.project.Layout.Plan, record)
}

// Held returns the held files.
func (c *BranchStore) Held() []hostfiles.Held { return c.Record().Held }

// Hold replaces the held files.
func (c *BranchStore) Hold(files []hostfiles.Held) error {
	return c.Update(func(record *state.PlanBranch) { record.Held = files })
}

// EditBase returns the version from which the user has made the checkout's version of a held file. On the branch where
// the file was last seen, every difference from that version is an edit. On another branch, what that branch has
// committed is no edit.
func (c *BranchStore) EditBase(held hostfiles.Held) (base []byte, isSeen bool) {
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

// withoutTrackedFiles returns a record that holds only the files which the user has taken away from the checkout.
func withoutTrackedFiles(record state.PlanBranch) state.PlanBranch {
	record.Held = slices.DeleteFunc(slices.Clone(record.Held), func(h hostfiles.Held) bool { return !h.Away })
	return record
}

// Resume returns the record with which to continue the plan at the commit base. If base has the plan or the progress
// file, they are held: as base has them, with what earlier runs and commands have not committed yet. The user's edits
// in the checkout are merged in when they are read.
func (p Project) Resume(ctx context.Context, w Work, base repo.Head) (state.PlanBranch, error) {
	record := withoutTrackedFiles(w.record)
	record.Branch = base.Branch
	record.Tip = base.Commit
	record.Checkout = w.Checkout.Branch
	if w.record.Branch != base.Branch {
		record.StandsFor = ""
		record.From = ""
	}
	if !p.isArchivedOnlyIn(ctx, base.Commit, w) {
		record.ArchivedAs = ""
	}
	p.archivedAs = record.ArchivedAs
	for _, name := range []string{p.Layout.Plan, p.Layout.Progress} {
		if !filepath.IsLocal(name) || base.Commit == "" {
			continue
		}
		file, err := p.readAt(ctx, base.Commit, name)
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
		record.Held = slices.DeleteFunc(record.Held, func(h hostfiles.Held) bool { return h.Name == name })
		record.Held = append(record.Held, held)
	}
	return record, nil
}

// isArchivedOnlyIn reports whether a commit has the plan in its archive, and the checkout still has it in its place.
func (p Project) isArchivedOnlyIn(ctx context.Context, commit string, w Work) bool {
	name := p.Layout.Plan
	return w.record.ArchivedAs != "" && p.Repo.HasFile(ctx, commit, w.record.ArchivedAs) &&
		!p.Repo.HasFile(ctx, commit, name) && p.Repo.HasFile(ctx, w.Checkout.Commit, name)
}

// withUncommitted adds to a held file the changes that the last record held and no commit has.
func (p Project) withUncommitted(
	ctx context.Context, w Work, base repo.Head, held hostfiles.Held,
) (hostfiles.Held, error) {
	last := w.record
	i := slices.IndexFunc(last.Held, func(h hostfiles.Held) bool { return h.Name == held.Name && !h.Away })
	if i < 0 {
		return held, nil
	}
	if len(w.Lost) > 0 && !p.Repo.Reaches(ctx, last.Tip, w.Lost[len(w.Lost)-1].Commit) {
		return held, nil // The changes would include the done marks of the lost features.
	}
	previous := last.Held[i]
	if last.Tip == base.Commit {
		held.Data = previous.Data
		users, _ := hostfiles.Read(p.Layout.Project, held.Name)
		isUnmerged := base.Commit != w.Checkout.Commit && last.Checkout == w.Checkout.Branch
		if previous.Seen != nil && (isUnmerged || bytes.Equal(users.Data, previous.Seen)) {
			held.Seen = previous.Seen
		}
		return held, nil
	}
	// The branch has been merged, added to or deleted.
	before := p.committed(ctx, last.Tip, held.Name)
	if held.Name != p.Layout.Plan || before == nil {
		return held, nil
	}
	merged, err := p.Layout.MergePlans(before, previous.Data, held.Data)
	held.Data = merged
	return held, err
}

// Files returns the host's files as a command is to see them, during a run or between two, and where the plan's work
// is. A tracked plan is held while its branch is ahead of the checkout.
func (p Project) Files(ctx context.Context) (*hostfiles.Store, Work, error) {
	files := &hostfiles.Store{Layout: p.Layout}
	if p.Ledger == nil || p.Repo == nil {
		return files, Work{}, nil
	}
	if archived := p.State.PlanBranch(p.Layout.Plan).ArchivedAs; archived != "" {
		if _, err := hostfiles.Read(p.Layout.Project, p.Layout.Plan); errors.Is(err, fs.ErrNotExist) {
			p.Layout.Plan = archived
			files.Layout = p.Layout
		}
	}
	run, err := p.Ledger.OpenRun()
	if err != nil {
		return nil, Work{}, err
	}
	w, err := p.FindWork(ctx)
	if err != nil {
		return nil, w, err
	}
	if _, running := p.State.LockHolder(); running && run != nil && run.Layout.Plan == p.Layout.Plan {
		files.HeldStore = p.BranchStore()
		return files, w, nil
	}
	if w.FoundOn == "" && len(w.record.Held) == 0 {
		return files, w, nil
	}
	record, err := p.Resume(ctx, w, w.Head)
	if w.Head.Commit == w.Checkout.Commit { // What is written now belongs in the checkout.
		record.Branch = w.record.Branch
		for i := range record.Held {
			record.Held[i].Away = true
		}
	}
	files.HeldStore = p.DraftBranchStore(record)
	return files, w, err
}
