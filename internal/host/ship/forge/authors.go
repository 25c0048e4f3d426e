package forge

import (
	"context"
	"sync"
	"time"
)

// roleLifetime is how long an account's role is remembered: long enough for one look at the forge, and so short that
// someone who loses access is soon not listened to.
const roleLifetime = time.Minute

// ghost is the account to which both forges give what a deleted one has written.
const ghost = "ghost"

// An account is someone as the forge names them beside what they have done.
type account struct {
	name  string
	id    int64 // only on GitLab
	isBot bool  // only on GitHub
}

// A role is what an account is to the repository.
type role struct{ mayWrite, isApp bool }

// authors finds out who accounts are, and remembers that.
type authors struct {
	askSelf func(context.Context) (name string, err error)
	askRole func(context.Context, account) (role, error)

	mu    sync.Mutex
	self  string
	roles map[account]rememberedRole
}

type rememberedRole struct {
	role
	expires time.Time
}

func (a *authors) author(ctx context.Context, who account) (Author, error) {
	if who.name == "" || who.name == ghost {
		return Author{}, nil
	}
	isSelf, err := a.isSelf(ctx, who)
	if err != nil {
		return Author{}, err
	}
	found, err := a.role(ctx, who)
	if err != nil {
		return Author{}, err
	}
	return Author{Name: who.name, MayWrite: found.mayWrite, IsSelf: isSelf, IsApp: found.isApp}, nil
}

func (a *authors) isSelf(ctx context.Context, who account) (bool, error) {
	a.mu.Lock()
	self := a.self
	a.mu.Unlock()
	if self == "" {
		var err error
		if self, err = a.askSelf(ctx); err != nil {
			return false, err
		}
		a.mu.Lock()
		a.self = self
		a.mu.Unlock()
	}
	return self != "" && who.name == self, nil
}

func (a *authors) role(ctx context.Context, who account) (role, error) {
	a.mu.Lock()
	remembered := a.roles[who]
	a.mu.Unlock()
	if time.Now().Before(remembered.expires) {
		return remembered.role, nil
	}
	found, err := a.askRole(ctx, who)
	if err != nil {
		return role{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.roles == nil {
		a.roles = map[account]rememberedRole{}
	}
	a.roles[who] = rememberedRole{role: found, expires: time.Now().Add(roleLifetime)}
	return found, nil
}

// An action is a change or a comment whose author has not been looked up yet.
type action struct {
	by       account
	at       time.Time
	id, body string // of a comment
}

func (a *authors) comments(ctx context.Context, written []action) ([]Comment, error) {
	var comments []Comment
	for _, one := range written {
		author, err := a.author(ctx, one.by)
		if err != nil {
			return nil, err
		}
		comments = append(comments, Comment{ID: one.id, Author: author, Body: one.body})
	}
	return comments, nil
}

// issueActions are what a forge has recorded of an issue.
type issueActions struct {
	labellings, edits, comments []action
	blockedBy                   []int
}

func (a *authors) history(ctx context.Context, actions issueActions) (History, error) {
	var latest action
	for _, labelling := range actions.labellings {
		if !labelling.at.Before(latest.at) {
			latest = labelling
		}
	}
	labeller, err := a.author(ctx, latest.by)
	if err != nil {
		return History{}, err
	}
	history := History{Labelled: Change{By: labeller, At: latest.at}, BlockedBy: actions.blockedBy}
	for _, edit := range actions.edits {
		editor, err := a.author(ctx, edit.by)
		if err != nil {
			return History{}, err
		}
		history.Edits = append(history.Edits, Change{By: editor, At: edit.at})
	}
	if history.Comments, err = a.comments(ctx, actions.comments); err != nil {
		return History{}, err
	}
	return history, nil
}
