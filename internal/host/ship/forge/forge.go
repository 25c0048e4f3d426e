// Package forge opens and updates pull requests on GitHub and merge requests on
// GitLab. A token goes only to its forge's public API or to the one that the
// environment names, whatever a repository's remotes say.
package forge

import (
	"cmp"
	"context"
	"errors"
)

// A Forge is one repository on a hosting service.
type Forge interface {
	// DefaultBranch is also the check that the token reaches the repository.
	DefaultBranch(ctx context.Context) (string, error)
	// Find returns a branch's open request, or one whose Number is 0.
	Find(ctx context.Context, branch string) (Request, error)
	// Open returns the open requests, newest first, but for those from forks.
	Open(ctx context.Context) ([]Request, error)
	// Merged returns the commits at which a branch's requests were merged.
	Merged(ctx context.Context, branch string) ([]string, error)
	// Create returns errDuplicate if the branch has one.
	Create(ctx context.Context, branch string, want Request) (Request, error)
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

	node string // GitHub's other name for it
}

// A Proposal is what a branch's request is to say.
type Proposal struct {
	Branch, Base string
	Title        string // the user's; without one, an open request keeps its own
	Draft        bool
	Summary      Summary
	// Series, if set, is that by which a later run finds a request that is opened now.
	Series string
}

// Publish opens the branch's request, or updates the one that is open.
func Publish(ctx context.Context, f Forge, p Proposal) (_ Request, created bool, err error) {
	open, err := f.Find(ctx, p.Branch)
	if err == nil && open.Number == 0 {
		open, err = f.Create(ctx, p.Branch, Request{Title: cmp.Or(p.Title, p.Summary.title(p.Branch)), Body: p.part() + seriesMark(p.Series), Base: p.Base, Draft: p.Draft})
		if !errors.Is(err, errDuplicate) {
			return open, true, err
		}
		if open, err = f.Find(ctx, p.Branch); err == nil && open.Number == 0 { // someone else was quicker
			err = errDuplicate
		}
	}
	if err != nil {
		return Request{}, false, err
	}
	want := open
	want.Title, want.Base = cmp.Or(p.Title, open.Title), p.Base
	var wasDraft bool
	// A person's choice of draft or ready stands until ours changes.
	if want.Body, wasDraft = splice(open.Body, p.part()); p.Draft != wasDraft {
		want.Draft = p.Draft
	}
	open, err = f.Update(ctx, open, want)
	return open, false, err
}
