package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Request is the flags of `ralph-box pr`. Any may be left out.
type Request struct {
	Message, Title, Base string
	Draft                bool

	series string
}

var errUnborn = problem.Usage("the branch has no commit, so it has nothing in common with a remote").WithFix("start from one with `git fetch` and `git switch`")

// PullRequest commits the working tree if the gates pass on it, pushes the
// branch, and opens or updates its request.
func PullRequest(ctx context.Context, o Options, request Request) error {
	r := newVisit(ctx, o)
	var before pending
	var to destination
	r.afterVisit = func() error {
		if err := r.commitPending(before, cmp.Or(request.Message, request.Title)); err != nil {
			return err
		}
		if err := r.chooseBranch(r.Config.BranchName); err != nil {
			return err
		}
		return r.ship(ctx, to, request, r.checkResults) // r.stopping has ended with the box
	}
	return r.masked(unlessNoWork(r.visitGates(func() (err error) {
		if r.checkout.Commit == "" {
			return errUnborn
		}
		isElsewhere, err := r.takePlansBranch()
		if err != nil {
			return err
		}
		if to, err = r.findDestination(request.Base); err != nil {
			return err
		}
		if !isElsewhere {
			if before, err = r.findPending(); err != nil {
				return err
			}
		}
		isClean := len(before.files) == 0
		switch {
		case isClean && r.Repo.Reaches(r.stopping, to.tip, r.head.Commit):
			r.emit(event.RequestFinished{Branch: r.head.Branch, Base: to.base})
			return errNoWork
		case cmp.Or(r.Config.BranchName, r.head.Branch) == to.base && !r.isProtected(to.base):
			return problem.Usage("the branch %s is the base itself", to.base).WithFix("name a new branch with --branch-name, or another base with --base")
		case !isClean:
			return cmp.Or(r.checkBranch(), r.checkCommits())
		case r.Config.BranchName == "" && !r.mayCommitHere():
			return problem.Usage("%s, so it is not pushed", r.whyNotHere()).WithFix("name a new branch for these commits with --branch-name")
		default:
			return r.checkBranch()
		}
	})))
}

// takePlansBranch has the request be about the branch that holds the plan's work, if that is
// not checked out and the checkout has nothing of its own to propose.
func (r *run) takePlansBranch() (bool, error) {
	r.protectDefaultBranch()
	project, err := r.storedPlanProject()
	if err != nil || len(r.given.Changed) > 0 || r.Config.BranchName != "" {
		return false, nil
	}
	work, err := project.FindWork(r.stopping)
	head := work.Head
	if err != nil || head.Commit == r.head.Commit || head.Branch == "" || r.isProtected(head.Branch) ||
		r.mayCommitHere() && !r.Repo.Reaches(r.stopping, head.Commit, r.head.Commit) {
		return false, err
	}
	r.noticef(event.Info, "Proposing %s, which has the plan's work", head.Branch)
	r.head, r.given = head, repo.Snapshot{}
	return true, r.surveyHead()
}

// storedPlanProject reads a store's plan as it was last seen.
func (r *run) storedPlanProject() (planstore.Project, error) {
	project := r.planProject()
	store, err := planstore.Open(r.Config, r.State)
	if err == nil {
		project.Layout.Plan = store.File()
	}
	return project, err
}

// A destination is where a branch is to be merged.
type destination struct {
	remote    repo.Remote
	forge     forge.Forge
	base, tip string
}

// findDestination tries the token and the remote, so that neither fails only
// after the work.
func (r *run) findDestination(base string) (to destination, err error) {
	if to.remote, err = r.Repo.RemoteFor(r.stopping, cmp.Or(r.branchName(), r.checkout.Branch)); err != nil {
		return to, err
	}
	if to.forge, err = forge.For(to.remote.URLs); err != nil {
		return to, err
	}
	for _, entry := range r.Config.Env {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(forge.Tokens(), value) {
			return to, problem.Usage("the box would get the token with which requests are opened").
				WithFix("take %s out of env; if the project needs a token, give it one that only reads", name)
		}
	}
	usual, err := to.forge.DefaultBranch(r.stopping)
	if err != nil {
		return to, err
	}
	var open forge.Request
	if r.mayCommitHere() && cmp.Or(r.Config.BranchName, r.branchName()) == r.branchName() {
		if open, err = to.forge.Find(r.stopping, r.branchName()); err != nil {
			return to, err
		}
	}
	to.base = cmp.Or(base, open.Base, usual)
	to.tip, err = r.Repo.Fetch(r.stopping, to.remote, to.base)
	return to, err
}

