package branch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A Homecoming brings the user's checkout to the run's last commit, as `git merge --ff-only` would.
// If the user has moved on, or a file of theirs is in the way, the checkout stays as it is.
type Homecoming struct {
	branch *Branch
	cmd    *command.Command
	files  *hostfiles.Store
	// personsTree is what the working tree holds once the manual agent has worked in it, and "" before.
	personsTree string
	// personIsWorking means that the manual agent's iteration is not settled, so its files must stay.
	personIsWorking bool
}

// NewHomecoming returns the way home for a run's branch.
func NewHomecoming(b *Branch) *Homecoming {
	return &Homecoming{branch: b, cmd: b.cmd, files: b.plan.Files}
}

// A Result is where a run's work is after Finish.
type Result struct {
	// IsHome means that the checkout has followed the run.
	IsHome bool
	// Merge is the command that brings the work into a checkout that lacks it, or "".
	Merge string
}

// Finish follows every ending of a run. It completes a commit that a fault has cut short, commits the
// state of a tracked plan, brings the checkout home if it is to follow, and closes the ledger's record.
func (h *Homecoming) Finish() (Result, error) {
	b := h.branch
	open, err := h.cmd.Ledger.OpenRun()
	if open == nil {
		return Result{}, notInOrder(err)
	}
	if open.Intent != nil {
		head, err := finishIntent(h.cmd, b.plan, *open)
		if head.Commit != "" {
			b.Head = head
		}
		if err != nil {
			return Result{}, notInOrder(err)
		}
	}
	h.files.WaitForFix = nil
	p, planErr := b.plan.Read() // which restores marks that an edit of the user's has lost
	if planErr == nil && p.Counts().IsComplete() {
		b.archivePlan()
	}
	if err := b.commitPlan(); err != nil {
		h.cmd.Warnf("The plan's last changes wait for the next run's commits: %v", err)
	}
	if err := b.recordTip(); err != nil {
		h.cmd.Warnf("%v", err)
	}
	result := h.followIfPossible()

	var settleErr error
	if users, _ := hostfiles.Read(h.cmd.Repo.Dir, h.files.Plan); planErr == nil && users.Data != nil {
		settleErr = h.cmd.Ledger.ClearFresh(h.files.Plan)
	}
	endErr := h.cmd.Ledger.End()
	return result, notInOrder(cmp.Or(settleErr, endErr))
}

func (h *Homecoming) followIfPossible() Result {
	b, r, ctx := h.branch, h.cmd.Repo, h.cmd.LastingCtx
	if b.Name() == "" {
		return Result{}
	}
	var obstacle error
	if b.Follows {
		obstacle = h.follow()
		if obstacle == nil {
			if _, err := h.clearPersonsWork(); err != nil {
				h.cmd.Warnf("Your last attempt is still in the working tree: %v", err)
			}
			return Result{IsHome: true}
		}
	}
	now, _ := r.HeadIfAny(ctx)
	if b.Head.Branch == "" || r.Reaches(ctx, now.Commit, b.Head.Commit) {
		return Result{}
	}
	if obstacle != nil {
		h.cmd.Warnf("Your checkout stays as it is, since %v", obstacle)
	}
	if name := h.files.Plan; h.files.Holds(name) && b.plan.Project().IsEdited(ctx, now.Commit, name) {
		h.cmd.Infof("The run goes by your uncommitted edits of %[1]s, "+
			"so `git stash -- %[1]s` before you merge its branch", name)
	}
	// Without that flag, git takes ignored files for expendable.
	return Result{Merge: "git merge --no-overwrite-ignore " + gate.Quote(b.Head.Branch)}
}

// follow brings the checkout to the run's last commit, or returns why it stays as it is.
func (h *Homecoming) follow() error {
	b, r, ctx := h.branch, h.cmd.Repo, h.cmd.LastingCtx
	now, err := r.HeadIfAny(ctx)
	if err != nil {
		return err
	}
	to := repo.Head{Branch: b.Name(), Commit: b.Head.Commit}
	if now != to {
		if err := h.moveCheckout(now, to); err != nil {
			return err
		}
	}

	// The checkout has moved, so each of the following is done even if another fails.
	var failures []error
	for _, name := range h.heldFiles() {
		failures = append(failures, b.plan.Release(name))
	}
	isTemporary := b.Head.Branch != to.Branch && b.plan.Record().StandsFor != ""
	if isTemporary && !r.IsCheckedOut(ctx, b.Head.Branch) {
		_ = r.DropBranch(ctx, b.Head) // one branch too many does no harm
	}
	b.Checkout = to
	b.Target = to.Branch
	b.Head.Branch = ""
	r.RefreshIndex(ctx)
	failures = append(failures, h.cmd.Ledger.SetBranch(""))
	failures = append(failures, b.plan.UpdateRecord(func(record *state.PlanBranch) {
		record.Branch = to.Branch
		record.Tip = to.Commit
		record.Checkout = to.Branch
		record.StandsFor = ""
		record.From = ""
	}))
	return cmp.Or(failures...)
}

// heldFiles returns the plan and the progress file, if their true versions are not in the checkout.
func (h *Homecoming) heldFiles() []string {
	names := []string{h.files.Plan, h.files.Progress}
	return slices.DeleteFunc(names, func(name string) bool { return !h.files.Holds(name) })
}

func (h *Homecoming) moveCheckout(now, to repo.Head) error {
	if err := h.checkMayMove(now, to); err != nil {
		return err
	}
	for _, name := range h.heldFiles() {
		if err := h.files.MergeUserEdits(name); err != nil {
			return err
		}
	}
	isLaidOut, err := h.clearPersonsWork()
	if err != nil {
		return err
	}
	leaveAlone := func(name string) bool {
		if !h.files.IsReserved(name) {
			return isLaidOut
		}
		return h.files.Holds(name) || h.cmd.Repo.IsChanged(h.cmd.LastingCtx, now.Commit, name)
	}
	putBack, err := h.liftArchivedPlan()
	if err != nil {
		return err
	}
	if err := h.cmd.Repo.Follow(h.cmd.LastingCtx, now, to, leaveAlone); err != nil {
		return errors.Join(err, putBack())
	}
	return nil
}

// checkMayMove returns what the user has done that a move of the checkout would undo.
func (h *Homecoming) checkMayMove(now, to repo.Head) error {
	b, r, ctx := h.branch, h.cmd.Repo, h.cmd.LastingCtx
	if now.Branch != b.Checkout.Branch {
		return fmt.Errorf("you have switched to %s", cmp.Or(now.Branch, "a detached HEAD"))
	}
	if err := r.CheckNoMergeInProgress(); err != nil {
		return err
	}
	switch name := cmp.Or(now.Branch, "HEAD"); {
	case b.mayLeaveCommits && now == b.Checkout:
		return nil
	case !r.Reaches(ctx, to.Commit, now.Commit):
		return fmt.Errorf("%s has commits that the run's branch lacks", name)
	case !r.Reaches(ctx, now.Commit, b.Checkout.Commit):
		return fmt.Errorf("you have taken commits off %s that the run's branch still has", name)
	default:
		return nil
	}
}
