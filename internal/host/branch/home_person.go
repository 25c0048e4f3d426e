package branch

import (
	"cmp"

	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// The manual agent is a person who works in their own checkout. So that checkout follows the run
// before each of their iterations, and holds each attempt until it is accepted or rejected.

// BeginPersonsTurn gives the person the run's last commit to work on, unless they are in the middle of
// an iteration. It returns the tree that their working tree holds.
func (h *Homecoming) BeginPersonsTurn() (tree string, err error) {
	if h.personIsWorking {
		return h.personsTree, nil
	}
	if err := h.follow(); err != nil {
		return "", &event.Ending{
			Reason:  event.Disturbed,
			Message: "the manual agent works in your checkout, which cannot follow the run: " + err.Error(),
			Fix:     "look at `git status`, then run again",
		}
	}
	b := h.branch
	h.personsTree = cmp.Or(h.personsTree, b.Head.Commit)
	record, err := b.plan.Project().Resume(h.cmd.LastingCtx, planstore.Work{Checkout: b.Checkout}, b.Checkout)
	if err != nil {
		return "", err
	}
	return h.personsTree, b.plan.UpdateRecord(func(stored *state.PlanBranch) { *stored = record })
}

// PersonHas records that the working tree holds this tree, as the person's unsettled attempt.
func (h *Homecoming) PersonHas(tree string) {
	h.personsTree = tree
	h.personIsWorking = true
}

// EndPersonsIteration lets the checkout follow again, since the attempt in it is committed or saved.
func (h *Homecoming) EndPersonsIteration() { h.personIsWorking = false }

// LeavePersonsCommits leaves any commits that the person has made where they are. Their work is judged
// as a whole, and its one commit goes to a branch beside theirs.
func (h *Homecoming) LeavePersonsCommits() error {
	b := h.branch
	now, err := h.cmd.Repo.HeadIfAny(h.cmd.LastingCtx)
	switch {
	case err != nil || now == b.Checkout:
		return err
	case now.Branch != b.Checkout.Branch:
		return ErrCheckoutChanged
	}
	b.Checkout = now
	b.mayLeaveCommits = true
	if b.Target == "" {
		return nil
	}
	b.Target = ""
	return b.createBesideMoved(h.cmd, now.Branch)
}

// clearPersonsWork makes the working tree the run's last commit, where it still holds an attempt of the
// person's that has been accepted or rejected. It reports whether it has done so.
func (h *Homecoming) clearPersonsWork() (bool, error) {
	if h.personsTree == "" || h.personIsWorking {
		return false, nil
	}
	_, err := h.cmd.Repo.Apply(h.cmd.LastingCtx, h.personsTree, h.branch.Head.Commit, h.files.IsReserved)
	h.personsTree = h.branch.Head.Commit
	return true, err
}
