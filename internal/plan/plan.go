// Package plan reads a plan, picks the next feature, and edits single fields
// so that every other byte of the file stays as the user wrote it.
package plan

import (
	"math"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/text"
)

// A Feature is one unit of work.
type Feature struct {
	Position    int      `json:"position"`          // in the file, from 1
	ID          string   `json:"id"`                // the position, unless the file gives one
	Unnamed     bool     `json:"unnamed,omitempty"` // it does not
	Type        string   `json:"type"`
	Category    string   `json:"category,omitempty"`
	Description string   `json:"description"`
	Steps       []string `json:"steps,omitempty"`
	Criteria    []string `json:"criteria,omitempty"`
	TestFiles   []string `json:"test_files,omitempty"`
	DependsOn   []string `json:"depends_on,omitempty"`

	ManualChecks []string `json:"manual_checks,omitempty"` // those of Criteria that a person is to make
	// AllowChanges are the paths of gate definitions and tests that it may weaken.
	AllowChanges []string `json:"allow_changes,omitempty"`
	// NoRegressionTest lets a bug be fixed without a test that proves it.
	NoRegressionTest bool `json:"no_regression_test,omitempty"`

	Priority        string `json:"priority,omitempty"`
	Done            bool   `json:"passes"`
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

// Blocked reports whether the feature waits for a person.
func (f Feature) Blocked() bool { return !f.Done && f.BlockedReason != "" }

// Key tells features apart across edits and runs. Ids alone repeat, and
// positions shift.
func (f Feature) Key() string { return f.ID + "\n" + f.Description }

var priorityWords = map[string]float64{"critical": 1, "high": 2, "medium": 3, "low": 4}

// rank orders priorities, lowest first. It is infinite where there is none.
func (f Feature) rank() float64 {
	if rank, ok := priorityWords[f.Priority]; ok {
		return rank
	}
	if rank, err := strconv.ParseFloat(strings.TrimPrefix(f.Priority, "p"), 64); err == nil && !math.IsNaN(rank) {
		return rank
	}
	return math.Inf(1)
}

// A Plan is a parsed plan file. It never changes: edits return a new one.
type Plan struct {
	Features []Feature

	source   string
	encoding text.Encoding
	spans    []span // where each feature lies in source
}

type span struct{ start, end int }

// Bytes returns the file's content.
func (p *Plan) Bytes() []byte { return p.encoding.Encode(p.source) }

// Counts is the state of a plan in numbers.
type Counts struct {
	Total   int `json:"total"`
	Done    int `json:"done"`
	Blocked int `json:"blocked"`
}

// Remaining is the number of features that are neither done nor blocked.
func (c Counts) Remaining() int { return c.Total - c.Done - c.Blocked }

// Counts counts the features.
func (p *Plan) Counts() Counts {
	counts := Counts{Total: len(p.Features)}
	for _, f := range p.Features {
		switch {
		case f.Done:
			counts.Done++
		case f.Blocked():
			counts.Blocked++
		}
	}
	return counts
}

// Next returns the open, unblocked feature whose dependencies are done, by
// priority and then by file order.
func (p *Plan) Next() (Feature, bool) {
	open := p.openIDs()
	var next Feature
	found := false
candidates:
	for _, f := range p.Features {
		if f.Done || f.Blocked() {
			continue
		}
		for _, id := range f.DependsOn {
			if open[id] {
				continue candidates
			}
		}
		if !found || f.rank() < next.rank() {
			next, found = f, true
		}
	}
	return next, found
}

// openIDs maps every id to whether a feature that bears it is still open.
func (p *Plan) openIDs() map[string]bool {
	open := make(map[string]bool, len(p.Features))
	for _, f := range p.Features {
		open[f.ID] = open[f.ID] || !f.Done
	}
	return open
}

// Find returns today's version of a feature from an earlier read, wherever an
// edit has moved it. A reworded feature is still found if its id is its own.
func (p *Plan) Find(earlier Feature) (Feature, bool) {
	if i := earlier.Position - 1; i >= 0 && i < len(p.Features) && p.Features[i].Key() == earlier.Key() {
		return p.Features[i], true
	}
	var sameID []Feature
	for _, f := range p.Features {
		if f.Description == earlier.Description && (earlier.Unnamed || f.ID == earlier.ID) {
			return f, true
		}
		if f.ID == earlier.ID {
			sameID = append(sameID, f)
		}
	}
	if len(sameID) == 1 && !earlier.Unnamed {
		return sameID[0], true
	}
	return Feature{}, false
}
