package testreport

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A history is the runs in one stream of output. It tells the failures that stand from those that a passing test only
// printed, and from those that passed when they were tried again. In doubt, a failure does not stand.
type history struct {
	line     int // the number of the line that is being read
	outcomes []outcome
}

// A span is where in the output a run lies, by line numbers.
type span struct {
	began       int // 0 if the tool does not mark its start, so that any earlier line may be from its tests
	lastFailure int
	ended       int // 0 for the line at which it is finished
	isCutShort  bool
	unit        string // what it tests, if the tool has a run for each package
}

// An outcome is a run that has finished.
type outcome struct {
	span
	tool   string
	failed bool
	tests  []*entry
}

// place is the line by which runs are put in order.
func (o outcome) place() int {
	if o.failed {
		return cmp.Or(o.lastFailure, o.ended)
	}
	return o.ended
}

func (h *history) add(o outcome) {
	o.ended = cmp.Or(o.ended, h.line)
	if len(h.outcomes) < maxFailures {
		h.outcomes = append(h.outcomes, o)
	}
}

// hasStandingFailure goes back from the last run, since only what comes later can excuse a failure.
func (h *history) hasStandingFailure() bool {
	slices.SortStableFunc(h.outcomes, func(a, b outcome) int { return a.place() - b.place() })
	quotedFrom := math.MaxInt // a later run was under way from this line on
	passedLater := map[testKey]bool{}
	repeated := map[string]bool{} // by tool and unit, the later runs that passed as a whole
	for _, o := range slices.Backward(h.outcomes) {
		passed := testsWith(Passed, o.tests)
		if o.tool == junitTool { // it lists each try of a test
			maps.Copy(passedLater, passed)
		}
		if o.failed && o.place() < quotedFrom && !repeated[o.tool+o.unit] && !o.isMadeGoodBy(passedLater) {
			return true
		}
		maps.Copy(passedLater, passed)
		if o.isCutShort {
			continue
		}
		quotedFrom = min(quotedFrom, o.began)
		if !o.failed && (o.unit != "" || len(o.tests) == 0) {
			repeated[o.tool+o.unit] = true
		}
	}
	return false
}

// isMadeGoodBy reports whether the run names its failures, and each is among the passed tests.
func (o outcome) isMadeGoodBy(passed map[testKey]bool) bool {
	failed := testsWith(Failed, o.tests)
	for key := range failed {
		if !passed[key] {
			return false
		}
	}
	return len(failed) > 0
}

// A testKey identifies a test.
type testKey struct{ file, name string }

func (e *entry) key() testKey { return testKey{e.File, e.Name} }

func testsWith(status Status, tests []*entry) map[testKey]bool {
	keys := map[testKey]bool{}
	for _, e := range tests {
		if e.Status == status {
			keys[e.key()] = true
		}
	}
	return keys
}
