package forge

import "context"

// Reviews are what people and CI say of a repository's requests. Nothing here can merge or approve one.
type Reviews interface {
	// Discussion returns all that people have written on a request.
	Discussion(ctx context.Context, request Request) (Discussion, error)
	// Reply posts a comment in a thread. If the forge has no replies to such a thread, it goes on the request.
	Reply(ctx context.Context, request Request, thread Thread, body string) error
	// CommentOnRequest posts a comment that needs no resolving.
	CommentOnRequest(ctx context.Context, request Request, body string) error
	// RequestChecks returns the checks of a request's Tip.
	RequestChecks(ctx context.Context, request Request) ([]Check, error)
	// BranchChecks returns the checks of a commit that is the tip of a branch.
	BranchChecks(ctx context.Context, branch, commit string) ([]Check, error)
	// Log returns the end of what a failed check has printed, or else what the forge says of it.
	Log(ctx context.Context, check Check) (string, error)
}

// A Discussion is all that people have written on a request.
type Discussion struct {
	Threads []Thread
	// Comments are those in no thread, without the texts of approvals.
	Comments []Comment
}

// A Thread is a review comment with its replies. On GitHub, the texts of the reviews in which one person has requested
// changes are a thread too, which that person's approval or a dismissal resolves.
type Thread struct {
	ID         string
	IsResolved bool
	// Path and Line are what the thread is about. Either may be the zero value.
	Path string
	Line int
	// Comments are the oldest first.
	Comments []Comment

	firstComment int64 // on GitHub, the review comment that takes the replies; 0 if there is none
}

// A Check is the latest result of one job of CI on a commit.
type Check struct {
	// Name is the same for this job on any commit.
	Name  string
	URL   string
	State CheckState

	job     int64  // the job that has its log; 0 if the forge keeps none
	summary string // what the forge says of it
}

// A CheckState is how a check stands.
type CheckState uint8

const (
	// Pending is for a check that has not ended.
	Pending CheckState = iota
	// Passed is also for a check that holds nothing up: one that was skipped or cancelled, or that may fail.
	Passed
	// Failed is also for a check that has timed out.
	Failed
)
