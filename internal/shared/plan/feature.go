package plan

import (
	"encoding/json"
	"strings"
)

// A Feature is one unit of work.
type Feature struct {
	Position    int      `json:"position"`          // in the file, from 1
	ID          string   `json:"id"`                // the position, unless the file gives one
	Unnamed     bool     `json:"unnamed,omitempty"` // the file gives no id
	Type        string   `json:"type"`
	Untyped     bool     `json:"untyped,omitempty"` // neither a field nor the title gives a type, so Type is "feature"
	Category    string   `json:"category,omitempty"`
	Description string   `json:"description"`       // one line
	Details     string   `json:"details,omitempty"` // the longer text, where there is one
	Steps       []string `json:"steps,omitempty"`
	Criteria    []string `json:"criteria,omitempty"`
	TestFiles   []string `json:"test_files,omitempty"`
	DependsOn   []string `json:"depends_on,omitempty"`
	Issue       string   `json:"issue,omitempty"` // its issue in a tracker, as the file gives it
	Model       string   `json:"model,omitempty"` // with which it is to be built, in place of the run's

	ManualChecks []string `json:"manual_checks,omitempty"` // those of Criteria that a person must check
	// Checks is a JSON list of the criteria that are structured checks and not prose. The verifier runs them.
	Checks json.RawMessage `json:"checks,omitempty"`
	// AllowChanges are the paths of gate definitions and tests that it may weaken.
	AllowChanges []string `json:"allow_changes,omitempty"`
	// NoRegressionTest lets it be accepted without a test that proves it.
	NoRegressionTest bool `json:"no_regression_test,omitempty"`

	// Phase, unless it is 0, makes it wait for the features of every lower phase.
	Phase int `json:"phase,omitempty"`
	// Alone means that no other feature is built at the same time.
	Alone bool `json:"alone,omitempty"`

	Priority        string `json:"priority,omitempty"`
	Done            bool   `json:"passes"`
	Skipped         bool   `json:"skipped,omitempty"` // given up, and so never built
	IterationsTaken int    `json:"iterations_taken"`
	BlockedReason   string `json:"blocked_reason,omitempty"`
}

// RepairFeature returns the feature whose work is to make failing gates pass. It is in no plan.
func RepairFeature() Feature {
	return Feature{ID: "repair", Type: "bug", Description: "Make the failing gates pass"}
}

// InPlan reports whether the feature comes from the plan, and not from ralph-box itself as a repair does.
func (f Feature) InPlan() bool { return f.Position > 0 }

// NeedsTests reports whether the feature must come with tests, because it changes what the product does.
func (f Feature) NeedsTests() bool {
	return f.InPlan() && (f.StandardType() == "feature" || f.StandardType() == "bug")
}

// NeedsProof reports whether a test must fail without the feature's work, if that changes source.
func (f Feature) NeedsProof() bool { return f.NeedsTests() && !f.NoRegressionTest }

// IsOpen reports whether the feature is still to be built, blocked or not.
func (f Feature) IsOpen() bool { return !f.Done && !f.Skipped }

// Blocked reports whether the feature waits for a person.
func (f Feature) Blocked() bool { return f.IsOpen() && f.BlockedReason != "" }

// Key identifies a feature across edits and runs. The id alone would not, since ids may repeat, and neither would the
// position.
func (f Feature) Key() string { return f.ID + "\n" + f.Description }

// isAlsoCalled reports whether a name is the feature's id in another case, or the number in a description such as "1.2
// add the table". That number is no id, since "1.5 times faster" has none, and a feature's history is kept under its
// whole description.
func (f Feature) isAlsoCalled(name string) bool {
	startsWithIt := strings.Contains(name, ".") && strings.HasPrefix(f.Description, name+" ")
	return strings.EqualFold(f.ID, name) || f.Unnamed && startsWithIt
}

// IsOptional reports whether the feature comes after all that are required.
func (f Feature) IsOptional() bool { return rank(f.Priority) == optionalRank }

// IsVersionOf reports whether f is an earlier feature, perhaps moved or reworded since.
func (f Feature) IsVersionOf(earlier Feature) bool {
	if earlier.Unnamed {
		return f.Description == earlier.Description
	}
	return f.ID == earlier.ID && isRewording(earlier.Description, f.Description)
}
