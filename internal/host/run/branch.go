package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// temporaryPrefix starts the name of a branch that stands in for the user's own during a run.
const temporaryPrefix = "ralph/"

// branchName is the branch that the user will know the work by, or "" if there is none yet.
func (r *run) branchName() string { return cmp.Or(r.home.target, r.head.Branch) }

func (r *run) isProtected(branch string) bool { return slices.Contains(r.Config.Protected, branch) }

func (r *run) mayCommitHere() bool { return r.branchName() != "" && !r.isProtected(r.branchName()) }

// protectDefaultBranch adds the remote's, unless the user has said which are protected.
func (r *run) protectDefaultBranch() {
	if r.Config.SetsProtected() || r.isProtected(r.checkout.Branch) && r.Config.BranchName == "" && r.head.Commit == r.checkout.Commit {
		return
	}
	if usual := r.Repo.DefaultBranch(r.stopping, r.checkout.Branch); usual != "" {
		r.Config.Protected = append(slices.Clone(r.Config.Protected), usual)
	}
}

// planProject is what planstore needs in order to find the run's plan and its work.
func (r *run) planProject() planstore.Project {
	return planstore.Project{Repo: r.Repo, State: r.State, Ledger: r.ledger, Layout: r.files.Layout}
}

// findBranch chooses the commit to build on, and the branch if there is one to continue.
func (r *run) findBranch() (err error) {
	if r.found, err = r.planProject().FindWork(r.stopping); err != nil {
		return err
	}
	r.checkout, r.head = r.found.Checkout, r.found.Head
	if r.checkout.Commit == "" && !r.home.follows {
		return problem.Usage("the branch has no commit, so there is nothing to copy").
			WithFix("make one: git add -A && git commit --allow-empty -m 'First commit'")
	}
	if r.Task != "" && r.Config.Plan != r.recoveredPlan { // the same words are a new task
		r.head, r.found.Lost = repo.Head{Commit: r.checkout.Commit}, nil
	}
	r.protectDefaultBranch()
	if r.isProtected(r.head.Branch) {
		r.head.Branch = ""
	}
	named, own := r.Config.BranchName, r.checkout.Branch
	switch {
	case r.home.follows && own != "" && !r.isProtected(own) && cmp.Or(named, own) == own:
		isAskedFor := named == own && r.Repo.Reaches(r.stopping, r.head.Commit, r.checkout.Commit)
		if r.head.Commit == r.checkout.Commit || isAskedFor || r.planProject().StandsIn(r.stopping, r.found) {
			r.home.target = own
		}
	case named != "" && !r.isProtected(named):
		return r.takeNamedBranch(named)
	}
	if r.head.Commit != r.checkout.Commit {
		r.noticef(event.Info, "Continuing %s, at %s, since HEAD lacks its work", r.found.Holder, git.Short(r.head.Commit))
	}
	return nil
}

// takeNamedBranch continues the branch that --branch-name names, or leaves it to be made.
// A new one starts from HEAD if the plan there says what is built.
func (r *run) takeNamedBranch(name string) error {
	switch tip := r.Repo.Tip(r.stopping, name); {
	case tip != "" && r.Repo.IsCheckedOut(r.stopping, name):
		return errCheckedOut(name)
	case tip != "":
		r.head = repo.Head{Branch: name, Commit: tip}
	case r.found.Tracked:
		r.head = repo.Head{Commit: r.checkout.Commit}
	default:
		r.head.Branch = ""
	}
	return nil
}

func errCheckedOut(name string) error {
	return problem.Usage("the branch %s is checked out, and this run does not touch that checkout", name).
		WithFix("leave it with `git switch --detach`, or name another with --branch-name")
}

