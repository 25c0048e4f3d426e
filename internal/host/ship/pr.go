package ship

import (
	"cmp"
	"context"
	"errors"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/host/task"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Request is the flags of `ralph-box pr`. Any may be left out.
type Request struct {
	Message, Title, Base string
	Draft                bool
}

var errNoCommit = problem.Usage("the branch has no commit, so it has nothing in common with a remote").
	WithFix("start from one with `git fetch` and `git switch`")

// PullRequest commits the working tree if the gates pass on it, pushes the branch, and opens or updates
// its request.
func PullRequest(ctx context.Context, o command.Options, request Request) error {
	t := task.New(ctx, o)
	defer t.Close()
	pr := pullRequest{task: t, request: request, to: destination{cmd: t.Cmd, position: t.Position}}
	err := pr.open(ctx)
	if errors.Is(err, errNoWork) {
		return nil
	}
	return t.Cmd.Secrets.MaskError(err)
}

// A pullRequest is one `ralph-box pr`.
type pullRequest struct {
	task    *task.Task
	request Request
	to      destination
	changes pending
}

// open gets ctx since the task's own ends with its box.
func (pr *pullRequest) open(ctx context.Context) error {
	t := pr.task
	verdict, err := t.RunGates(pr.prepare)
	if err != nil {
		return err
	}
	if err := pr.changes.commit(t, verdict.CheckedTree, cmp.Or(pr.request.Message, pr.request.Title)); err != nil {
		return err
	}
	if err := t.Position.SwitchIfNeeded(t.Position.Wanted); err != nil {
		return err
	}
	return pr.to.propose(ctx, forge.Proposal{Title: pr.request.Title, Draft: pr.request.Draft}, verdict.Results)
}

// prepare finds out, before the gates run, whether there is something to propose and a way to do it.
func (pr *pullRequest) prepare() error {
	cmd, position := pr.task.Cmd, pr.task.Position
	if position.Checkout.Commit == "" {
		return errNoCommit
	}
	isElsewhere, err := pr.takePlansBranch()
	if err != nil {
		return err
	}
	if err := pr.to.findForge(pr.request.Base); err != nil {
		return err
	}
	if !isElsewhere {
		if pr.changes, err = findPending(pr.task); err != nil {
			return err
		}
	}
	base, isClean := pr.to.base, len(pr.changes.files) == 0
	switch {
	case isClean && cmd.Repo.Reaches(cmd.Ctx, pr.to.baseTip, position.Head.Commit):
		cmd.Emit(event.RequestFinished{Branch: position.Head.Branch, Base: base})
		return errNoWork
	case cmp.Or(position.Wanted, position.Head.Branch) == base && !position.IsProtected(base):
		return problem.Usage("the branch %s is the base itself", base).
			WithFix("name a new branch with --branch-name, or another base with --base")
	case !isClean:
		return checkMayCommit(position)
	case position.Wanted == "" && !position.MayCommit():
		return problem.Usage("%s, so it is not pushed", position.WhyNewBranch()).
			WithFix("name a new branch for these commits with --branch-name")
	default:
		return position.CheckName()
	}
}

// takePlansBranch has the request be about the branch that holds the plan's work, if that is not checked
// out and the checkout has nothing of its own to propose. It reports whether it has done so.
func (pr *pullRequest) takePlansBranch() (bool, error) {
	cmd, position, source := pr.task.Cmd, pr.task.Position, pr.task.Source
	position.ProtectDefaultBranch()
	project, err := storedPlan(cmd)
	if err != nil || len(source.UserTree.Changed) > 0 || position.Wanted != "" {
		return false, nil
	}
	work, err := project.FindWork(cmd.Ctx)
	if err != nil {
		return false, err
	}
	head := work.Head
	if head.Commit == position.Head.Commit || head.Branch == "" || position.IsProtected(head.Branch) {
		return false, nil
	}
	hasOwnCommits := position.MayCommit() && !cmd.Repo.Reaches(cmd.Ctx, head.Commit, position.Head.Commit)
	if hasOwnCommits {
		return false, nil
	}
	cmd.Infof("Proposing %s, which has the plan's work", head.Branch)
	position.Head = head
	source.UserTree = repo.Snapshot{}
	return true, command.InOrder(position.FetchMissing, source.SurveyHead)
}

// storedPlan gives a command other than a run the plan as it was last seen, without asking a remote store.
func storedPlan(cmd *command.Command) (planstore.Project, error) {
	project := planstore.ProjectOf(cmd)
	store, err := planstore.Open(cmd.Config, cmd.State)
	if err == nil {
		project.Layout.Plan = store.File()
	}
	return project, err
}
