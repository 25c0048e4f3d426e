package branch

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// temporaryPrefix starts the name of a branch that stands in for the user's own during a run.
const temporaryPrefix = "ralph/"

// A Branch is the branch that a run commits to. It is checked out nowhere while it moves.
// It is not safe for concurrent use.
type Branch struct {
	*Position
	// RemoteTips are the commits of the remote's branches by name, if the run pushes. A new branch
	// avoids those names.
	RemoteTips map[string]string

	plan *planstore.Active
	// mayLeaveCommits lets the checkout follow although it leaves commits behind, since another branch
	// or the remote has them.
	mayLeaveCommits bool
	// usersFiles and usersRemovals are the tracked files in .ralph as the user had them when the run
	// began. They go into the first feature's commit.
	usersFiles    []folder.File
	usersRemovals []string
	recent        recentCommits
	// landed are the commits that this run has put on the branch, the oldest first.
	landed []Commit
	// archive is where an agent has moved the plan, or "".
	archive string
}

// New returns the branch of a run on this plan. Find must follow.
func New(position *Position, p *planstore.Active) *Branch {
	return &Branch{Position: position, plan: p}
}

// Begin records the run in the ledger, so that the next can clear up if this one is killed.
func (b *Branch) Begin(survey repo.Survey) error {
	b.noteUsersFiles(survey)
	if err := b.plan.Begin(); err != nil {
		return err
	}
	if err := b.cmd.State.WriteMarker(b.cmd.Repo.GitDir); err != nil {
		b.cmd.Debugf("The state folder will not follow if the project is moved: %v", err)
	}
	if err := b.recordTip(); err != nil {
		return err
	}
	return b.cmd.Ledger.Begin(ledger.OpenRun{Layout: b.plan.Files.Layout, Branch: b.Head.Branch, Tip: b.Head.Commit})
}

// noteUsersFiles reads the tracked files in .ralph. What the user changes later stays uncommitted.
func (b *Branch) noteUsersFiles(survey repo.Survey) {
	if !b.Follows || b.Head.Commit != b.Checkout.Commit {
		return
	}
	names := slices.DeleteFunc(slices.Clone(survey.Tracked), func(name string) bool {
		return !survey.Rules.IsReserved(name) || name == b.cmd.Config.LogFile || b.plan.Files.Holds(name)
	})
	b.usersFiles, b.usersRemovals = b.plan.Files.ForCommit(names)
}

func (b *Branch) recordTip() error {
	return b.plan.UpdateRecord(func(record *state.PlanBranch) { record.Tip = b.Head.Commit })
}

// Open makes the branch before the run's first iteration, unless the run continues one. cmd is the
// command as that iteration's box sees it.
func (b *Branch) Open(cmd *command.Command, first plan.Feature) error {
	switch {
	case b.Name() != "":
		return nil
	case b.Wanted != "":
		return b.create(cmd, b.Wanted, b.whyWanted())
	default:
		return b.create(cmd, repo.BranchFor(first), b.WhyNewBranch())
	}
}

// advance calls move, which takes the branch from Head to a new commit. It never moves a branch that
// is checked out, or that the user has moved: the run then goes on with a new one beside it.
func (b *Branch) advance(cmd *command.Command, move func() error) error {
	var err error
	switch name := b.Head.Branch; {
	case name == "":
		err = b.create(cmd, temporaryPrefix+b.Target, "")
	case b.cmd.Repo.IsCheckedOut(b.cmd.LastingCtx, name):
		err = b.create(cmd, name, name+" is checked out")
	}
	if err != nil {
		return err
	}
	for {
		if err := move(); !errors.Is(err, repo.ErrMoved) {
			return err
		}
		if err := b.createBesideMoved(cmd, b.Head.Branch); err != nil {
			return err
		}
	}
}

func (b *Branch) createBesideMoved(cmd *command.Command, name string) error {
	return b.create(cmd, name, name+" was moved during the run")
}

// create makes a branch at the last accepted commit, with a number after its name if that is taken.
// cmd tells the user why. That is "" for a temporary branch, which the user need not know of.
func (b *Branch) create(cmd *command.Command, name, why string) error {
	r, ctx := b.cmd.Repo, b.cmd.LastingCtx
	name, err := r.NewBranch(ctx, r.UnusedBranchName(ctx, name, b.RemoteTips), b.Head.Commit)
	if err != nil {
		return err
	}
	b.Head.Branch = name
	var standsFor, from string
	if why == "" {
		standsFor, from = b.Target, b.Checkout.Commit
	} else {
		cmd.Emit(event.BranchCreated{Branch: name, Why: why})
	}
	ledgerErr := b.cmd.Ledger.SetBranch(name)
	recordErr := b.plan.UpdateRecord(func(record *state.PlanBranch) {
		record.Branch = name
		record.Tip = b.Head.Commit
		record.StandsFor = standsFor
		record.From = from
	})
	return cmp.Or(ledgerErr, recordErr)
}
