package branch

import (
	"cmp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
)

// Find chooses the commit to build on, and the branch if there is one to continue. Follows must be set.
func (b *Branch) Find() error {
	if err := b.plan.FindWork(); err != nil {
		return err
	}
	found := &b.plan.Found
	b.Checkout, b.Head = found.Checkout, found.Head
	if b.Checkout.Commit == "" && !b.Follows {
		return problem.Usage("the branch has no commit, so there is nothing to copy").
			WithFix("make one: git add -A && git commit --allow-empty -m 'First commit'")
	}
	if b.plan.IsNewTask {
		b.Head = repo.Head{Commit: b.Checkout.Commit}
		found.Lost = nil
	}
	b.ProtectDefaultBranch()
	b.takePlansName()
	if b.IsProtected(b.Head.Branch) {
		b.Head.Branch = ""
	}

	own := b.Checkout.Branch
	switch {
	case b.Follows && own != "" && !b.IsProtected(own) && cmp.Or(b.Wanted, own) == own:
		if b.checkoutMayGetWork() {
			b.Target = own
		}
	case b.Wanted != "" && !b.IsProtected(b.Wanted):
		return b.takeWanted()
	}
	if b.Head.Commit != b.Checkout.Commit {
		b.cmd.Infof("Continuing %s, at %s, since HEAD lacks its work", found.FoundOn, git.Short(b.Head.Commit))
	}
	return nil
}

// takePlansName has the plan's branchName stand in for --branch-name. Work that is on another branch and not merged
// goes on there. A branch of that name which has been merged is not taken up again, and the new one gets a number.
func (b *Branch) takePlansName() {
	r, ctx := b.cmd.Repo, b.cmd.Ctx
	p, err := b.plan.Files.ParsePlan() // an error is reported when the run reads the plan
	if err != nil || b.Wanted != "" || p.BranchName() == "" || b.Head.Commit != b.Checkout.Commit {
		return
	}
	name := p.BranchName()
	tip := r.Tip(ctx, name)
	last, _ := b.cmd.Ledger.LastBuilt(b.plan.Files.Plan)
	switch {
	case b.IsProtected(name) || tip == "" && r.CheckNewBranch(ctx, name) != nil:
		b.cmd.Warnf("The plan's branchName %q is passed over, since no run may commit to that", text.Line(name, 100))
	case tip == "" || tip == b.Checkout.Commit || last == "" && !r.Reaches(ctx, b.Checkout.Commit, tip):
		b.Wanted = name
	case strings.HasPrefix(b.Checkout.Branch, name+"-"): // it is such a numbered one
	default:
		b.Wanted = r.UnusedBranchName(ctx, name, nil)
	}
	if b.Wanted != "" && b.Wanted == b.Checkout.Branch && !b.Follows {
		b.Wanted = "" // a run that leaves the checkout alone needs a branch of its own
	}
}

// checkoutMayGetWork reports whether the checkout's branch can move forward to Head without gaining
// commits that the user has not asked for.
func (b *Branch) checkoutMayGetWork() bool {
	ctx := b.cmd.Ctx
	return b.Head.Commit == b.Checkout.Commit ||
		b.Wanted == b.Checkout.Branch && b.cmd.Repo.Reaches(ctx, b.Head.Commit, b.Checkout.Commit) ||
		b.plan.Project().StandsIn(ctx, b.plan.Found)
}

// takeWanted continues the branch that --branch-name names, or leaves it for Open to make.
// A new one starts from HEAD if the plan there says what is built.
func (b *Branch) takeWanted() error {
	tip := b.cmd.Repo.Tip(b.cmd.Ctx, b.Wanted)
	switch {
	case tip != "" && b.cmd.Repo.IsCheckedOut(b.cmd.Ctx, b.Wanted):
		return errCheckedOut(b.Wanted)
	case tip != "":
		b.Head = repo.Head{Branch: b.Wanted, Commit: tip}
	case b.plan.Found.Tracked:
		b.Head = repo.Head{Commit: b.Checkout.Commit}
	default:
		b.Head.Branch = ""
	}
	return nil
}

