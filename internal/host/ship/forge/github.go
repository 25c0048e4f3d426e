package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

type gitHub struct {
	access
	client      *github.Client
	owner, repo string
}

func openGitHub(a access) (Forge, error) {
	c, err := github.NewClient(
		github.WithHTTPClient(new(client)),
		github.WithAuthToken(a.token),
		github.WithURLs(&a.api, &a.api),
	)
	owner, repo, _ := strings.Cut(a.project, "/")
	return &gitHub{access: a, client: c, owner: owner, repo: repo}, err
}

func (g *gitHub) DefaultBranch(ctx context.Context) (string, error) {
	found, _, err := g.client.Repositories.Get(ctx, g.owner, g.repo)
	if owner, repo, ok := strings.Cut(found.GetFullName(), "/"); ok { // after a rename, Find needs the new name
		g.owner, g.repo = owner, repo
	}
	return found.GetDefaultBranch(), g.explain(err)
}

func (g *gitHub) Find(ctx context.Context, branch string) (Request, error) {
	options := &github.PullRequestListOptions{State: "open", Head: g.owner + ":" + branch}
	open, _, err := g.client.PullRequests.List(ctx, g.owner, g.repo, options)
	if len(open) == 0 {
		return Request{}, g.explain(err)
	}
	return fromPull(open[0]), nil
}

func (g *gitHub) ListOpen(ctx context.Context) ([]Request, error) {
	var all []Request
	options := &github.PullRequestListOptions{State: "open", ListOptions: github.ListOptions{PerPage: 100, Page: 1}}
	for options.Page != 0 && options.Page <= maxPages {
		page, response, err := g.client.PullRequests.List(ctx, g.owner, g.repo, options)
		if err != nil {
			return nil, g.explain(err)
		}
		for _, pull := range page {
			if strings.EqualFold(pull.GetHead().GetRepo().GetFullName(), g.owner+"/"+g.repo) {
				all = append(all, fromPull(pull))
			}
		}
		options.Page = response.NextPage
	}
	return all, nil
}

func (g *gitHub) MergedCommits(ctx context.Context, branch string) ([]string, error) {
	options := &github.PullRequestListOptions{State: "closed", Head: g.owner + ":" + branch}
	closed, _, err := g.client.PullRequests.List(ctx, g.owner, g.repo, options)
	var tips []string
	for _, pull := range closed {
		if pull.MergedAt != nil {
			tips = append(tips, pull.GetHead().GetSHA())
		}
	}
	return tips, g.explain(err)
}

func (g *gitHub) Create(ctx context.Context, branch string, want Request) (Request, error) {
	pull, _, err := g.client.PullRequests.Create(ctx, g.owner, g.repo, github.CreatePullRequest{
		Title: &want.Title, Head: branch, Base: want.Base, Body: &want.Body, Draft: &want.Draft,
	})
	return fromPull(pull), g.explain(err)
}

func (g *gitHub) Update(ctx context.Context, was, want Request) (Request, error) {
	edit := &github.PullRequest{Title: &want.Title, Body: &want.Body}
	if want.Base != was.Base {
		edit.Base = &github.PullRequestBranch{Ref: &want.Base}
	}
	if _, _, err := g.client.PullRequests.Edit(ctx, g.owner, g.repo, was.Number, edit); err != nil {
		return was, g.explain(err)
	}
	if want.Draft == was.Draft {
		return want, nil
	}
	if err := g.setDraft(ctx, want); err != nil {
		// The old body's mark records the last choice of draft. With that put back, the next call tries again.
		_, _, _ = g.client.PullRequests.Edit(ctx, g.owner, g.repo, was.Number, &github.PullRequest{Body: &was.Body})
		return was, err
	}
	return want, nil
}

// setDraft uses GraphQL, since the REST API cannot change whether a request is a draft.
func (g *gitHub) setDraft(ctx context.Context, want Request) error {
	mutation := "markPullRequestReadyForReview"
	if want.Draft {
		mutation = "convertPullRequestToDraft"
	}
	var body struct {
		Query string `json:"query"`
	}
	body.Query = fmt.Sprintf("mutation { %s(input: {pullRequestId: %q}) { clientMutationId } }", mutation, want.node)
	req, err := g.client.NewRequest(ctx, http.MethodPost, strings.TrimSuffix(g.api, "/v3")+"/graphql", body)
	if err != nil {
		return err
	}
	var answer struct{ Errors []struct{ Message string } }
	_, err = g.client.Do(req, &answer)
	if len(answer.Errors) > 0 {
		return g.refusal(http.StatusForbidden, answer.Errors[0].Message)
	}
	return g.explain(err)
}

func fromPull(p *github.PullRequest) Request {
	return Request{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Title: p.GetTitle(), Body: p.GetBody(),
		Branch: p.GetHead().GetRef(), Base: p.GetBase().GetRef(), Draft: p.GetDraft(), node: p.GetNodeID(),
	}
}

// explain turns an error of the GitHub client into one with a fix. It returns nil for nil.
func (g *gitHub) explain(err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		return g.refusal(http.StatusTooManyRequests, "it is reset at "+limit.Rate.Reset.Local().Format("15:04"))
	}
	if limit, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return g.refusal(http.StatusTooManyRequests, limit.Message)
	}
	if moved, ok := errors.AsType[*github.RedirectionError](err); ok {
		return g.refusal(moved.StatusCode, "a redirect, which the token does not follow")
	}
	refused, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return g.unreachable(err)
	}
	said := []string{refused.Message}
	for _, detail := range refused.Errors {
		if strings.Contains(detail.Message, "already exists") { // GitHub gives this error no code of its own
			return errDuplicate
		}
		said = append(said, strings.TrimSpace(detail.Field+" "+cmp.Or(detail.Message, detail.Code)))
	}
	return g.refusal(refused.Response.StatusCode, strings.Join(said, "; "))
}
