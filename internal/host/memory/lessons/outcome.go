package lessons

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Subject is the subject of the commit that updates the lessons. A later study leaves out commits that have it.
const Subject = "docs: Update the project-learned patterns"

// An Outcome is what `ralph-box learn` reports.
type Outcome struct {
	File      string `json:"file"`
	Commits   int    `json:"commits"`   // how many were studied
	Rollbacks int    `json:"rollbacks"` // how many were studied
	Verdict
	Changed bool   `json:"changed"` // The file has changed, or would have without --dry-run.
	Branch  string `json:"branch,omitempty"`
	Commit  string `json:"commit,omitempty"`
}

func (o Outcome) sources() string {
	return text.Count(o.Commits, "commit") + " and " + text.Count(o.Rollbacks, "rollback")
}

// Message returns the commit message. It has none of the agent's words, which could close an issue or mention a
// person.
func (o Outcome) Message() string {
	return fmt.Sprintf("%s\n\nAn agent drew these from %s, for ralph-box learn.\n"+
		"Later agents will follow them, so check each against the commits that it names.\n", Subject, o.sources())
}

// String returns the report for a person.
func (o Outcome) String() string {
	report := lines(o.Lessons)
	for _, d := range o.Dropped {
		report = append(report, fmt.Sprintf("Dropped: %s (%s)", d.Text, d.Why))
	}
	switch {
	case !o.Changed:
		report = append(report, fmt.Sprintf("Nothing new to learn from %s, so there is no branch.", o.sources()))
	case o.Branch == "":
		report = append(report, fmt.Sprintf("Without --dry-run, these would go into %s on a new branch.", o.File))
	default:
		const review = "%s has %s on the branch %s. Review it: git show %[3]s"
		report = append(report, fmt.Sprintf(review, o.File, text.Count(len(o.Lessons), "lesson"), o.Branch))
	}
	return text.Clean(strings.Join(report, "\n")) + "\n"
}
