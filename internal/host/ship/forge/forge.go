// Package forge opens and updates pull requests on GitHub and merge requests on
// GitLab. A token goes only to its forge's public API or to the one that the
// environment names, whatever a repository's remotes say.
package forge

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// A Forge is one repository on a hosting service.
type Forge interface {
	Issues
	Reviews

	// DefaultBranch returns the repository's default branch, and so also checks that the token reaches it.
	DefaultBranch(ctx context.Context) (string, error)
	// Find returns a branch's open request, or one whose Number is 0.
	Find(ctx context.Context, branch string) (Request, error)
	// ListOpen returns the open requests, newest first, without those from forks.
	ListOpen(ctx context.Context) ([]Request, error)
	// RequestsOf returns a branch's requests in every state, newest first, without those from forks.
	RequestsOf(ctx context.Context, branch string) ([]Request, error)
	// Create opens a request. It returns errDuplicate if the branch already has one.
	Create(ctx context.Context, branch string, want Request) (Request, error)
	// Update changes an open request from was to want.
	Update(ctx context.Context, was, want Request) (Request, error)
}

var errDuplicate = errors.New("the forge says that the branch has a request already, but does not list it")

// A Request is a pull request or a merge request.
type Request struct {
	Number            int
	URL               string
	Branch            string
	Title, Body, Base string
	Draft             bool
	// Tip is the last commit of its branch.
	Tip string
	// IsOwn means that the token's account has opened it. Only ListOpen sets it.
	IsOwn bool
	// Closed is when it was merged or closed. It is the zero value while it is open.
	Closed   time.Time
	IsMerged bool

	node string // its id in GitHub's GraphQL API
}

// A Proposal is what a branch's request is to say.
type Proposal struct {
	Branch, Base string
	Title        string // the user's; without one, an open request keeps its own
	Draft        bool
	Summary      Summary
	// Series is set by a run. It marks a newly opened request, so that a later run can find, continue and follow it.
	Series string
	// Closes is the issue that a merge of the request closes, or 0.
	Closes int
}

// Publish opens the branch's request, or updates the one that is open.
func Publish(ctx context.Context, f Forge, p Proposal) (request Request, created bool, err error) {
	open, err := f.Find(ctx, p.Branch)
	if err != nil {
		return Request{}, false, err
	}
	if open.Number == 0 {
		request, err = f.Create(ctx, p.Branch, p.newRequest())
		if !errors.Is(err, errDuplicate) {
			return request, true, err
		}
		// Someone else has opened one meanwhile.
		if open, err = f.Find(ctx, p.Branch); err != nil {
			return Request{}, false, err
		}
		if open.Number == 0 {
			return Request{}, false, errDuplicate
		}
	}
	request, err = f.Update(ctx, open, p.applyTo(open))
	return request, false, err
}

func (p Proposal) newRequest() Request {
	return Request{
		Title: cmp.Or(p.Title, p.Summary.title(p.Branch)),
		Body:  p.bodySection() + seriesMark(p.Series),
		Base:  p.Base,
		Draft: p.Draft,
	}
}

// applyTo returns what an open request should become.
func (p Proposal) applyTo(request Request) Request {
	body, wasDraft := splice(request.Body, p.bodySection())
	request.Body = body
	request.Title = cmp.Or(p.Title, request.Title)
	request.Base = p.Base
	// A person's choice of draft or ready stands until ralph-box's own choice changes.
	if p.Draft != wasDraft {
		request.Draft = p.Draft
	}
	return request
}
