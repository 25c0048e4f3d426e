package testreport

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// loadFailure is the name of the failure that is reported for a test file that could not be loaded.
const loadFailure = "failed to load"

// counts has a number for each Status.
type counts [Skipped + 1]int

func (c counts) sum() int { return c[Passed] + c[Failed] + c[Skipped] }

// statusByWord has the words with which tools say how a test ended. A test that is expected to fail checks
// nothing, even if it happens to pass.
var statusByWord = map[string]Status{
	"pass": Passed, "passed": Passed, "passing": Passed, "ok": Passed,
	"fail": Failed, "failed": Failed, "failing": Failed, "error": Failed, "errors": Failed, "cancelled": Failed,
	"unexpected": Failed,
	"skip":       Skipped, "skipped": Skipped, "todo": Skipped, "pending": Skipped, "ignored": Skipped,
	"xfailed": Skipped, "xfail": Skipped, "xpassed": Skipped, "xpass": Skipped,
	"expected": Skipped, "known": Skipped,
}

func statusOf(word string) Status { return statusByWord[strings.ToLower(word)] }

var countedWord = lazy.Regexp(`(\d+) ([a-z]+)`)

// parseTotals reads totals such as "2 failed, 3 passed".
func parseTotals(s string) counts {
	var c counts
	for _, m := range countedWord.FindAllStringSubmatch(s, -1) {
		if status, ok := statusByWord[m[2]]; ok {
			c[status] += parseCount(m[1])
		}
	}
	return c
}

// An entry is a test that is still being parsed: its file and its detail may come in later lines.
type entry struct {
	Test
	detail *detail
	depth  int // how deeply it is nested; only for TAP, which names a suite after its tests
	// mayBeIgnored marks a failure that a project may have told its runner to let pass.
	mayBeIgnored bool
}

// A run collects the tests of one run of a tool. They reach the results only when the run is finished, because until
// then the lines may only look like that tool's.
type run struct {
	scope
	tests        []*entry
	seen         counts       // the tests that were added, whether or not there was room to keep them
	failedSuites int          // the suites that failed only because a test inside them did
	unexplained  failureIndex // the failures that were listed, and whose detail comes later
	span
}

// begin notes that the current line is the first of a run.
func (r *run) begin() { r.began = r.history.line }

// add counts a test and returns its entry.
func (r *run) add(file, name string, status Status) *entry {
	r.seen[status]++
	return r.keep(file, name, status)
}

// addUncountedFailure adds a failure that is not a test, such as a file that did not load.
func (r *run) addUncountedFailure(file, name string) *entry {
	e := r.keep(file, name, Failed)
	e.Whole = true
	return e
}

// keep stores a test if there is room. If there is not, it still returns an entry, with no name, so that the formats
// need not check.
func (r *run) keep(file, name string, status Status) *entry {
	e := &entry{Test: Test{Status: status}}
	if status == Failed {
		r.lastFailure = r.history.line
	}
	held, bound := r.held(status)
	if !r.hasRoom(*held, bound) {
		return e
	}
	if status == Failed && *held < maxDetails {
		e.detail = &detail{}
	}
	*held++
	e.File = file
	e.Name = r.clean(name)
	r.tests = append(r.tests, e)
	return e
}

// held returns the counter of kept tests that a test with this status adds to, and the counter's bound.
func (r *run) held(status Status) (held *int, bound int) {
	if status == Failed {
		return &r.heldFailures, maxFailures
	}
	return &r.heldTests, maxTests
}

// addListed adds a test from a list of results. If it failed, findOrAddFailure finds it by key when its detail comes.
func (r *run) addListed(key, file, name string, status Status) {
	e := r.add(file, name, status)
	if status == Failed {
		r.unexplained.push(key, e)
	}
}

// findOrAddFailure returns the failure listed under key, or else adds it.
func (r *run) findOrAddFailure(key, file, name string) *entry {
	if e := r.unexplained.pop(key); e != nil {
		return e
	}
	return r.add(file, name, Failed)
}

// finish ends a run with the tool's totals.
func (r *run) finish(tool string, totals counts) {
	r.counted = true
	r.partial = r.partial || totals[Failed] > r.seen[Failed]+r.failedSuites
	for status, n := range totals {
		r.totals[status] += n
	}
	isWholeFailure := func(e *entry) bool { return e.Whole && !e.mayBeIgnored }
	r.store(tool, totals[Failed] > 0 || slices.ContainsFunc(r.tests, isWholeFailure))
}

// finishUncounted ends a run of a tool that prints no totals.
func (r *run) finishUncounted(tool string) {
	r.store(tool, len(testsWith(Failed, r.tests)) > 0)
}

func (r *run) store(tool string, failed bool) {
	r.history.add(outcome{span: r.span, tool: tool, failed: failed, tests: r.tests})
	r.addTool(tool)
	r.entries = append(r.entries, r.tests...)
	*r = run{scope: r.scope}
}

// finishPartial ends a run that stopped before its totals.
func (r *run) finishPartial(tool string) {
	r.partial = true
	r.isCutShort = true
	r.finishUncounted(tool)
}

// dropBeyond forgets the first tests of a status if there are more than the totals say. Those lines came before the
// run, and only looked like its tests.
func (r *run) dropBeyond(totals counts, status Status) {
	extra := r.seen[status] - totals[status]
	r.tests = slices.DeleteFunc(r.tests, func(e *entry) bool {
		if e.Status != status {
			return false
		}
		extra--
		return extra >= 0
	})
}

// discard forgets what only looked like a run.
func (r *run) discard() {
	for _, e := range r.tests {
		held, _ := r.held(e.Status)
		*held--
	}
	*r = run{scope: r.scope}
}

// A failureIndex finds failures by a key. Those that share a key come out in the order in which they went in.
type failureIndex map[string][]*entry

func (q *failureIndex) push(key string, e *entry) {
	if e.Name == "" {
		return // there was no room for it
	}
	if *q == nil {
		*q = failureIndex{}
	}
	key = strings.Clone(key[:min(len(key), maxName)])
	(*q)[key] = append((*q)[key], e)
}

func (q *failureIndex) pop(key string) *entry {
	key = key[:min(len(key), maxName)]
	entries := (*q)[key]
	if len(entries) == 0 {
		return nil
	}
	(*q)[strings.Clone(key)] = entries[1:]
	return entries[0]
}
