package event

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Grade says how far tests show that a feature was built.
type Grade string

// The grades.
const (
	Proven   Grade = "proven"   // a test passes with the change, fails without it, and notices when it is broken
	Checked  Grade = "checked"  // the work needed no such test
	Unproven Grade = "unproven" // a person has to look at it
)

// Proof is a feature's grade, and what that rests on.
type Proof struct {
	Grade Grade    `json:"proof,omitempty"`       // absent from the events of a release that gave no grades
	Tests []string `json:"proof_tests,omitempty"` // the first few tests that fail without the change
	// Note says why the work is unproven, or why it needed no proof.
	Note string `json:"proof_note,omitempty"`
}

// Basis returns what the grade rests on: the tests, the note, or both.
func (p Proof) Basis() string {
	if p.Note == "" || len(p.Tests) == 0 {
		return p.Note + text.List(p.Tests)
	}
	return p.Note + "; tests: " + text.List(p.Tests)
}

// Describe returns the grade with its basis, as in "proven by TestSum". It returns "" if there is no grade.
func (p Proof) Describe() string {
	switch {
	case p.Basis() == "":
		return string(p.Grade)
	case p.Grade == Proven && p.Note == "":
		return "proven by " + p.Basis()
	default:
		return string(p.Grade) + ": " + p.Basis()
	}
}

// Grades counts accepted features by their grade.
type Grades struct {
	Proven   int `json:"proven"`
	Checked  int `json:"checked"`
	Unproven int `json:"unproven"`
}

// Add changes the count of a grade by n.
func (g *Grades) Add(grade Grade, n int) {
	switch grade {
	case Proven:
		g.Proven += n
	case Checked:
		g.Checked += n
	case Unproven:
		g.Unproven += n
	}
}

// String lists the counts that are not 0, as in "3 proven, 1 unproven".
func (g Grades) String() string {
	var parts []string
	list := func(n int, grade Grade) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", grade))
		}
	}
	list(g.Proven, Proven)
	list(g.Checked, Checked)
	list(g.Unproven, Unproven)
	return strings.Join(parts, ", ")
}
