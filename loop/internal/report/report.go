// Package report reads what test runners, linters and compilers print, and
// turns it into counts, failing tests and findings. It only explains: whether
// a gate passed is for its exit status to say.
package report

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/text"
)

// A Status is how a test ended.
type Status int

// The ways in which a test can end. An expected failure counts as skipped.
const (
	Passed Status = iota
	Failed
	Skipped
)

// A Test is one test, or a suite or package that failed as a whole.
type Test struct {
	Name   string
	File   string // empty unless the output tells
	Status Status
	Detail string // a few lines about a failure
}

// A Finding is a complaint about a place in a file.
type Finding struct {
	File          string
	Line          int
	Rule, Message string
}

// A Report is what one command's output says.
type Report struct {
	Tools []string // the formats recognised; none means unknown output

	// The counts are the tools' own where they print any, summed over all
	// that the command ran.
	Passed, Failed, Skipped int

	Tests    []Test   // every test that the output names, in order
	Files    []string // the test files that it shows to have run
	Findings []Finding

	// Partial means that Failures may be incomplete: a bound was hit, or the
	// run was cut short.
	Partial bool
}

// Counted reports whether test counts were recognised.
func (r Report) Counted() bool { return r.Passed+r.Failed+r.Skipped > 0 }

// Summary is one line of counts, or empty if there are none.
func (r Report) Summary() string {
	if !r.Counted() {
		return ""
	}
	return fmt.Sprintf("%d passed", r.Passed)
}

// Failures returns a key for each failure, which is the same in every run.
func (r Report) Failures() []string {
	var keys []string
	for _, t := range r.Tests {
		if t.Status == Failed {
			keys = append(keys, t.Name)
		}
	}
	return keys
}

// Describe lists the first failures in at most budget bytes.
func (r Report) Describe(budget int) string {
	return text.Head(strings.Join(r.Failures(), "\n"), budget)
}
