package follow

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship"
)

// fetchBranch returns the tip of a remote's branch, and makes sure that its history meets the base's.
func (f *Follower) fetchBranch(name, base, baseTip string) (tip string, err error) {
	r := f.cmd.Repo
	if tip, err = r.Fetch(f.ctx, f.remote, name); err != nil || r.Reaches(f.ctx, tip, baseTip) {
		return tip, err
	}
	return tip, r.Deepen(f.ctx, f.remote, base)
}

// hasFeature reports whether a commit from base to tip has built a feature.
func (f *Follower) hasFeature(base, tip, id string) (bool, error) {
	commits, err := f.cmd.Repo.CommitsAndMergesSince(f.ctx, base, tip)
	return slices.ContainsFunc(commits, func(c repo.CommitSummary) bool { return c.Feature == id }), err
}

// takeBranch returns the tip of a local branch on which work goes on from start. What an earlier run has committed
// there and not pushed stays.
func (f *Follower) takeBranch(name, start string) (tip string, err error) {
	r, ctx := f.cmd.Repo, f.ctx
	if r.IsCheckedOut(ctx, name) {
		return "", problem.Usage("the branch %s is checked out", name).WithFix("leave it with `git switch --detach`")
	}
	tip = r.Tip(ctx, name)
	if tip != "" && !r.Reaches(ctx, start, tip) {
		return tip, nil
	}
	return start, r.Advance(ctx, name, tip, start)
}

// dropBranch deletes a local branch whose commits are on the remote, if it is still at that tip.
func (f *Follower) dropBranch(name, tip string) {
	if r, ctx := f.cmd.Repo, f.cmd.LastingCtx; !r.IsCheckedOut(ctx, name) {
		_ = r.DropBranch(ctx, repo.Head{Branch: name, Commit: tip}) // one branch too many does no harm
	}
}

// push never uses force.
func (f *Follower) push(head repo.Head) error {
	return ship.Push(f.ctx, f.cmd, f.remote, head)
}
