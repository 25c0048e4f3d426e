package event

import "slices"

// BranchSetBack says that the run's latest commits were taken off its branch, because they fail in a clean box.
type BranchSetBack struct {
	Branch  string          `json:"branch"`
	From    string          `json:"from"`
	To      string          `json:"to"`      // the last commit that passes there
	Cause   string          `json:"cause"`   // why the commit after that one fails
	Commits []SetBackCommit `json:"commits"` // the oldest first
	// PlanFiles are the plan and the progress file, if those commits have them.
	PlanFiles []string `json:"plan_files,omitempty"`
}

// A SetBackCommit is a commit that was accepted, and is now only under refs/ralph/.
type SetBackCommit struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Feature string `json:"feature"`
	Ref     string `json:"ref"`
}

// Has reports whether a commit is among those that were taken off.
func (b BranchSetBack) Has(commit string) bool {
	return slices.ContainsFunc(b.Commits, func(c SetBackCommit) bool { return c.Commit == commit })
}

func (BranchSetBack) Type() string { return "branch.set_back" }
