package plan

import "encoding/json"

// A Feature is one unit of work.
type Feature struct {
	Position    int      `json:"position"`          // in the file, from 1
	ID          string   `json:"id"`                // the position, unless the file gives one
	Unnamed     bool     `json:"unnamed,omitempty"` // it does not
	Type        string   `json:"type"`
	Category    string   `json:"category,omitempty"`
	Description string   `json:"description"`       // one line
	Details     string   `json:"details,omitempty"` // the longer text, where there is one
	Steps       []string `json:"steps,omitempty"`
	Criteria    []string `json:"criteria,omitempty"`
	TestFiles   []string `json:"test_files,omitempty"`
	DependsOn   []string `json:"depends_on,omitempty"`
	Issue       string   `json:"issue,omitempty"` // in a tracker, as the file gives it

	ManualChecks []string `json:"manual_checks,omitempty"` // those of Criteria that a person is to make
	// Checks is a JSON list of the criteria that are more than words. Package criterion reads it.
	Checks json.RawMessage `json:"checks,omitempty"`
	// AllowChanges are the paths of gate definitions and tests that it may weaken.
	AllowChanges []string `json:"allow_changes,omitempty"`
	// NoRegressionTest lets a bug be fixed without a test that proves it.
	NoRegressionTest bool `json:"no_regression_test,omitempty"`

	Priority        string `json:"priority,omitempty"`
	Done            bool   `json:"passes"`
	Skipped         bool   `json:"skipped,omitempty"` // given up, and so never built
	IterationsTaken int    `json:"iterations_taken"`
	BlockedReason   string `json:"blocked_reason,omitempty"`
}

// Repair is the work of making failed gates pass.
func Repair() Feature {
	return Feature{ID: "repair", Type: "bug", Description: "Make the failing gates pass"}
}

// InPlan is false for work that ralph-box itself asks for, such as a repair.
func (f Feature) InPlan() bool { return f.Position > 0 }

// NeedsTests reports whether the feature changes what the product does.
func (f Feature) NeedsTests() bool {
	return f.InPlan() && f.Type != "refactor" && f.Type != "test" && f.Type != "spike"
}

// NeedsProof reports whether a test must fail without the feature's work.
func (f Feature) NeedsProof() bool { return f.InPlan() && f.Type == "bug" && !f.NoRegressionTest }

// IsOpen reports whether the feature is still to be built, blocked or not.
func (f Feature) IsOpen() bool { return !f.Done && !f.Skipped }

// Blocked reports whether the feature waits for a person.
func (f Feature) Blocked() bool { return f.IsOpen() && f.BlockedReason != "" }

// Key tells features apart across edits and runs. Ids alone repeat, and
// positions shift.
func (f Feature) Key() string { return f.ID + "\n" + f.Description }
