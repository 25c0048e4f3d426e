package forge

import (
	"context"
	"time"
)

// Issues are a repository's issues.
type Issues interface {
	// Labelled returns the open issues that have a label, the oldest first. It has no pull requests.
	Labelled(ctx context.Context, label string) ([]Issue, error)
	// History returns what people have done to an issue.
	History(ctx context.Context, issue int, label string) (History, error)
	// IsOpen reports whether an issue is open. It is false for one that does not exist. On GitHub, where
	// they share their numbers, a pull request counts as an issue.
	IsOpen(ctx context.Context, issue int) (bool, error)
	// CommentOnIssue posts a comment.
	CommentOnIssue(ctx context.Context, issue int, body string) error
}

// An Issue is an open issue. Anyone may have written its text.
type Issue struct {
	Number      int
	URL         string
	Title, Body string
	Labels      []string
}

// A History is what people have done to an issue.
type History struct {
	// Labelled is the latest time that the label was set. It is the zero value if the forge has no record of that.
	Labelled Change
	// Edits are the changes of the title and the body since the issue was opened, in any order.
	Edits []Change
	// Comments are the oldest first.
	Comments []Comment
	// BlockedBy are the open issues of this repository that the forge's own links say must be done first.
	BlockedBy []int
}

// A Change says who did something, and when.
type Change struct {
	By Author
	At time.Time
}

// An Author is an account on the forge. One that has been deleted is the zero value.
type Author struct {
	Name string
	// MayWrite means that it has write access to the repository now. An app on GitHub has no role, so it is false.
	MayWrite bool
	// IsSelf means that the token is this account's.
	IsSelf bool
	// IsApp means that it is a program which an owner of the repository has installed, such as GitHub Actions.
	IsApp bool
}

// A Comment is what someone has written on an issue or a request. The forge's own notes are none.
type Comment struct {
	ID     string
	Author Author
	Body   string
}
