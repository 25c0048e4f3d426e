package follow

import (
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Unpushed is the commit that a run is about to push to a branch, if it has one.
type Unpushed = repo.Head

// FollowRequests begins a round. It mends what keeps each of ralph-box's own requests from merging, the oldest first.
func (f *Follower) FollowRequests(unpushed Unpushed) {
	f.problems = nil
	f.stuck = nil
	open, err := f.forge.ListOpen(f.ctx)
	f.isCutOff = err != nil
	f.noteProblem("The open requests cannot be read", err)
	for _, request := range slices.Backward(open) {
		if request.IsOwn && request.IsFromRun() && !f.hasEnded() {
			r := &followedRequest{Follower: f, Request: request}
			f.noteProblem(fmt.Sprint("Request ", request.Number), r.follow(unpushed))
		}
	}
}

// A followedRequest is one of ralph-box's own open requests, during one round.
type followedRequest struct {
	*Follower
	forge.Request
	// tip and baseTip are as git has fetched them. The forge's API may lag behind.
	tip, baseTip string
	threads      []forge.Thread
	marks        marks
}

// A concern is one thing that keeps a request from merging.
type concern struct {
	id workID
	// what names it in a comment, as in "the failed checks".
	what    string
	feature plan.Feature
	work    link.ForgeWork
}

// follow gives each concern one try.
func (r *followedRequest) follow(unpushed Unpushed) error {
	if err := r.read(); err != nil {
		return err
	}
	if r.hasUnpushedCommits(unpushed) {
		r.sayOnce(event.Info, "Request %d is not followed, since %s has commits here that are not pushed",
			r.Number, r.Branch)
		return nil
	}
	if err := r.answerCommits(); err != nil { // of a run that was killed after its push
		return err
	}

	// A conflict comes first, so that all else is mended on what will be merged.
	if err := r.resolveConflict(); err != nil || r.hasEnded() {
		return err
	}
	failed, err := r.failedChecks()
	r.noteProblem(fmt.Sprintf("The checks of request %d are not followed", r.Number), err)
	comments, err := r.reviewComments()
	if err != nil {
		return err
	}
	concerns, err := r.thoseToTry(slices.Concat(failed, comments))
	if err != nil || len(concerns) == 0 {
		return err
	}
	branch := r.workBranch()
	tip, err := r.takeBranch(branch, r.tip)
	if err != nil {
		return err
	}
	defer r.dropBranch(branch, r.tip) // which it still is at if nothing was built
	return r.try(concerns, repo.Head{Branch: branch, Commit: tip})
}

func (r *followedRequest) read() (err error) {
	if r.baseTip, err = r.cmd.Repo.Fetch(r.ctx, r.remote, r.Base); err != nil {
		return err
	}
	if r.tip, err = r.fetchBranch(r.Branch, r.Base, r.baseTip); err != nil {
		return err
	}
	discussion, err := r.forge.Discussion(r.ctx, r.Request)
	r.threads = discussion.Threads
	r.marks = marksIn(discussion.Comments)
	for _, thread := range r.threads {
		r.marks = append(r.marks, marksIn(thread.Comments)...)
	}
	return err
}

// hasUnpushedCommits reports whether a push to the request would make its branch diverge from the one here.
func (r *followedRequest) hasUnpushedCommits(unpushed Unpushed) bool {
	local := r.cmd.Repo.Tip(r.ctx, r.Branch)
	if unpushed.Branch == r.Branch {
		local = unpushed.Commit
	}
	return local != "" && !r.cmd.Repo.Reaches(r.ctx, r.tip, local)
}

// workBranch names the local branch on which the request is mended. Its own may be checked out.
func (r *followedRequest) workBranch() string {
	return fmt.Sprintf("ralph/request-%d-%s", r.Number, git.Short(r.tip))
}

// thoseToTry leaves out the concerns that have been answered, and those that have had all their tries.
func (r *followedRequest) thoseToTry(concerns []concern) (toTry []concern, err error) {
	for _, c := range concerns {
		isOutOfTries := r.marks.triesOf(c.id) >= triesPerSubject || r.marks.tries() >= triesPerRequest
		switch {
		case slices.Contains(r.marks, mark{id: c.id, outcome: event.CommentDone}):
		case r.marks.settle(c.id):
			r.noteStuck()
		case isOutOfTries:
			if err := r.post(mark{id: c.id, outcome: event.CommentNoted}, outOfTriesWords(c.what)); err != nil {
				return nil, err
			}
			r.noteStuck()
		case r.marks.tries()+len(toTry) < triesPerRequest:
			toTry = append(toTry, c)
		}
	}
	return toTry, nil
}

// try has an agent work on each concern, pushes what passes, and answers them all.
func (r *followedRequest) try(concerns []concern, local repo.Head) error {
	job := command.Job{Name: fmt.Sprint("request-", r.Number), Branch: local.Branch, Work: map[string]*link.ForgeWork{}}
	for _, c := range concerns {
		feature := c.feature
		feature.ID = string(c.id)
		isBuilt, err := r.hasFeature(r.tip, local.Commit, feature.ID) // by a run that was killed before its push
		if err != nil {
			return err
		}
		feature.Done = isBuilt
		job.Features = append(job.Features, feature)
		job.Work[feature.ID] = &c.work
	}
	r.sayOnce(event.Info, "Following request %d at %s, %s", r.Number, git.Short(r.tip), text.Line(r.URL, 300))
	built := r.build(job)

	for _, c := range concerns {
		if failure, isGivenUp := built.Failures[string(c.id)]; isGivenUp {
			if err := r.answerFailure(c, failure); err != nil {
				return err
			}
		}
	}
	merge := concerns[0].work.Merge
	isUnresolved := merge != nil && r.cmd.Repo.Reaches(r.ctx, built.Tip, merge.Start)
	if built.Tip == "" || built.Tip == r.tip || isUnresolved {
		return nil
	}
	if err := r.push(repo.Head{Branch: r.Branch, Commit: built.Tip}); err != nil {
		return err
	}
	r.tip = built.Tip
	r.dropBranch(local.Branch, built.Tip)
	return r.answerCommits()
}

func (r *followedRequest) noteStuck() {
	if !slices.Contains(r.stuck, r.Number) {
		r.stuck = append(r.stuck, r.Number)
	}
}