// checkBase refuses to build on a commit that lacks a feature which the plan calls done. A
// tracked plan cannot do that, since each commit has its own marks.
func (r *run) checkBase() (err error) {
	project, isTracked := r.planProject(), r.files.Holds(r.Config.Plan)
	if r.head.Commit != r.found.Head.Commit && r.head.Commit != "" {
		lost := r.found.Lost
		if r.found.Lost, err = project.Lacking(r.stopping, r.head.Commit); err != nil {
			return err
		}
		if r.delivery.wasMerged || r.Task != "" {
			r.found.Lost = nil
		}
		if len(r.found.Lost) > 0 && len(lost) == 0 {
			if isTracked {
				return nil
			}
			holder := cmp.Or(r.found.Holder, r.checkout.Branch, "HEAD")
			return problem.Usage("the run would build on %s, which lacks features that the plan calls done and that %s has",
				cmp.Or(r.head.Branch, git.Short(r.head.Commit)), holder).
				WithFix("merge %s into it, or have them built again with `ralph-box plan reopen ID`", holder)
		}
	}
	if len(r.found.Lost) == 0 {
		return nil
	}
	lost := project.ExplainLost(r.stopping, r.found)
	if !isTracked {
		return lost
	}
	r.noticef(event.Warning, "In %s, %s; %s", r.Config.Plan, lost.Cause, lost.Fix)
	return nil
}

// checkBranch refuses a branch that the settings forbid or that git could not make.
func (r *run) checkBranch() error {
	switch name := r.Config.BranchName; {
	case r.isProtected(name):
		return problem.Usage("the branch %s is protected", name).WithFix("choose another name, or take it out of PROTECTED_BRANCHES")
	case name != "" && name != r.branchName():
		return r.Repo.CheckNewBranch(r.stopping, name)
	case r.Config.AutoBranch || r.mayCommitHere():
		return nil
	default:
		return problem.Usage("%s, and AUTO_CREATE_BRANCH is off", r.whyNotHere()).
			WithFix("switch to another branch, or name a new one with --branch-name")
	}
}

func (r *run) whyNotHere() string {
	switch {
	case r.checkout.Branch == "":
		return "HEAD is detached"
	case r.isProtected(r.checkout.Branch):
		return fmt.Sprintf("the branch %s is protected", r.checkout.Branch)
	default:
		return "your checkout is left alone"
	}
}

// openBranch makes the run's branch before its first iteration, unless it continues one.
func (r *run) openBranch(first plan.Feature) error {
	switch {
	case r.branchName() != "":
		return nil
	case r.Config.BranchName != "":
		return r.startBranch(r.Config.BranchName, "--branch-name asks for it")
	default:
		return r.startBranch(repo.BranchFor(first), r.whyNotHere())
	}
}

// advance carries out move, which takes the run's branch from r.head to a new commit. It
// never moves a branch that is checked out, or that the user has moved: the run then goes
// on with a new one beside it.
func (r *run) advance(move func() error) error {
	var err error
	switch branch := r.head.Branch; {
	case branch == "":
		err = r.startBranch(temporaryPrefix+r.home.target, "")
	case r.Repo.IsCheckedOut(r.lasting, branch):
		err = r.startBranch(branch, branch+" is checked out")
	}
	for err == nil {
		if err = move(); !errors.Is(err, repo.ErrMoved) {
			return err
		}
		err = r.startBranch(r.head.Branch, r.head.Branch+" was moved during the run")
	}
	return err
}

// startBranch makes one at the last accepted commit. A temporary one needs no reason.
func (r *run) startBranch(name, why string) error {
	name, err := r.Repo.NewBranch(r.lasting, r.Repo.FreeBranch(r.lasting, name, r.delivery.tips), r.head.Commit)
	if err != nil {
		return err
	}
	r.head.Branch = name
	if why != "" {
		r.emit(event.BranchCreated{Branch: name, Why: why})
	}
	return cmp.Or(r.ledger.SetBranch(name), r.updateRecord(func(record *state.PlanBranch) {
		record.Branch, record.Tip, record.StandsFor, record.From = name, r.head.Commit, "", ""
		if why == "" {
			record.StandsFor, record.From = r.home.target, r.checkout.Commit
		}
	}))
}

// updateRecord changes what later commands know of the plan's branch.
func (r *run) updateRecord(change func(*state.PlanBranch)) error {
	return r.files.Exclusively(func() error { return r.custody.Update(change) })
}
