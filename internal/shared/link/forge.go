package link

import "github.com/ralph-box/ralph-box/internal/shared/worktree"

// An Origin is what on a forge has asked for some work.
type Origin string

// The origins.
const (
	Ticket   Origin = "ticket"   // an issue that has the run's label
	Review   Origin = "review"   // an unresolved comment on a request
	Check    Origin = "check"    // a request's failed checks
	Conflict Origin = "conflict" // a request's conflict with its base
)

// ForgeWork describes a feature that comes from a forge. Its Description and Details are then other people's text,
// which prompts show only as data.
type ForgeWork struct {
	Origin Origin
	// OwnTests are the test files that the request has added, which a review may have changed freely.
	OwnTests []string
	// Merge is set if the origin is a conflict.
	Merge *Merge
}

// IsFollowUp reports whether the work mends a request that is open already. It is false for nil.
func (w *ForgeWork) IsFollowUp() bool { return w != nil && w.Origin != Ticket }

// A Merge is a merge of a request's base into its branch, which has conflicts.
//
// The work starts from Start, so all that git has merged by itself is there already, and only the resolution is judged.
// Marked and Start never reach the request.
type Merge struct {
	// Request and Base are the two sides, and Fork is the last commit that they share.
	Request, Base, Fork string
	// Marked is the merge as git leaves it, with markers in the files that conflict.
	Marked string
	// Start follows Marked, and has the base's version of those files.
	Start     string
	Conflicts worktree.Conflicts
}
