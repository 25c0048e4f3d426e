package host

import (
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/repo"
	"github.com/ralph-box/ralph-box/internal/state"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

// rememberBranch is for the next run, since the checkout will not show where this one got to.
func (r *run) rememberBranch() error {
	return r.State.SetAside(r.Config.Plan, state.Aside{Branch: r.head.Branch, Seen: r.seenPlan})
}

// absorbs reports whether the user's HEAD has the work up to a commit.
func (r *run) absorbs(tip string) bool {
	return r.Repo.Absorbs(r.stopping, r.checkout.Commit, tip, worktree.Rules{Reserved: r.files.Reserved()}.IsReserved)
}

// findOwnBranch starts from HEAD, unless there is a branch to continue.
func (r *run) findOwnBranch() (err error) {
	if r.checkout, err = r.Repo.HeadIfAny(r.stopping); err != nil {
		return err
	}
	if r.checkout.Commit == "" {
		return problem.Usage("the branch has no commit, so there is nothing to copy").WithFix("make one: git add -A && git commit --allow-empty -m 'First commit'")
	}
	r.head = repo.Head{Commit: r.checkout.Commit}
	named := r.Config.BranchName
	branch := named
	if named == "" && (r.Task == "" || r.Config.Plan == r.recoveredPlan) {
		branch = r.State.Aside(r.Config.Plan).Branch
	}
	tip := ""
	if branch != "" && !r.isProtected(branch) {
		tip = r.Repo.Tip(r.stopping, branch)
	}
	switch {
	case tip == "":
	case named != "" && r.Repo.IsCheckedOut(r.stopping, named):
		return errCheckedOutBranch(named)
	case named != "" || tip == r.head.Commit:
		r.head = repo.Head{Branch: branch, Commit: tip}
	case !r.absorbs(tip):
		r.head = repo.Head{Branch: branch, Commit: tip}
		r.noticef(event.Info, "Continuing %s, at %s, since HEAD lacks its work; --branch-name NEW starts from HEAD", branch, git.Short(tip))
	}
	return nil
}

func errCheckedOutBranch(name string) error {
	return problem.Usage("the branch %s is checked out, and a run in a copy leaves your checkout alone", name).
		WithFix("leave it with `git switch --detach`, or name another with --branch-name")
}

// setOwnBranch is Switch for a run that has no checkout. The branch only gains by it.
func (r *run) setOwnBranch(to repo.Head) (err error) {
	switch was := r.Repo.Tip(r.lasting, to.Branch); {
	case to.Branch == "" || was == to.Commit:
		return nil
	case r.Repo.IsCheckedOut(r.lasting, to.Branch):
		return errCheckedOutBranch(to.Branch)
	default:
		return r.Repo.Advance(r.lasting, to.Branch, was, to.Commit)
	}
}

// keepOwnBranch goes on beside a branch that the user has moved or checked out.
func (r *run) keepOwnBranch() error {
	switch branch := r.head.Branch; {
	case r.Repo.Tip(r.lasting, branch) != r.head.Commit:
		return r.startBranch(branch, r.head, branch+" was moved during the run")
	case r.Repo.IsCheckedOut(r.lasting, branch):
		return r.startBranch(branch, r.head, branch+" is checked out")
	default:
		return nil
	}
}
