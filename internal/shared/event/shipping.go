package event

import "github.com/ralph-box/ralph-box/internal/shared/plan"

// CommitFinished says what `ralph-box commit` has committed.
type CommitFinished struct {
	Commit  string   `json:"commit,omitempty"` // absent if there was nothing to commit
	Branch  string   `json:"branch,omitempty"`
	Subject string   `json:"subject,omitempty"`
	Files   []string `json:"files"`
}

// LintFixed says what `ralph-box lint-fix` has changed, and what is still wrong.
type LintFixed struct {
	Staged    []string `json:"staged"`
	Unstaged  []string `json:"unstaged"`  // fixed, but not staged: partly staged before, or filtered
	Remaining []string `json:"remaining"` // the gates that fail
}

// BranchPushed says that a remote has a branch's commit.
type BranchPushed struct {
	Remote string `json:"remote"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// RequestFinished says where a branch's pull request is.
type RequestFinished struct {
	URL     string `json:"url,omitempty"` // absent if the branch has no commit that the base lacks
	Number  int    `json:"number,omitempty"`
	Branch  string `json:"branch"`
	Base    string `json:"base"`
	Created bool   `json:"created"`
	Draft   bool   `json:"draft"`
	Issue   int    `json:"issue,omitempty"` // the ticket that it closes
}

// CommentPosted says what ralph-box has written on an issue or a request.
type CommentPosted struct {
	Issue   int            `json:"issue,omitempty"`
	Request int            `json:"request,omitempty"`
	URL     string         `json:"url"` // of the issue or the request
	Outcome CommentOutcome `json:"outcome"`
	Text    string         `json:"text"`
}

// A CommentOutcome is what a comment says of the work that it answers.
type CommentOutcome string

// The outcomes. All but CommentNoted count as a try.
const (
	CommentDone   CommentOutcome = "done"   // a commit is pushed
	CommentFailed CommentOutcome = "failed" // the next run tries again
	CommentWaits  CommentOutcome = "waits"  // a person has to answer or take over
	CommentNoted  CommentOutcome = "noted"  // no agent has worked
)

// WatchWaiting says that a run with --watch has nothing to do for now.
type WatchWaiting struct {
	Interval Seconds `json:"interval_seconds"`
	plan.Counts
}

func (CommitFinished) Type() string  { return "commit.finished" }
func (BranchPushed) Type() string    { return "branch.pushed" }
func (LintFixed) Type() string       { return "lint.fixed" }
func (RequestFinished) Type() string { return "request.finished" }
func (CommentPosted) Type() string   { return "comment.posted" }
func (WatchWaiting) Type() string    { return "watch.waiting" }
