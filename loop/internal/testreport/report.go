// Package testreport parses what test runners, linters and compilers print into counts, failing tests and findings. A
// report can fail a gate that exits 0, but can never pass one that does not.
//
// Each tool's parser is in a file of its own, named format_<tool>.go. To support a new test runner:
//
//  1. Add format_<tool>.go, with a type that implements the format interface. format_jest.go is a short example.
//  2. List that type in newStream, in formats.go.
//  3. Capture the runner's real output into testdata (see the README there), and add what it must give to the table in
//     fixtures_test.go.
//
// A runner that prints TAP or writes JUnit XML needs no parser of its own.
package testreport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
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
	// Whole marks the failure of a whole file, package or run. No test has noticed anything by it.
	Whole bool
}

// A Finding is a linter's or a compiler's message about a place in a file.
type Finding struct {
	File          string
	Line          int
	Rule, Message string
}

// A Report is what one command's output says.
type Report struct {
	Tools []string // the formats recognised; none means unknown output

	// The counts are the tools' own totals, if they print any, summed over every tool that the command ran.
	Passed, Failed, Skipped int

	Tests    []Test   // every test that the output names, in order
	Files    []string // the test files that it shows to have run
	Findings []Finding

	// Partial means that Failures may be incomplete: a bound was hit, or the
	// run was cut short.
	Partial bool

	// TestsFailed means that the runners should have exited with an error. A failure does not count if a passing test
	// may only have printed it, or if it passed when it was tried again.
	TestsFailed bool
	// HasErrors means the same of a linter or a compiler.
	HasErrors bool

	HasCounts bool // a tool printed totals, which tells a run of no tests from unknown output
}

// Counted reports whether test counts were recognised, even if all are zero.
func (r Report) Counted() bool { return r.HasCounts || r.Passed+r.Failed+r.Skipped > 0 }

// FailureCount returns how many tests failed. No tool counts a suite that fails to load, and plain go test counts
// nothing, so without a count it goes by the failures that are named.
func (r Report) FailureCount() int { return cmp.Or(r.Failed, len(r.failedTests())) }

// WithoutFailedTests returns the report as it is when none of its failed tests counts.
func (r Report) WithoutFailedTests() Report {
	r.Tests = slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return t.Status == Failed })
	r.Failed = 0
	return r
}

// Summary returns one line of counts, or "" if there is nothing to count.
func (r Report) Summary() string {
	var parts []string
	failed := r.FailureCount()
	if failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", failed))
	}
	if r.Passed > 0 || r.Counted() && failed == 0 {
		parts = append(parts, fmt.Sprintf("%d passed", r.Passed))
	}
	if r.Skipped > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped", r.Skipped))
	}
	if len(r.Findings) > 0 {
		parts = append(parts, text.Count(len(r.Findings), "finding"))
	}
	return strings.Join(parts, ", ")
}

var (
	tempPath = lazy.Regexp(`(^|[^\w.])/(?:tmp|var/tmp|(?:private/)?var/folders)/[^\s'"\])]+`)
	address  = lazy.Regexp(`\b0x[0-9a-f]{9,}`)
	position = lazy.Regexp(`(\blines?) \d+(?:-\d+)?|(\.[a-z]+)(?::\d+)+`)
)

// Failures returns a key for each failing test and each finding. A key leaves
// out what differs between runs or moves with an edit, so that two runs can be
// compared. Different failures may share a key.
func (r Report) Failures() []string {
	var keys []string
	for _, t := range r.failedTests() {
		keys = append(keys, stableKey(t.File, t.Name))
	}
	for _, f := range r.Findings {
		keys = append(keys, stableKey(f.File, position.ReplaceAllString(f.messageWithRule(), "$1$2")))
	}
	return keys
}

// stableKey joins a file and a failure's name, and masks temporary paths and memory addresses.
func stableKey(file, name string) string {
	key := tempPath.ReplaceAllString(joinNonEmpty(file, ": ", name), "$1<temp>")
	return address.ReplaceAllString(key, "<address>")
}

func (r Report) failedTests() []Test {
	var tests []Test
	for _, t := range r.Tests {
		if t.Status == Failed {
			tests = append(tests, t)
		}
	}
	return tests
}

func (f Finding) messageWithRule() string {
	if f.Rule == "" {
		return f.Message
	}
	return f.Message + " (" + f.Rule + ")"
}
