package follow

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// scratchSubject is that of the commit from which the resolution of a conflict starts.
const scratchSubject = "Take the base's side for now"

// jobBranch names the local branch of a job, as in ralph-job/issue-12/9b01de. A request's own branch would not do,
// since that may be checked out. state changes whenever what was built before would no longer answer the job.
func jobBranch(job, state string) string { return path.Join("ralph-job", job, state) }

// fetchBranch returns the tip of a remote's branch, and makes sure that its history meets the base's.
func (f *Follower) fetchBranch(name, base, baseTip string) (tip string, err error) {
	r := f.cmd.Repo
	if tip, err = r.Fetch(f.ctx, f.remote, name); err != nil || r.Reaches(f.ctx, tip, baseTip) {
		return tip, err
	}
	return tip, r.Deepen(f.ctx, f.remote, base)
}

// hasFeature reports whether a commit from base to tip has built a feature. It is false if tip is "".
func (f *Follower) hasFeature(base, tip, id string) (bool, error) {
	if tip == "" {
		return false, nil
	}
	commits, err := f.cmd.Repo.CommitsAndMergesSince(f.cmd.LastingCtx, base, tip)
	return slices.ContainsFunc(commits, func(c repo.CommitSummary) bool { return c.Feature == id }), err
}

// accepted returns what the ledger has of each accepted commit.
func (f *Follower) accepted() (map[string]event.IterationAccepted, error) {
	events, err := f.cmd.Ledger.All(event.IterationAccepted{})
	byCommit := map[string]event.IterationAccepted{}
	for _, e := range events {
		if accepted, ok := e.Payload.(event.IterationAccepted); ok {
			byCommit[accepted.Commit] = accepted
		}
	}
	return byCommit, err
}

// takeBranch gives a job its jobBranch for a state, on which work goes on from start. It marks the features done that
// the branch has built since base.
func (f *Follower) takeBranch(job *command.Job, state, start, base string) error {
	r := f.cmd.Repo
	job.Branch = jobBranch(job.Name, state)
	if r.IsCheckedOut(f.ctx, job.Branch) {
		return problem.Usage("the branch %s is checked out", job.Branch).WithFix("leave it with `git switch --detach`")
	}
	tip, err := f.findEarlierWork(job, start)
	if err == nil && tip == "" {
		tip = start
		err = r.Advance(f.ctx, job.Branch, "", start)
	}
	if err != nil {
		return err
	}
	for i, feature := range job.Features {
		if job.Features[i].Done, err = f.hasFeature(base, tip, feature.ID); err != nil {
			return err
		}
	}
	return nil
}

// findEarlierWork returns the tip of what an earlier run has built for this very job and not pushed, or "". It sets
// aside all else that runs have left of the job.
func (f *Follower) findEarlierWork(job *command.Job, start string) (tip string, err error) {
	left, err := f.cmd.Repo.BranchesIn(f.ctx, path.Dir(job.Branch))
	if err != nil {
		return "", err
	}
	for _, branch := range left {
		isUsable, err := f.hasOnlyWorkOf(job, start, branch.Commit)
		if err != nil {
			return "", err
		}
		if isUsable && branch.Branch == job.Branch {
			tip = branch.Commit
		} else if err := f.setAside(branch); err != nil {
			return "", err
		}
	}
	return tip, nil
}

// hasOnlyWorkOf reports whether tip has commits that start lacks, and each has passed the verdict here and is still
// asked for.
func (f *Follower) hasOnlyWorkOf(job *command.Job, start, tip string) (bool, error) {
	commits, err := f.cmd.Repo.CommitsAndMergesSince(f.ctx, start, tip)
	if err != nil || len(commits) == 0 {
		return false, err
	}
	accepted, err := f.accepted()
	isForeign := func(c repo.CommitSummary) bool {
		isAskedFor := job.Work[c.Feature] != nil || c.Feature == plan.RepairFeature().ID
		return !isAskedFor || accepted[c.Commit].Commit == ""
	}
	return !slices.ContainsFunc(commits, isForeign), err
}

// setAside deletes a jobBranch. If only that has its last commit, it first saves it under refs/ralph/.
func (f *Follower) setAside(branch repo.Head) error {
	r := f.cmd.Repo
	last, err := r.Log(f.ctx, branch.Commit, 1)
	if err != nil {
		return err
	}
	if !r.IsPublished(f.ctx, branch.Commit) && !strings.HasSuffix(last[0], scratchSubject) {
		saved := event.WorkSaved{Why: event.SaveOutdated, Commit: branch.Commit}
		saved.Ref = repo.SavedRef(f.cmd.ID + "/" + git.Short(branch.Commit) + "-" + string(saved.Why))
		if err := r.SaveCommit(f.ctx, saved.Ref, saved.Commit); err != nil {
			return err
		}
		f.cmd.Emit(saved)
	}
	f.dropBranch(branch.Branch, branch.Commit)
	return nil
}

// dropBranch deletes a jobBranch if it is still at a commit, which must be one that need not be kept.
func (f *Follower) dropBranch(name, commit string) {
	if r, ctx := f.cmd.Repo, f.cmd.LastingCtx; !r.IsCheckedOut(ctx, name) {
		_ = r.DropBranch(ctx, repo.Head{Branch: name, Commit: commit}) // one branch too many does no harm
	}
}

// push never uses force. After a signal it has only a moment, and then returns errEnded, since the next run can do all
// that follows a push.
func (f *Follower) push(head repo.Head) error {
	if !f.isInterrupted() {
		return ship.Push(f.ctx, f.cmd, f.remote, head)
	}
	ctx, cancel := context.WithTimeout(f.cmd.LastingCtx, ship.HurriedPush)
	defer cancel()
	if err := ship.Push(ctx, f.cmd, f.remote, head); err != nil {
		f.cmd.Warnf("The remote lacks some of this run: %v", f.cmd.Secrets.MaskError(err))
	}
	return errEnded
}
