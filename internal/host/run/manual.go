package run

import (
	"cmp"
	"context"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

func (r *run) hasManualAgent() bool {
	return r.Config.Agent == link.AgentManual || r.Config.FallbackAgent == link.AgentManual
}

// askPerson is the manual agent's turn. The person works in their own checkout, which gets
// the work so far. It returns the working tree as they leave it, or "" if the run has ended.
func (r *run) askPerson(ctx context.Context, turn link.PersonsTurn, pack *upload) (string, error) {
	if err := r.Repo.ReceiveStrict(r.lasting, turn.Tree, pack); err != nil {
		return "", err
	}
	if !r.visiting {
		if err := r.bringCheckoutUp(); err != nil {
			return "", err
		}
	}
	if _, err := r.Repo.Apply(r.lasting, r.given.Tree, turn.Tree, r.isOffLimits); err != nil {
		return "", err
	}
	r.given.Tree, r.personIsWorking = turn.Tree, true
	r.emit(event.PersonNeeded{Prompt: text.Clean(turn.Prompt)})
	switch err := r.AwaitPerson(ctx); {
	case ctx.Err() != nil:
		return "", nil
	case err != nil:
		return "", &event.Ending{
			Reason: event.AgentFailed, Message: "the manual agent waits for Enter, and standard input has ended",
			Fix: "run it in a terminal, or choose another --agent",
		}
	}
	if err := r.acceptPersonsCommits(); err != nil {
		return "", err
	}
	survey, err := r.Repo.Survey(r.lasting, r.head.Commit, r.files.Reserved())
	if err != nil {
		return "", err
	}
	snapshot, err := r.Repo.Snapshot(r.lasting, r.head.Commit, &survey)
	if err != nil {
		return "", err
	}
	r.given.Tree = snapshot.Tree
	return snapshot.Tree, nil
}

// bringCheckoutUp gives the person the run's last commit to work on.
func (r *run) bringCheckoutUp() error {
	if r.personIsWorking { // on an earlier attempt of this iteration
		return nil
	}
	if err := r.comeHome(); err != nil {
		return &event.Ending{
			Reason: event.Disturbed, Message: "the manual agent works in your checkout, which cannot follow the run: " + err.Error(),
			Fix: "look at `git status`, then run again",
		}
	}
	r.given.Tree = cmp.Or(r.given.Tree, r.head.Commit)
	record, err := r.planProject().Resume(r.lasting, planstore.Work{Checkout: r.checkout}, r.checkout)
	if err != nil {
		return err
	}
	return r.updateRecord(func(stored *state.PlanBranch) { *stored = record })
}

// acceptPersonsCommits leaves the commits that they have made where they are. Their work is
// judged as a whole, and its one commit goes to a branch beside theirs.
func (r *run) acceptPersonsCommits() error {
	now, err := r.Repo.HeadIfAny(r.lasting)
	switch {
	case err != nil || now == r.checkout:
		return err
	case r.visiting || now.Branch != r.checkout.Branch:
		return errCheckoutChanged
	}
	r.checkout, r.home.mayJump = now, true
	if r.home.target == "" {
		return nil
	}
	r.home.target = ""
	return r.startBranch(now.Branch, now.Branch+" was moved during the run")
}

// layOutPersonsWork makes the working tree the run's last commit, where it still holds a
// person's attempt that has been accepted or rejected. It reports whether there was one.
func (r *run) layOutPersonsWork() (bool, error) {
	if r.given.Tree == "" || r.personIsWorking {
		return false, nil
	}
	_, err := r.Repo.Apply(r.lasting, r.given.Tree, r.head.Commit, r.files.IsReserved)
	r.given.Tree = r.head.Commit
	return true, err
}
