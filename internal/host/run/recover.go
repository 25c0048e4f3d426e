package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// beginRun records the run, so that the next can clear up if this one is killed.
func (r *run) beginRun() error {
	plan := r.Config.Plan
	outdated := slices.Concat(r.found.Stale, r.found.Lost)
	if r.Task != "" && plan != r.recoveredPlan {
		outdated, _ = r.ledger.Built(plan)
	}
	if err := r.ledger.DropBuilt(plan, outdated); err != nil {
		return err
	}
	if r.plans.Name() == plan { // neither one task nor a store
		if err := r.ledger.SetLastPlan(plan); err != nil {
			return err
		}
	}
	if err := r.State.Mark(r.Repo.GitDir); err != nil {
		r.noticef(event.Debug, "The state folder will not follow if the project is moved: %v", err)
	}
	if err := r.updateRecord(func(record *state.PlanBranch) { record.Tip = r.head.Commit }); err != nil {
		return err
	}
	return r.ledger.Begin(ledger.OpenRun{Layout: r.files.Layout, Branch: r.head.Branch, Tip: r.head.Commit})
}

// endRun finishes a commit that a fault has cut short, brings the checkout home and closes
// the record. It returns what finishBranch does.
func (r *run) endRun() (merge string, err error) {
	open, err := r.ledger.OpenRun()
	if open == nil {
		return "", err
	}
	if open.Intent != nil {
		if r.head.Commit, err = r.finishIntent(*open, r.files, r.custody); err != nil {
			return "", err
		}
	}
	r.files.Await = nil
	_, planErr := r.readPlan()
	merge = r.finishBranch()
	if users, _ := hostfiles.Read(r.Repo.Dir, r.Config.Plan); planErr == nil && users.Data != nil {
		err = r.ledger.SettleBuilt(r.Config.Plan)
	}
	return merge, cmp.Or(err, r.ledger.End())
}

// recoverFromCrash goes by the ledger alone, so it is the same a moment after a kill and a
// week after a power cut. What the killed box had done, the next box in its workspace saves.
func (r *run) recoverFromCrash() error {
	r.importUnsaved()
	r.tellOfFormat3Command()
	open, err := r.ledger.OpenRun()
	if open == nil {
		return err
	}
	r.noticef(event.Warning, "The last run did not end in order; clearing up after it")
	open.Layout.Project, r.recoveredPlan = r.Repo.Dir, open.Layout.Plan
	if err := r.clearUp(*open); err != nil {
		return notInOrder(err)
	}
	return nil
}

func (r *run) clearUp(open ledger.OpenRun) (err error) {
	if !r.Repo.HasCommit(r.lasting, open.Tip) || open.Intent != nil && !r.Repo.HasCommit(r.lasting, open.Intent.Accepted.Commit) {
		r.noticef(event.Warning, "This repository lacks that run's commits, so it is taken for a new clone")
		return cmp.Or(r.ledger.SettleBuilt(open.Layout.Plan), r.ledger.End()) // so that its own plan counts
	}
	custody := planstore.Project{Repo: r.Repo, State: r.State, Ledger: r.ledger, Layout: open.Layout}.StoredCustody()
	files := &hostfiles.Store{Layout: open.Layout, Custody: custody, Lock: r.State.PlanLock()}
	if open.Format3 != nil {
		if err := r.adoptFormat3Run(open, custody); err != nil {
			return err
		}
	}
	tip := open.Tip
	if open.Intent != nil {
		if tip, err = r.finishIntent(open, files, custody); err != nil {
			return err
		}
	}
	if open.Format3 != nil && open.Format3.InCheckout {
		if err := r.tellOfFormat3Work(open, tip); err != nil {
			return err
		}
	}
	if err := files.Exclusively(func() error { return custody.Update(func(record *state.PlanBranch) { record.Tip = tip }) }); err != nil {
		return err
	}
	return cmp.Or(r.tellOfCrashedRun(), r.ledger.End())
}

func notInOrder(err error) *problem.Error {
	described := problem.From(fmt.Errorf("the project could not be put in order after the run: %w", err))
	described.Fix = cmp.Or(described.Fix, "deal with that, or move the file at fault out of the project, and run again")
	return described
}

// finishIntent returns the tip that results.
func (r *run) finishIntent(open ledger.OpenRun, files *hostfiles.Store, custody *planstore.Custody) (string, error) {
	commit := open.Intent.Accepted.Commit
	isUnderCheckout := (open.Format3 == nil || !open.Format3.InCheckout) && r.Repo.IsCheckedOut(r.lasting, open.Branch)
	err := repo.ErrMoved
	if !isUnderCheckout || r.Repo.Reaches(r.lasting, r.Repo.Tip(r.lasting, open.Branch), commit) {
		err = r.land(*open.Intent, repo.Head{Branch: open.Branch, Commit: open.Tip}, files, r.recordRecovered)
	}
	if !errors.Is(err, repo.ErrMoved) {
		return commit, err
	}
	// The work has passed its gates, so it gets a branch beside the one that the user has taken.
	if open.Branch, err = r.Repo.NewBranch(r.lasting, open.Branch, open.Tip); err != nil {
		return "", err
	}
	r.head.Branch = open.Branch
	r.emit(event.BranchCreated{Branch: open.Branch, Why: "the run's branch was moved or checked out"})
	err = files.Exclusively(func() error { return custody.Update(func(record *state.PlanBranch) { record.Branch = open.Branch }) })
	if err = cmp.Or(err, r.ledger.SetBranch(open.Branch)); err != nil {
		return "", err
	}
	return commit, r.land(*open.Intent, repo.Head{Branch: open.Branch, Commit: open.Tip}, files, r.recordRecovered)
}

// tellOfCrashedRun names the snapshots that it has left.
func (r *run) tellOfCrashedRun() error {
	crashed, err := ledger.Last[event.RunStarted](r.ledger)
	if crashed == nil {
		return err
	}
	r.crashedInParallel = crashed.Payload.Parallel > 1
	all, err := r.Repo.Saved(r.lasting)
	for _, saved := range all {
		if strings.HasPrefix(saved.Ref, "refs/ralph/"+crashed.Run+"/") && strings.HasSuffix(saved.Ref, "-"+string(event.WhySnapshot)) {
			r.emit(event.WorkSaved{Why: event.WhySnapshot, Ref: saved.Ref, Commit: saved.Commit})
		}
	}
	return err
}
