package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// listPulls returns the pull requests in a state, newest first, without those from forks. The branch may be "".
func (g *gitHub) listPulls(ctx context.Context, state, branch string) ([]*github.PullRequest, error) {
	options := &github.PullRequestListOptions{State: state, Sort: "created", Direction: "desc"}
	if branch != "" {
		options.Head = g.owner + ":" + branch
	}
	list := func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		options.ListOptions = page
		return g.client.PullRequests.List(ctx, g.owner, g.repo, options)
	}
	pulls, err := restPages(ctx, g, toPropose, list)
	return slices.DeleteFunc(pulls, func(pull *github.PullRequest) bool {
		return !strings.EqualFold(pull.GetHead().GetRepo().GetFullName(), g.owner+"/"+g.repo)
	}), err
}

func (g *gitHub) Find(ctx context.Context, branch string) (Request, error) {
	open, err := g.listPulls(ctx, "open", branch)
	if len(open) == 0 || branch == "" {
		return Request{}, err
	}
	return fromPull(open[0]), nil
}

func (g *gitHub) ListOpen(ctx context.Context) ([]Request, error) {
	open, err := g.listPulls(ctx, "open", "")
	if err := allowShort(err); err != nil {
		return nil, err
	}
	var all []Request
	for _, pull := range open {
		request := fromPull(pull)
		if request.IsOwn, err = g.authors.isSelf(ctx, accountOf(pull.User)); err != nil {
			return nil, err
		}
		all = append(all, request)
	}
	return all, nil
}

func (g *gitHub) RequestsOf(ctx context.Context, branch string) ([]Request, error) {
	pulls, err := g.listPulls(ctx, "all", branch)
	if err != nil {
		return nil, err
	}
	var all []Request
	for _, pull := range pulls {
		all = append(all, fromPull(pull))
	}
	return all, nil
}

func (g *gitHub) Create(ctx context.Context, branch string, want Request) (Request, error) {
	pull, err := rest(ctx, g, toPropose, func() (*github.PullRequest, *github.Response, error) {
		return g.client.PullRequests.Create(ctx, g.owner, g.repo, github.CreatePullRequest{
			Title: &want.Title, Head: branch, Base: want.Base, Body: &want.Body, Draft: &want.Draft,
		})
	})
	return fromPull(pull), err
}

func (g *gitHub) Update(ctx context.Context, was, want Request) (Request, error) {
	edit := &github.PullRequest{Title: &want.Title, Body: &want.Body}
	if want.Base != was.Base {
		edit.Base = &github.PullRequestBranch{Ref: &want.Base}
	}
	edited, err := g.editPull(ctx, was.Number, edit)
	if err != nil {
		return was, err
	}
	want.Tip = cmp.Or(edited.GetHead().GetSHA(), was.Tip)
	if want.Draft == was.Draft {
		return want, nil
	}
	if err := g.setDraft(ctx, want); err != nil {
		// The old body's mark records the last choice of draft. With that put back, the next call tries again.
		_, _ = g.editPull(ctx, was.Number, &github.PullRequest{Body: &was.Body})
		return was, err
	}
	return want, nil
}

func (g *gitHub) editPull(ctx context.Context, number int, edit *github.PullRequest) (*github.PullRequest, error) {
	return rest(ctx, g, toPropose, func() (*github.PullRequest, *github.Response, error) {
		return g.client.PullRequests.Edit(ctx, g.owner, g.repo, number, edit)
	})
}

// setDraft uses GraphQL, since the REST API cannot change whether a request is a draft.
func (g *gitHub) setDraft(ctx context.Context, want Request) error {
	name := "markPullRequestReadyForReview"
	if want.Draft {
		name = "convertPullRequestToDraft"
	}
	mutation := fmt.Sprintf("mutation($id: ID!) { %s(input: {pullRequestId: $id}) { clientMutationId } }", name)
	_, err := graphQL[struct{}](ctx, g, toPropose, mutation, variables{ID: want.node})
	return err
}

func fromPull(p *github.PullRequest) Request {
	return Request{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Title: p.GetTitle(), Body: p.GetBody(),
		Branch: p.GetHead().GetRef(), Base: p.GetBase().GetRef(), Draft: p.GetDraft(), node: p.GetNodeID(),
		Tip: p.GetHead().GetSHA(), Closed: p.GetClosedAt().Time, IsMerged: !p.GetMergedAt().IsZero(),
	}
}
