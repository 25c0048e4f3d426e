package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

func (g *gitHub) Labelled(ctx context.Context, label string) ([]Issue, error) {
	options := &github.IssueListByRepoOptions{State: "open", Sort: "created", Direction: "asc"}
	if !strings.Contains(label, ",") { // which would part two labels
		options.Labels = []string{label}
	}
	list := func(page github.ListOptions) ([]*github.Issue, *github.Response, error) {
		options.ListOptions = page
		issues, response, err := g.client.Issues.ListByRepo(ctx, g.owner, g.repo, options)
		if err == nil {
			options.After = response.After // this list has a cursor as well as page numbers
		}
		return issues, response, err
	}
	listed, err := restPages(ctx, g, gitHubIssues, list)
	if err != nil {
		return nil, err
	}
	var issues []Issue
	for _, one := range listed {
		issue := Issue{Number: one.GetNumber(), URL: one.GetHTMLURL(), Title: one.GetTitle(), Body: one.GetBody()}
		for _, l := range one.Labels {
			issue.Labels = append(issue.Labels, l.GetName())
		}
		hasLabel := slices.ContainsFunc(issue.Labels, func(name string) bool { return strings.EqualFold(name, label) })
		if hasLabel && !one.IsPullRequest() {
			issues = append(issues, issue)
		}
	}
	return issues, nil
}

func (g *gitHub) IsOpen(ctx context.Context, issue int) (bool, error) {
	found, err := rest(ctx, g, gitHubIssues, func() (*github.Issue, *github.Response, error) {
		return g.client.Issues.Get(ctx, g.owner, g.repo, issue)
	})
	if hasStatus(err, http.StatusNotFound, http.StatusGone) {
		return false, nil
	}
	return found.GetState() == "open", err
}

func (g *gitHub) CommentOnIssue(ctx context.Context, issue int, body string) error {
	return g.comment(ctx, gitHubIssues, issue, body)
}

// comment posts on an issue, or in the conversation of a pull request.
func (g *gitHub) comment(ctx context.Context, needs permission, number int, body string) error {
	_, err := rest(ctx, g, needs, func() (*github.IssueComment, *github.Response, error) {
		return g.client.Issues.CreateComment(ctx, g.owner, g.repo, number, github.IssueCommentRequest{Body: body})
	})
	return err
}

// listComments returns the comments on an issue, or in the conversation of a pull request, the oldest first.
func (g *gitHub) listComments(ctx context.Context, needs permission, number int) ([]action, error) {
	list := func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		options := &github.IssueListCommentsOptions{ListOptions: page}
		return g.client.Issues.ListComments(ctx, g.owner, g.repo, number, options)
	}
	listed, err := restPages(ctx, g, needs, list)
	var comments []action
	for _, c := range listed {
		id := fmt.Sprint("comment-", c.GetID())
		comments = append(comments, action{by: accountOf(c.User), at: c.GetCreatedAt().Time, id: id, body: c.GetBody()})
	}
	return comments, err
}

func (g *gitHub) History(ctx context.Context, issue int, label string) (History, error) {
	events, err := restPages(ctx, g, gitHubIssues,
		func(page github.ListOptions) ([]*github.IssueEvent, *github.Response, error) {
			return g.client.Issues.ListIssueEvents(ctx, g.owner, g.repo, issue, &page)
		})
	if err != nil {
		return History{}, err
	}
	var actions issueActions
	if actions.edits, err = g.listBodyEdits(ctx, issue); err != nil {
		return History{}, err
	}
	for _, e := range events {
		done := action{by: accountOf(e.Actor), at: e.GetCreatedAt().Time}
		switch {
		case e.GetEvent() == "renamed":
			actions.edits = append(actions.edits, done)
		case e.GetEvent() == "labeled" && strings.EqualFold(e.GetLabel().GetName(), label):
			actions.labellings = append(actions.labellings, done)
		}
	}
	if actions.comments, err = g.listComments(ctx, gitHubIssues, issue); err != nil {
		return History{}, err
	}
	if actions.blockedBy, err = g.listBlockers(ctx, issue); err != nil {
		return History{}, err
	}
	return g.authors.history(ctx, actions)
}

const editsQuery = `query($owner: String!, $repo: String!, $number: Int!, $after: String) {
	repository(owner: $owner, name: $repo) { issue(number: $number) {
		createdAt
		userContentEdits(first: 100, after: $after) {
			pageInfo { hasNextPage endCursor }
			nodes { editedAt editor { __typename login } }
		}
	} }
}`

// listBodyEdits uses GraphQL, since the REST API has no record of them. An edit whose text has been deleted is listed.
func (g *gitHub) listBodyEdits(ctx context.Context, issue int) ([]action, error) {
	type version struct {
		EditedAt time.Time
		Editor   actor
	}
	type answer struct {
		Repository struct {
			Issue struct {
				CreatedAt        time.Time
				UserContentEdits connection[version]
			}
		}
	}
	var created time.Time
	v := variables{Owner: g.owner, Repo: g.repo, Number: issue}
	versions, err := graphQLPages(ctx, g, gitHubIssues, editsQuery, v, func(data answer) connection[version] {
		created = data.Repository.Issue.CreatedAt
		return data.Repository.Issue.UserContentEdits
	})
	// The newest is first. Once there is an edit, the text with which the issue was opened is listed too.
	if n := len(versions); n > 0 && !versions[n-1].EditedAt.After(created) {
		versions = versions[:n-1]
	}
	var edits []action
	for _, edit := range versions {
		edits = append(edits, action{by: edit.Editor.account(), at: edit.EditedAt})
	}
	return edits, err
}

func (g *gitHub) listBlockers(ctx context.Context, issue int) ([]int, error) {
	listed, err := restPages(ctx, g, gitHubIssues,
		func(page github.ListOptions) ([]*github.Issue, *github.Response, error) {
			return g.client.Issues.ListBlockedBy(ctx, g.owner, g.repo, int64(issue), &page)
		})
	if hasStatus(err, http.StatusNotFound) { // an enterprise server that has no dependencies
		return nil, nil
	}
	var numbers []int
	here := strings.ToLower("/repos/" + g.owner + "/" + g.repo)
	for _, blocker := range listed {
		if blocker.GetState() == "open" && strings.HasSuffix(strings.ToLower(blocker.GetRepositoryURL()), here) {
			numbers = append(numbers, blocker.GetNumber())
		}
	}
	return numbers, err
}
