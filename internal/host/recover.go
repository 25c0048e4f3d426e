package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/repo"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

func (r *run) recoverFromCrash() error {
	if err := r.endVisit(); err != nil {
		return notInOrder(err)
	}
	lease, open, err := r.ledger.Lease()
	if err != nil || !open {
		return err
	}
	r.noticef(event.Warning, "The last run did not end in order; clearing up after it")
	if r.recoveredPlan = lease.Layout.Plan; lease.Layout.Copy {
		if err := cmp.Or(r.tellOfSnapshots(), r.takeBack(settled, "")); err != nil {
			return notInOrder(err)
		}
		return nil
	}
	if lease.Layout.Sealed { // its box must be gone before its files are read
		if err := r.connect(); err != nil {
			return err
		}
	}
	if err := r.takeBack(unsettled, event.WhyRecovered); err != nil {
		return notInOrder(err)
	}
	r.reportDeleted()
	return nil
}

func notInOrder(err error) *problem.Error {
	described := problem.From(fmt.Errorf("the project could not be put in order after the run: %w", err))
	described.Fix = cmp.Or(described.Fix, "deal with that, or move the file at fault out of the project, and run again")
	return described
}

// takeBack ends the lease once no box runs.
func (r *run) takeBack(after aftermath, why event.Why) error {
	if err := r.putInOrder(after, why); err != nil {
		return err
	}
	if r.files.Copy { // the closing counts are of the branch's plan
		r.files.Held, _, _ = r.ledger.Held()
	} else {
		r.files.Held = nil
		r.Repo.RefreshIndex(r.lasting)
	}
	return r.ledger.End()
}

// putInOrder goes by the ledger alone, so it is the same a moment after a box
// has ended and a week after a power cut.
func (r *run) putInOrder(after aftermath, why event.Why) error {
	lease, _, err := r.ledger.Lease()
	if err != nil {
		return err
	}
	files := &owned.Store{Layout: lease.Layout, Held: lease.Held, Custody: r.ledger, Lock: r.State.PlanLock(), Keep: r.keepDisplaced}
	if lease.Intent != nil {
		if lease.Tip, err = r.finishIntent(lease, files); err != nil {
			return err
		}
	}
	if lease.Layout.Copy {
		return r.setHeldAside(lease, files.Held)
	}
	head, err := r.Repo.Head(r.lasting)
	if err != nil {
		return err
	}
	if err := r.undoGuarded(lease.Guarded, lease.Tip); err != nil {
		return err
	}
	undisturbed := head == repo.Head{Branch: lease.Branch, Commit: lease.Tip}
	if after != settled {
		if err := r.saveBoxsWork(lease, undisturbed, why); err != nil {
			return err
		}
	}
	if !undisturbed {
		return r.saveInPlace(head, lease, files, why)
	}
	return r.restoreOwnFiles(files, lease.Tip, lease.Rules)
}

// finishIntent returns the tip that results.
func (r *run) finishIntent(lease ledger.Lease, files *owned.Store) (string, error) {
	commit := lease.Intent.Accepted.Commit
	err := r.land(*lease.Intent, repo.Head{Branch: lease.Branch, Commit: lease.Tip}, files)
	if !errors.Is(err, repo.ErrMoved) {
		r.setIteration(nil)
		return commit, err
	}
	r.noticef(event.Warning, "%s has moved, so the accepted commit %s is not on it", lease.Branch, git.Short(commit))
	if err := r.keep(link.Leftovers{Tree: commit, Why: event.WhyRecovered}, lease.Tip, nil); err != nil {
		return "", err
	}
	return lease.Tip, r.ledger.CloseIntent(lease.Tip)
}

// saveBoxsWork does what a box that was cut off would have done last. The files
// are rolled back only if the branch is as the run left it.
func (r *run) saveBoxsWork(lease ledger.Lease, rollBack bool, why event.Why) error {
	w := r.workspace(lease.Rules)
	base, err := w.Base(r.lasting, lease.Tip, nil)
	if err != nil {
		return err
	}
	keeper := func(why event.Why) worktree.Keeper {
		return func(s *worktree.Snapshot) error {
			return r.keep(link.Leftovers{Tree: s.Tree, Why: why}, lease.Tip, s.Pack())
		}
	}
	if err := w.Shelved(r.lasting, r.boxGitDir(), base, keeper(event.WhyShelved)); err != nil || !rollBack {
		return err
	}
	return w.RollBack(r.lasting, base, keeper(why))
}

// restoreOwnFiles puts back the files whose true content only the host has.
func (r *run) restoreOwnFiles(files *owned.Store, commit string, rules worktree.Rules) error {
	if err := files.PutBack(); err != nil || files.Copy {
		return err
	}
	return r.Repo.Resmudge(r.lasting, commit, rules)
}

// saveInPlace is for a project in which the user has checked out or committed
// something since. Whose changes are whose cannot be told, so all stay. Only
// the plan and its like are put back, or the agent's marks in them would count.
func (r *run) saveInPlace(head repo.Head, lease ledger.Lease, files *owned.Store, why event.Why) error {
	committed, err := r.Repo.Changed(r.lasting, lease.Tip, head.Commit)
	if err != nil {
		return err
	}
	if slices.Contains(committed, files.Plan) && files.Holds(files.Plan) && r.Repo.Reaches(r.lasting, head.Commit, lease.Tip) {
		if err := r.reopenUnchecked(files); err != nil {
			return err
		}
	}
	files.Held = slices.DeleteFunc(files.Held, func(f folder.File) bool { return slices.Contains(committed, f.Name) })
	if err := cmp.Or(r.ledger.Hold(files.Held), files.PutBack()); err != nil {
		return err
	}

	survey, err := r.Repo.Survey(r.lasting, head, lease.Rules.Reserved)
	if err != nil || len(survey.Dirty) == 0 {
		return err
	}
	// Only what neither the old rules nor the new ones ignore.
	survey.Rules.IgnoreFiles = lease.Rules.IgnoreFiles
	w := r.workspace(survey.Rules)
	base, err := w.Base(r.lasting, head.Commit, nil)
	if err != nil {
		return err
	}
	found, err := w.TakeToKeep(r.lasting, base)
	if err != nil {
		return err
	}
	defer found.Close()
	r.noticef(event.Warning, "HEAD has moved, so the working tree stays as it is; it may hold the agent's unchecked work")
	return r.keep(link.Leftovers{Tree: found.Tree, Why: why}, head.Commit, found.Pack())
}

// reopenUnchecked is for a plan that the user has committed as the agent left it.
func (r *run) reopenUnchecked(files *owned.Store) error {
	held, err := files.ReadPlan()
	if err != nil {
		return err
	}
	onDisk := &owned.Store{Layout: files.Layout}
	if _, err := onDisk.ReadPlan(); err != nil {
		return nil // it marks nothing, and the next run says what is wrong with it
	}
	return onDisk.EditPlan(func(p *plan.Plan) (edited *plan.Plan, err error) {
		for _, before := range held.Features {
			if now, found := p.Find(before); found && now.Done && !before.Done {
				r.noticef(event.Warning, "Feature %s was marked done with no gate's word, and is open again; if you built it yourself, mark it again", now.ID)
				if p, err = p.Reopen(now); err != nil {
					return nil, err
				}
			}
		}
		return p, nil
	})
}

func (r *run) workspace(rules worktree.Rules) worktree.Workspace {
	return worktree.Workspace{Dir: r.Repo.Dir, History: r.Repo.Objects(), Temp: string(r.State.Temp()), Rules: rules}
}
