package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

// The permissions of a token on GitHub, as a workflow names them.
const (
	gitHubMetadata permission = "`metadata: read`"
	gitHubIssues   permission = "`issues: write`"
	gitHubPulls    permission = "`pull-requests: write`"
	gitHubChecks   permission = "`checks: read`"
	gitHubStatuses permission = "`statuses: read`"
	gitHubActions  permission = "`actions: read`"
)

type gitHub struct {
	access
	client      *github.Client
	owner, repo string
	authors     authors
}

func openGitHub(a access) (Forge, error) {
	options := []github.ClientOptionsFunc{
		github.WithHTTPClient(new(client)),
		github.WithAuthToken(a.token),
		github.WithURLs(&a.api, &a.api),
	}
	if a.limiter.wait != nil { // the library would refuse calls by itself, and by this machine's clock
		options = append(options, github.WithDisableRateLimitCheck())
	}
	c, err := github.NewClient(options...)
	owner, repo, _ := strings.Cut(a.project, "/")
	g := &gitHub{access: a, client: c, owner: owner, repo: repo}
	g.authors = authors{askSelf: g.askSelf, askRole: g.askRole}
	return g, err
}

func (g *gitHub) DefaultBranch(ctx context.Context) (string, error) {
	found, err := rest(ctx, g, toPropose, func() (*github.Repository, *github.Response, error) {
		return g.client.Repositories.Get(ctx, g.owner, g.repo)
	})
	if owner, repo, ok := strings.Cut(found.GetFullName(), "/"); ok { // after a rename, Find needs the new name
		g.owner, g.repo = owner, repo
	}
	return found.GetDefaultBranch(), err
}

// askSelf uses GraphQL, since the REST API does not tell an app's token whose it is. An app's name ends in "[bot]".
func (g *gitHub) askSelf(ctx context.Context) (string, error) {
	type answer struct{ Viewer struct{ Login string } }
	data, err := graphQL[answer](ctx, g, gitHubMetadata, `query { viewer { login } }`, variables{})
	return data.Viewer.Login, err
}

func (g *gitHub) askRole(ctx context.Context, who account) (role, error) {
	if who.isBot {
		return role{isApp: true}, nil
	}
	level, err := rest(ctx, g, gitHubMetadata, func() (*github.RepositoryPermissionLevel, *github.Response, error) {
		return g.client.Repositories.GetPermissionLevel(ctx, g.owner, g.repo, who.name)
	})
	if hasStatus(err, http.StatusNotFound) {
		return role{}, nil
	}
	// The role "maintain" is given as "write" here, and "triage" as "read".
	return role{mayWrite: level.GetPermission() == "admin" || level.GetPermission() == "write"}, err
}

func accountOf(user *github.User) account {
	return account{name: user.GetLogin(), isBot: user.GetType() == "Bot"}
}

// rest sends a call of the GitHub client within the rate limits, and gives its error a fix.
func rest[A any](
	ctx context.Context, g *gitHub, needs permission, call func() (A, *github.Response, error),
) (answer A, err error) {
	err = g.limiter.send(ctx, func() (http.Header, error) {
		got, response, err := call()
		answer = got
		return headerOf(response), g.explain(err, needs)
	})
	return answer, err
}

// restPages is rest for a list, which it reads to its end.
func restPages[T any](
	ctx context.Context, g *gitHub, needs permission, list func(github.ListOptions) ([]T, *github.Response, error),
) ([]T, error) {
	options := github.ListOptions{PerPage: pageSize}
	return allPages(func() ([]T, bool, error) {
		var last *github.Response
		page, err := rest(ctx, g, needs, func() (page []T, _ *github.Response, err error) {
			page, last, err = list(options)
			return page, last, err
		})
		if err != nil {
			return nil, false, err
		}
		options.Page = last.NextPage
		return page, last.NextPage != 0 || last.After != "", nil
	})
}

func headerOf(response *github.Response) http.Header {
	if response == nil || response.Response == nil {
		return nil
	}
	return response.Header
}

// explain turns an error of the GitHub client into one with a fix. It returns nil for nil.
func (g *gitHub) explain(err error, needs permission) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		return g.refusal(http.StatusTooManyRequests, "it is reset at "+limit.Rate.Reset.Local().Format("15:04"), needs)
	}
	if limit, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return g.refusal(http.StatusTooManyRequests, limit.Message, needs)
	}
	if moved, ok := errors.AsType[*github.RedirectionError](err); ok {
		return g.refusal(moved.StatusCode, "a redirect, which the token does not follow", needs)
	}
	refused, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return g.unreachable(err)
	}
	if isSecondaryLimit(refused) {
		return g.refusal(http.StatusTooManyRequests, refused.Message, needs)
	}
	said := []string{refused.Message}
	for _, detail := range refused.Errors {
		// GitHub gives this error no code of its own.
		if needs == toPropose && strings.Contains(detail.Message, "already exists") {
			return errDuplicate
		}
		said = append(said, strings.TrimSpace(detail.Field+" "+cmp.Or(detail.Message, detail.Code)))
	}
	return g.refusal(refused.Response.StatusCode, strings.Join(said, "; "), needs)
}

// isSecondaryLimit finds those that the library misses, since it knows them only by their link to the documentation.
func isSecondaryLimit(refused *github.ErrorResponse) bool {
	return refused.Response.StatusCode == http.StatusForbidden &&
		(refused.Response.Header.Get("Retry-After") != "" || strings.Contains(refused.Message, "secondary rate limit"))
}
