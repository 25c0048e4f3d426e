package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

const (
	threadComments = `pageInfo { hasNextPage endCursor }
		nodes { fullDatabaseId state body author { __typename login } }`

	threadsQuery = `query($owner: String!, $repo: String!, $number: Int!, $after: String) {
		repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
			reviewThreads(first: 100, after: $after) {
				pageInfo { hasNextPage endCursor }
				nodes { id isResolved path line originalLine comments(first: 100) { ` + threadComments + ` } }
			}
		} }
	}`

	moreCommentsQuery = `query($id: ID!, $after: String) {
		node(id: $id) { ... on PullRequestReviewThread {
			comments(first: 100, after: $after) { ` + threadComments + ` }
		} }
	}`
)

type reviewThread struct {
	ID                 string
	IsResolved         bool
	Path               string
	Line, OriginalLine int // Line is null once a later commit has changed that line
	Comments           connection[reviewComment]
}

type reviewComment struct {
	ID          int64 `json:"fullDatabaseId,string"`
	State, Body string
	Author      actor
}

func (g *gitHub) Discussion(ctx context.Context, request Request) (Discussion, error) {
	threads, err := g.listThreads(ctx, request.Number)
	if err != nil {
		return Discussion{}, err
	}
	reviews, err := restPages(ctx, g, gitHubPulls,
		func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
			return g.client.PullRequests.ListReviews(ctx, g.owner, g.repo, request.Number, &page)
		})
	if err != nil {
		return Discussion{}, err
	}
	for _, asked := range requestedChanges(reviews) {
		comments, err := g.authors.comments(ctx, asked.texts)
		if err != nil {
			return Discussion{}, err
		}
		if len(comments) > 0 { // a request for changes after an approval is a new thread
			threads = append(threads, Thread{ID: comments[0].ID, IsResolved: asked.isResolved, Comments: comments})
		}
	}
	written, err := g.listComments(ctx, gitHubPulls, request.Number)
	if err != nil {
		return Discussion{}, err
	}
	for _, review := range reviews {
		if review.GetState() == "COMMENTED" { // the text of an approval asks for nothing
			written = append(written, textOf(review)...)
		}
	}
	slices.SortStableFunc(written, func(a, b action) int { return a.at.Compare(b.at) })
	comments, err := g.authors.comments(ctx, written)
	if err != nil {
		return Discussion{}, err
	}
	threads = slices.DeleteFunc(threads, func(t Thread) bool { return len(t.Comments) == 0 })
	return Discussion{Threads: threads, Comments: comments}, nil
}

// listThreads uses GraphQL, since the REST API does not say whether a thread is resolved.
func (g *gitHub) listThreads(ctx context.Context, number int) ([]Thread, error) {
	type answer struct {
		Repository struct {
			PullRequest struct{ ReviewThreads connection[reviewThread] }
		}
	}
	v := variables{Owner: g.owner, Repo: g.repo, Number: number}
	listed, err := graphQLPages(ctx, g, gitHubPulls, threadsQuery, v, func(data answer) connection[reviewThread] {
		return data.Repository.PullRequest.ReviewThreads
	})
	if err != nil {
		return nil, err
	}
	var threads []Thread
	for _, one := range listed {
		thread, err := g.readThread(ctx, one)
		if err != nil {
			return nil, err
		}
		threads = append(threads, thread)
	}
	return threads, nil
}

// readThread fetches the comments that did not fit in the list of threads, and looks up the authors.
func (g *gitHub) readThread(ctx context.Context, t reviewThread) (thread Thread, err error) {
	comments := t.Comments.Nodes
	if t.Comments.PageInfo.HasNextPage {
		type answer struct{ Node reviewThread }
		v := variables{ID: t.ID, After: t.Comments.PageInfo.EndCursor}
		more, err := graphQLPages(ctx, g, gitHubPulls, moreCommentsQuery, v,
			func(data answer) connection[reviewComment] { return data.Node.Comments })
		if err != nil {
			return Thread{}, err
		}
		comments = append(comments, more...)
	}
	thread = Thread{ID: t.ID, IsResolved: t.IsResolved, Path: t.Path, Line: cmp.Or(t.Line, t.OriginalLine)}
	var written []action
	for _, c := range comments {
		if c.State == "PENDING" { // a person's token sees the review that they are still writing
			continue
		}
		thread.firstComment = cmp.Or(thread.firstComment, c.ID)
		written = append(written, action{by: c.Author.account(), id: fmt.Sprint("discussion-", c.ID), body: c.Body})
	}
	thread.Comments, err = g.authors.comments(ctx, written)
	return thread, err
}

// A changeRequest has the texts of the reviews in which one person has last asked for changes.
type changeRequest struct {
	reviewer   int64
	texts      []action
	isResolved bool
}

// requestedChanges takes the reviews with the oldest first. A dismissed review no longer says what it was before.
func requestedChanges(reviews []*github.PullRequestReview) []changeRequest {
	var all []changeRequest
	for _, review := range reviews {
		reviewer := review.GetUser().GetID()
		i := slices.IndexFunc(all, func(c changeRequest) bool { return c.reviewer == reviewer })
		if i < 0 {
			i = len(all)
			all = append(all, changeRequest{reviewer: reviewer})
		}
		asked := &all[i]
		switch review.GetState() {
		case "CHANGES_REQUESTED":
			if asked.isResolved { // what has been settled is not asked for again
				*asked = changeRequest{reviewer: reviewer}
			}
			asked.texts = append(asked.texts, textOf(review)...)
		case "DISMISSED":
			asked.texts = append(asked.texts, textOf(review)...)
			asked.isResolved = true
		case "APPROVED":
			asked.isResolved = true
		}
	}
	return all
}

// textOf returns a review's text as one comment, or none if it has no text.
func textOf(review *github.PullRequestReview) []action {
	if strings.TrimSpace(review.GetBody()) == "" {
		return nil
	}
	id := fmt.Sprint("review-", review.GetID())
	return []action{{by: accountOf(review.User), at: review.GetSubmittedAt().Time, id: id, body: review.GetBody()}}
}

func (g *gitHub) Reply(ctx context.Context, request Request, thread Thread, body string) error {
	if thread.firstComment == 0 {
		return g.CommentOnRequest(ctx, request, body)
	}
	_, err := rest(ctx, g, gitHubPulls, func() (*github.PullRequestComment, *github.Response, error) {
		pulls := g.client.PullRequests
		return pulls.CreateCommentInReplyTo(ctx, g.owner, g.repo, request.Number, body, thread.firstComment)
	})
	return err
}

func (g *gitHub) CommentOnRequest(ctx context.Context, request Request, body string) error {
	return g.comment(ctx, gitHubPulls, request.Number, body)
}