func errCheckedOut(name string) error {
	return problem.Usage("the branch %s is checked out, and this run does not touch that checkout", name).
		WithFix("leave it with `git switch --detach`, or name another with --branch-name")
}

// MoveTo has the run build on a commit from the remote. If head names a local branch, the caller has
// made sure that the branch only gains commits by moving there.
func (b *Branch) MoveTo(head repo.Head) error {
	r, ctx := b.cmd.Repo, b.cmd.LastingCtx
	b.Target = ""
	b.mayLeaveCommits = true
	switch was := r.Tip(ctx, head.Branch); {
	case head.Branch == "":
	case b.Follows && head.Branch == b.Checkout.Branch:
		b.Target = head.Branch
		head.Branch = ""
	case r.IsCheckedOut(ctx, head.Branch):
		return errCheckedOut(head.Branch)
	case was != head.Commit:
		if err := r.Advance(ctx, head.Branch, was, head.Commit); err != nil {
			return err
		}
	}
	b.Head = head
	return nil
}

// HoldPlan takes charge of the plan and the progress file if the run's commits have them.
func (b *Branch) HoldPlan() error {
	record, err := b.plan.Project().Resume(b.cmd.Ctx, b.plan.Found, b.Head)
	if err != nil {
		return err
	}
	for i, held := range record.Held {
		if !b.mayLeaveCommits || held.Away {
			continue
		}
		// The branch comes from the remote, and other machines go by its version too. So the
		// checkout's version is no edit to merge, and is only backed up.
		users, _ := hostfiles.Read(b.cmd.Repo.Dir, held.Name)
		if b.Follows && users.Data != nil && b.plan.Project().IsEdited(b.cmd.Ctx, b.Checkout.Commit, held.Name) {
			if err := b.cmd.BackUp(users); err != nil {
				return err
			}
		}
		record.Held[i].Seen = users.Data
	}
	b.plan.Hold(record)
	return nil
}

// CheckBase refuses to build on a commit that lacks a feature which the plan calls done. A tracked
// plan cannot be wrong in that way, since each commit has its own marks. wasMerged means that the
// forge has merged the plan's work, perhaps as other commits.
func (b *Branch) CheckBase(wasMerged bool) (err error) {
	project, found := b.plan.Project(), &b.plan.Found
	isTracked := b.plan.Files.Holds(b.plan.Files.Plan)
	if b.Head.Commit != found.Head.Commit && b.Head.Commit != "" {
		wasWhole := len(found.Lost) == 0
		if found.Lost, err = project.MissingFeatures(b.cmd.Ctx, b.Head.Commit); err != nil {
			return err
		}
		if wasMerged || b.cmd.HasOwnPlan() {
			found.Lost = nil
		}
		if len(found.Lost) > 0 && wasWhole {
			if isTracked {
				return nil
			}
			return b.errLacksWork()
		}
	}
	if len(found.Lost) == 0 {
		return nil
	}
	lost := project.ExplainLost(b.cmd.Ctx, *found)
	if !isTracked {
		return lost
	}
	b.cmd.Warnf("In %s, %s; %s", b.plan.Files.Plan, lost.Cause, lost.Fix)
	return nil
}

func (b *Branch) errLacksWork() error {
	base := cmp.Or(b.Head.Branch, git.Short(b.Head.Commit))
	holder := cmp.Or(b.plan.Found.FoundOn, b.Checkout.Branch, "HEAD")
	return problem.Usage("the run would build on %s, which lacks features that the plan calls done and that %s has",
		base, holder).
		WithFix("merge %s into it, or have them built again with `ralph-box plan reopen ID`", holder)
}

// StartHistory gives a repository that has no commit something to roll back to and to branch from.
func (b *Branch) StartHistory() (err error) {
	if b.Head.Commit != "" {
		return nil
	}
	if b.Head.Commit, err = b.cmd.Repo.StartHistory(b.cmd.LastingCtx, b.Checkout.Branch); err != nil {
		return err
	}
	b.Checkout.Commit = b.Head.Commit
	b.cmd.Infof("%s had no commit, so it now starts with an empty one, %s", b.Checkout.Branch, git.Short(b.Head.Commit))
	return nil
}