// ship pushes r.head, on which the gates gave these results, and opens or
// updates its request.
func (r *run) ship(ctx context.Context, to destination, request Request, results event.Results) error {
	if !r.mayCommitHere() {
		return problem.Usage("%s, so it is not pushed", r.whyNotHere()).WithFix("switch to another branch")
	}
	summary, err := r.summarize(to.tip, results)
	if err != nil {
		return err
	}
	if err := r.push(ctx, to.remote); err != nil {
		return err
	}
	done, created, err := forge.Publish(ctx, to.forge, forge.Proposal{
		Branch: r.branchName(), Base: to.base, Title: request.Title, Draft: request.Draft || summary.IsUnfinished(), Summary: summary, Series: request.series,
	})
	if err != nil {
		r.noticef(event.Warning, "The branch is pushed, but its request is not up to date; from another checkout, --branch-name %s goes on with it", r.branchName())
		return err
	}
	r.emit(event.RequestFinished{URL: done.URL, Number: done.Number, Branch: r.branchName(), Base: to.base, Created: created, Draft: done.Draft})
	return nil
}

func (r *run) push(ctx context.Context, remote repo.Remote) error {
	r.noticef(event.Info, "Pushing %s to %s", r.branchName(), remote.Name)
	err := r.Repo.Push(ctx, remote, repo.Head{Branch: r.branchName(), Commit: r.head.Commit})
	if err == nil {
		r.emit(event.BranchPushed{Remote: remote.Name, Branch: r.branchName(), Commit: r.head.Commit})
	}
	return err
}

func (r *run) summarize(base string, results event.Results) (forge.Summary, error) {
	commits, logErr := r.Repo.Since(r.lasting, base, r.head.Commit)
	accepted, ledgerErr := r.ledger.All(event.IterationAccepted{})
	s := forge.Summary{Tip: r.head.Commit, Gates: results, Left: r.featuresLeft()}
	for _, c := range commits {
		s.Commits = append(s.Commits, forge.Commit{ID: c.Commit, Subject: string(r.secrets.Mask([]byte(c.Subject))), Feature: c.Feature})
	}
	// A rebase changes a commit's id, and another plan may use its feature's id.
	counted := map[string]bool{}
	for _, e := range slices.Backward(accepted) {
		a, _ := e.Payload.(event.IterationAccepted)
		key := e.Feature + "\n" + a.Subject
		if counted[key] || !slices.ContainsFunc(commits, func(c repo.Listed) bool { return c.Feature == e.Feature && c.Subject == a.Subject }) {
			continue
		}
		spent, err := r.ledger.Spent(e.Run)
		s.Spent.Add(spent[e.Feature])
		counted[key], ledgerErr = true, cmp.Or(ledgerErr, err)
	}
	for _, c := range commits {
		if c.Feature != "" && !counted[c.Feature+"\n"+c.Subject] {
			s.Unrecorded++
		}
	}
	return s, cmp.Or(logErr, ledgerErr)
}

// featuresLeft is 0 for a project that has no plan.
func (r *run) featuresLeft() int {
	files := r.files
	if r.visiting {
		project, err := r.storedPlanProject()
		if err != nil {
			return 0
		}
		if files, _, err = project.Files(r.lasting); err != nil {
			return 0
		}
	}
	p, err := files.ParsePlan()
	if err != nil {
		return 0
	}
	counts := p.Counts()
	return counts.Remaining() + counts.Blocked
}

// masked takes the secrets out of what a remote or a forge has said.
func (r *run) masked(err error) error {
	if err == nil {
		return nil
	}
	ending, ok := errors.AsType[*event.Ending](err)
	if !ok {
		ending = event.EndingOf(problem.From(err))
	}
	return &event.Ending{Reason: ending.Reason, Message: string(r.secrets.Mask([]byte(ending.Message))), Fix: ending.Fix}
}
