// Package suite holds what the verdict knows of a project's tests: how each ended in a run, from the runner's own
// report, and roughly where its text is. It runs nothing, and has no parser for any language.
package suite

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/testreport"
)

// A Test is a test as a runner names it.
type Test struct {
	Name   string
	File   string // relative to the project; empty unless the runner tells
	Detail string // a few lines about its failure
}

func (t Test) String() string {
	if t.File == "" || t.File == t.Name {
		return t.Name
	}
	return t.Name + " (" + t.File + ")"
}

var (
	goName     = lazy.Regexp(`^[^\s:\[]*?\.((?:Test|Example|Fuzz)[^\s./]*)(?:/(\S*))?$`)
	methodName = lazy.Regexp(`^(?:\w+(?:::|\.))*(\w+)(?:\[(.*)\])?$`)
)

// Title returns the name that the test has in its source, without its suites and its row.
func (t Test) Title() string {
	title, _ := t.titleAndRow()
	return title
}

// Row returns which case of a table the test is, or "".
func (t Test) Row() string {
	_, row := t.titleAndRow()
	return row
}

func (t Test) titleAndRow() (title, row string) {
	if t.Name == t.File {
		return t.Name, ""
	}
	for _, pattern := range []lazy.Pattern{goName, methodName} {
		if match := pattern.FindStringSubmatch(t.Name); match != nil {
			return match[1], match[2]
		}
	}
	if i := strings.LastIndex(t.Name, " > "); i >= 0 {
		return t.Name[i+len(" > "):], ""
	}
	return t.Name, ""
}

const buildErrorName = `(Name|UnboundLocal|Import|ModuleNotFound|Reference|Syntax|Indentation)Error`

var (
	// buildError matches how interpreters say what a compiler would have said before any test ran. It does not match
	// a test that only speaks of such an error, as one that expects it does.
	buildError = lazy.Regexp(`\b` + buildErrorName + `(: | \[)|(name: '|:\d+: )` + buildErrorName + `|` +
		`(?im:(^|\d: |error: +)syntax error)`)
	// missingMember matches how they say that a function is not there.
	missingMember = lazy.Regexp(`(module|type object) '[^']+' has no attribute|is not a (function|constructor)`)
)

// DidNotBuild reports whether a test has failed on code that no compiler would have accepted.
func (t Test) DidNotBuild() bool { return buildError.MatchString(t.Detail) }

// LacksCode reports whether a test has failed for want of what it calls, which says nothing of what it asserts.
func (t Test) LacksCode() bool { return t.DidNotBuild() || missingMember.MatchString(t.Detail) }

// Tests are several tests, of which some may share a name.
type Tests []Test

// Has reports whether one of the tests is t. Files are compared only if the runner has named both.
func (all Tests) Has(t Test) bool { return all.Find(t) != nil }

// Find returns the test that is t, or nil.
func (all Tests) Find(t Test) *Test {
	for i, other := range all {
		if other.Name == t.Name && (other.File == t.File || other.File == "" || t.File == "") {
			return &all[i]
		}
	}
	return nil
}

// Filter returns the tests for which keep is true.
func (all Tests) Filter(keep func(Test) bool) Tests {
	return slices.DeleteFunc(slices.Clone(all), func(t Test) bool { return !keep(t) })
}

// Names describes each test for a person.
func (all Tests) Names() []string {
	var names []string
	for _, t := range all {
		names = append(names, t.String())
	}
	return names
}

// Differences returns the tests that only a has and those that only b has. One test of a cancels one of b that has
// the same key. The keys are tried in order.
func Differences(a, b Tests, keys ...func(Test) string) (onlyA, onlyB Tests) {
	for _, key := range keys {
		a, b = a.without(b, key), b.without(a, key)
	}
	return a, b
}

func (all Tests) without(others Tests, key func(Test) string) Tests {
	unused := map[string]int{}
	for _, t := range others {
		unused[key(t)]++
	}
	return all.Filter(func(t Test) bool {
		unused[key(t)]--
		return unused[key(t)] < 0
	})
}

// These are keys for Differences, from the strictest to the loosest.
var (
	ByID    = Test.String
	ByName  = func(t Test) string { return t.Name }
	ByTitle = func(t Test) string { return t.Title() + "\n" + t.Row() }
)

// A Run is how the test gates ended on one state of the files.
type Run struct {
	Passed, Failed, Skipped Tests // those that the runners name

	Count   int  // how many tests passed
	Counted bool // a runner has printed totals

	FailedGates []string
	// Incomplete means that some tests did not get to run, as when a file does not load or build.
	Incomplete bool
	TimedOut   bool
	// Output is the start and the end of what the failed gates printed.
	Output string
}

// RunOf reads the results of test gates.
func RunOf(results []gaterun.Result) Run {
	var run Run
	for _, r := range results {
		run.Count += r.Report.Passed
		run.Counted = run.Counted || r.Report.Counted()
		if !r.Passed {
			run.FailedGates = append(run.FailedGates, r.Gate)
			run.Output += r.Excerpt
			run.TimedOut = run.TimedOut || r.Fault == gaterun.TimedOut
			didNotBuild := len(r.Report.Findings) > 0 && r.Report.Failed == 0
			run.Incomplete = run.Incomplete || didNotBuild || r.Report.Partial || r.Fault != gaterun.NoFault
		}
		for _, reported := range r.Report.Tests {
			run.add(reported, r.Def.Dir)
		}
	}
	return run
}

func (r *Run) add(reported testreport.Test, dir string) {
	t := Test{Name: reported.Name, Detail: reported.Detail}
	if reported.File != "" {
		t.File = path.Join(dir, reported.File)
	}
	switch {
	case reported.Whole:
		r.Incomplete = true
	case reported.Status == testreport.Passed:
		r.Passed = append(r.Passed, t)
	case reported.Status == testreport.Failed:
		r.Failed = append(r.Failed, t)
	default:
		r.Skipped = append(r.Skipped, t)
	}
}

// NamesTests reports whether the runners have named the tests that passed, and not only counted them.
func (r Run) NamesTests() bool { return len(r.Passed) > 0 && 2*len(r.Passed) > r.Count }

// Fails reports whether a gate has failed.
func (r Run) Fails() bool { return len(r.FailedGates) > 0 }

// FailsUnexplained reports whether a gate has failed as a plain script does, with no report of its tests.
func (r Run) FailsUnexplained() bool {
	return r.Fails() && len(r.Failed) == 0 && !r.Incomplete && !r.Counted
}

// FailsBeforeTests reports whether a gate has failed, and no named test has run.
func (r Run) FailsBeforeTests() bool { return r.Fails() && len(r.Passed)+len(r.Failed) == 0 }

// AsTest returns a run that fails unexplained as one failed test.
func (r Run) AsTest() Test { return Test{Detail: r.Output} }

// Ran reports whether a test has passed or failed.
func (r Run) Ran(t Test) bool { return r.Passed.Has(t) || r.Failed.Has(t) }
