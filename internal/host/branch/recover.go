package branch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Crash is what a run needs to know of one before it that did not end in order.
// The zero value means that there was none.
type Crash struct {
	Plan        string
	WasParallel bool
}

// Recover clears up after a run that was killed. It goes by the ledger alone, so it is the same a moment
// after a kill and a week after a power cut. What the killed box had done, the next box in its workspace saves.
func Recover(cmd *command.Command) (Crash, error) {
	importUnsaved(cmd)
	warnOfFormat3Command(cmd)
	open, err := cmd.Ledger.OpenRun()
	if open == nil {
		return Crash{}, err
	}
	cmd.Warnf("The last run did not end in order; clearing up after it")
	open.Layout.Project = cmd.Repo.Dir // which may have been moved
	crash := Crash{Plan: open.Layout.Plan}
	if hasCommitsOf(cmd, *open) {
		if err := clearUp(cmd, *open); err != nil {
			return crash, notInOrder(err)
		}
		crash.WasParallel, err = reportCrashedRun(cmd)
	} else {
		cmd.Warnf("This repository lacks that run's commits, so it is taken for a new clone")
		err = cmd.Ledger.ClearFresh(open.Layout.Plan) // so that the clone's own plan counts
	}
	endErr := cmd.Ledger.End()
	return crash, notInOrder(cmp.Or(err, endErr))
}

func hasCommitsOf(cmd *command.Command, open ledger.OpenRun) bool {
	if !cmd.Repo.HasCommit(cmd.LastingCtx, open.Tip) {
		return false
	}
	isLanding := open.Intent != nil && open.Intent.SetBack == nil
	return !isLanding || cmd.Repo.HasCommit(cmd.LastingCtx, open.Intent.Accepted.Commit)
}

func clearUp(cmd *command.Command, open ledger.OpenRun) error {
	crashedPlan := planstore.Reactivate(cmd, open.Layout)
	if open.Format3 != nil {
		if err := adoptFormat3Run(cmd, crashedPlan, open); err != nil {
			return err
		}
	}
	tip := open.Tip
	if open.Intent != nil {
		head, err := finishIntent(cmd, crashedPlan, open)
		if err != nil {
			return err
		}
		tip = head.Commit
	}
	if workedInCheckout(open) {
		if err := warnOfFormat3Work(cmd, open, tip); err != nil {
			return err
		}
	}
	return crashedPlan.UpdateRecord(func(record *state.PlanBranch) { record.Tip = tip })
}

// notInOrder describes a failure to clear up after a run. Nil stays nil.
func notInOrder(err error) error {
	if err == nil {
		return nil
	}
	described := problem.From(fmt.Errorf("the project could not be put in order after the run: %w", err))
	described.Fix = cmp.Or(described.Fix, "deal with that, or move the file at fault out of the project, and run again")
	return described
}

// finishIntent completes a landing or a set-back that was cut short, and returns the branch as it then is.
func finishIntent(cmd *command.Command, p *planstore.Active, open ledger.OpenRun) (repo.Head, error) {
	if open.Intent.SetBack != nil {
		return finishSetBack(cmd, p, open)
	}
	r, ctx := cmd.Repo, cmd.LastingCtx
	repeat := landing{cmd: cmd, plan: p, intent: *open.Intent, isRepeat: true}
	commit := open.Intent.Accepted.Commit

	isCheckedOut := !workedInCheckout(open) && r.IsCheckedOut(ctx, open.Branch)
	if !isCheckedOut || r.Reaches(ctx, r.Tip(ctx, open.Branch), commit) {
		err := repeat.carryOut(repo.Head{Branch: open.Branch, Commit: open.Tip})
		if !errors.Is(err, repo.ErrMoved) {
			return repo.Head{Branch: open.Branch, Commit: commit}, err
		}
	}

	// The work has passed its gates, so it gets a branch beside the one that the user has taken.
	name, err := r.NewBranch(ctx, open.Branch, open.Tip)
	if err != nil {
		return repo.Head{}, err
	}
	cmd.Emit(event.BranchCreated{Branch: name, Why: "the run's branch was moved or checked out"})
	recordErr := p.UpdateRecord(func(record *state.PlanBranch) { record.Branch = name })
	ledgerErr := cmd.Ledger.SetBranch(name)
	if err := cmp.Or(recordErr, ledgerErr); err != nil {
		return repo.Head{}, err
	}
	return repo.Head{Branch: name, Commit: commit}, repeat.carryOut(repo.Head{Branch: name, Commit: open.Tip})
}

// reportCrashedRun tells the user of the snapshots that the crashed run has left.
func reportCrashedRun(cmd *command.Command) (wasParallel bool, err error) {
	crashed, err := ledger.Last[event.RunStarted](cmd.Ledger)
	if crashed == nil {
		return false, err
	}
	all, err := cmd.Repo.ListSaved(cmd.LastingCtx)
	for _, saved := range all {
		isOfRun := strings.HasPrefix(saved.Ref, "refs/ralph/"+crashed.Run+"/")
		if isOfRun && strings.HasSuffix(saved.Ref, "-"+string(event.SaveSnapshot)) {
			cmd.Emit(event.WorkSaved{Why: event.SaveSnapshot, Ref: saved.Ref, Commit: saved.Commit})
		}
	}
	return crashed.Payload.Parallel > 1, err
}

// importUnsaved gives the repository the work that waits in the state folder because it could not take it before.
func importUnsaved(cmd *command.Command) {
	for _, work := range cmd.State.Unsaved() {
		if err := importOne(cmd, work); err != nil {
			cmd.Warnf("The work in %s stays there: %v", work.Pack, err)
		}
	}
}

func importOne(cmd *command.Command, work state.Unsaved) error {
	pack, err := os.Open(work.Pack)
	if err != nil {
		return err
	}
	defer pack.Close()
	saved, err := storeInRepository(cmd, work, pack)
	if err != nil {
		return err
	}
	cmd.Emit(saved)
	return cmd.State.DropUnsaved(work)
}
