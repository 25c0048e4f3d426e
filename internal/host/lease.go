package host

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/repo"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

// beginLease records that the project's folder is the box's from now on.
func (r *run) beginLease() error {
	// A build can take minutes, in which the user may have gone on working.
	head, err := r.Repo.Head(r.stopping)
	if err != nil {
		return err
	}
	if head != r.head {
		return errCheckedOut
	}
	if err := r.checkClean(); err != nil {
		return err
	}
	if err := r.files.Hold(); err != nil {
		return err
	}
	r.excludeNewProgressFile()
	return r.ledger.Begin(ledger.Lease{
		Terms:  ledger.Terms{Rules: r.survey.Rules, Layout: r.files.Layout},
		Branch: head.Branch, Tip: head.Commit, Held: r.files.Held,
	})
}

// excludeNewProgressFile keeps `git status` to the user's own changes.
func (r *run) excludeNewProgressFile() {
	name := r.Config.Progress
	if content, _ := r.files.ReadProgress(); content != nil || filepath.IsAbs(name) {
		return
	}
	if err := r.Repo.Exclude(name); err != nil {
		r.noticef(event.Debug, "%s will show in `git status`: %v", name, err)
	}
}

func (r *run) recoverFromCrash() error {
	lease, open, err := r.ledger.Lease()
	if err != nil || !open {
		return err
	}
	r.noticef(event.Warning, "The last run did not end in order; clearing up after it")
	if lease.Layout.Sealed { // its box must be gone before its files are read
		if err := r.connect(); err != nil {
			return err
		}
	}
	if err := r.takeBack(false, event.WhyRecovered); err != nil {
		return notInOrder(err)
	}
	return nil
}

func notInOrder(err error) *problem.Error {
	described := problem.From(fmt.Errorf("the project could not be put in order after the run: %w", err))
	described.Fix = cmp.Or(described.Fix, "deal with that, or move the file at fault out of the project, and run again")
	return described
}

// takeBack ends the lease once no box runs. It goes by the ledger alone, so it
// is the same a moment after a box has ended and a week after a power cut.
func (r *run) takeBack(settled bool, why event.Why) error {
	lease, _, err := r.ledger.Lease()
	if err != nil {
		return err
	}
	files := &owned.Store{Layout: lease.Layout, Held: lease.Held, Record: r.ledger.Hold, Keep: r.keepDisplaced}
	if lease.Intent != nil {
		if lease.Tip, err = r.finishIntent(lease, files); err != nil {
			return err
		}
	}
	head, err := r.Repo.Head(r.lasting)
	if err != nil {
		return err
	}
	if head == (repo.Head{Branch: lease.Branch, Commit: lease.Tip}) {
		err = r.putInOrder(lease, files, settled, why)
	} else {
		err = r.saveInPlace(head, lease, files, why)
	}
	if err != nil {
		return err
	}
	r.files.Held = nil
	r.Repo.RefreshIndex(r.lasting)
	return r.ledger.End()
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

func (r *run) putInOrder(lease ledger.Lease, files *owned.Store, settled bool, why event.Why) error {
	if !settled {
		if err := r.rollBack(lease, why); err != nil {
			return err
		}
	}
	return r.restoreOwnFiles(files, lease.Tip, lease.Rules)
}

// rollBack does what a box that was cut off would have done last.
func (r *run) rollBack(lease ledger.Lease, why event.Why) error {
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
	if err := w.Shelved(r.lasting, r.boxGitDir(), base, keeper(event.WhyShelved)); err != nil {
		return err
	}
	return w.RollBack(r.lasting, base, keeper(why))
}

// restoreOwnFiles puts back the files whose true content only the host has.
func (r *run) restoreOwnFiles(files *owned.Store, commit string, rules worktree.Rules) error {
	if err := files.PutBack(); err != nil {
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
	files.Held = slices.DeleteFunc(files.Held, func(f folder.File) bool { return slices.Contains(committed, f.Name) })
	if err := files.PutBack(); err != nil {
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
	found, err := w.Take(r.lasting, base)
	if err != nil {
		return err
	}
	defer found.Close()
	r.noticef(event.Warning, "HEAD has moved, so the working tree stays as it is; it may hold the agent's unchecked work")
	return r.keep(link.Leftovers{Tree: found.Tree, Why: why}, head.Commit, found.Pack())
}

func (r *run) workspace(rules worktree.Rules) worktree.Workspace {
	return worktree.Workspace{Dir: r.Repo.Dir, History: r.Repo.Objects(), Temp: string(r.State.Temp()), Rules: rules}
}

// closeUnfinished notes an iteration that the end of the run cut short.
func (r *run) closeUnfinished() {
	it := r.current
	if it == nil || it.saved == nil && it.notes == "" && r.ending.Reason != event.Fatal {
		return
	}
	if err := r.files.AppendProgress(it.entry().Stopped(r.ending.Message)); err != nil {
		r.noticef(event.Warning, "%v", err)
	}
}
