package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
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
		// A run on tickets and one on a plan may work at the same time, and so keep to their own requests.
		isOfThisKind := strings.HasPrefix(request.Branch, ticketPrefix) == (f.cmd.Config.Issues != "")
		if request.IsOwn && request.IsFromRun() && isOfThisKind && !f.hasEnded() {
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
	forge.Discussion
	marks marks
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
	if unpushed.Branch == r.Branch && !r.cmd.Repo.Reaches(r.ctx, r.tip, unpushed.Commit) { // the two would diverge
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
	return r.try(concerns, git.Short(r.tip), r.tip)
}

func (r *followedRequest) read() (err error) {
	if r.baseTip, err = r.cmd.Repo.Fetch(r.ctx, r.remote, r.Base); err != nil {
		return err
	}
	if r.tip, err = r.fetchBranch(r.Branch, r.Base, r.baseTip); err != nil {
		return err
	}
	r.Discussion, err = r.forge.Discussion(r.ctx, r.Request)
	r.marks = marksIn(r.Comments)
	for _, thread := range r.Threads {
		r.marks = append(r.marks, marksIn(thread.Comments)...)
	}
	return err
}

// exchangeOn returns what has passed outside any thread about the checks, or about conflicts.
func (r *followedRequest) exchangeOn(kind link.Origin) []forge.Comment {
	return exchange(r.Comments, func(id workID) bool { return id.kind() == kind })
}

// thoseToTry leaves out the concerns that have been answered, and those that have had all their tries.
func (r *followedRequest) thoseToTry(concerns []concern) (toTry []concern, err error) {
	for _, c := range concerns {
		isOutOfTries := r.marks.triesOf(c.id) >= triesPerSubject || r.marks.tries() >= triesPerRequest
		failure, isUntold := r.untold.find(c.id, r.marks)
		switch {
		case slices.Contains(r.marks, mark{id: c.id, outcome: event.CommentDone}):
		case r.marks.settle(c.id):
			r.noteStuck()
		case isUntold:
			if err := r.answerFailure(c, failure); err != nil {
				return nil, err
			}
		case isOutOfTries:
			if err := r.noteOnce(c.id.withoutState(), outOfTriesWords(c.what)); err != nil {
				return nil, err
			}
			r.noteStuck()
		case r.marks.tries()+len(toTry) < triesPerRequest:
			toTry = append(toTry, c)
		}
	}
	return toTry, nil
}

// try has an agent work on each concern, pushes what passes, and answers them all. The work starts from a commit, on
// the jobBranch for a state.
func (r *followedRequest) try(concerns []concern, state, start string) error {
	job := command.Job{Name: fmt.Sprint("request-", r.Number), For: r.Branch, Work: map[string]*link.ForgeWork{}}
	for _, c := range concerns {
		c.feature.ID = string(c.id)
		job.Features = append(job.Features, c.feature)
		job.Work[c.feature.ID] = &c.work
	}
	if err := r.takeBranch(&job, state, start, r.tip); err != nil {
		return err
	}
	defer r.dropBranch(job.Branch, start) // which it still is at if nothing was built
	r.sayOnce(event.Info, "Following request %d at %s, %s", r.Number, git.Short(r.tip), text.Line(r.URL, 300))
	built := r.build(job)

	var mended []concern
	for _, c := range concerns {
		isMended, err := r.hasFeature(r.tip, built.Tip, string(c.id))
		if err != nil {
			return err
		}
		if failure, isGivenUp := built.Failures[string(c.id)]; isGivenUp {
			r.untold.add(c.id, failure, r.marks)
		} else if isMended {
			mended = append(mended, c)
		}
	}
	pushErr := r.pushMended(mended, repo.Head{Branch: job.Branch, Commit: built.Tip})
	return cmp.Or(pushErr, r.answerAll(concerns))
}

// pushMended pushes a job's branch if that has mended anything. A push that is refused counts as a try.
func (r *followedRequest) pushMended(mended []concern, local repo.Head) error {
	if len(mended) == 0 {
		return nil
	}
	err := r.push(repo.Head{Branch: r.Branch, Commit: local.Commit})
	if err == nil {
		r.tip = local.Commit
		r.dropBranch(local.Branch, local.Commit)
		return nil
	}
	now, fetchErr := r.cmd.Repo.Fetch(r.ctx, r.remote, r.Branch)
	if fetchErr != nil || r.isInterrupted() {
		return err
	}
	if now != r.tip {
		return problem.Failure("someone has pushed to %s meanwhile", r.Branch).
			WithFix("run again, which does the work anew on top of that")
	}
	for _, c := range mended {
		r.untold.add(c.id, Failure{Reason: err.Error()}, r.marks)
	}
	return err
}

func (r *followedRequest) noteStuck() {
	if !slices.Contains(r.stuck, r.Number) {
		r.stuck = append(r.stuck, r.Number)
	}
}
