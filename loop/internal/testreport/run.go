package testreport

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// loadFailure stands in for the tests of a file that could not be loaded.
const loadFailure = "failed to load"

// counts has a number for each Status.
type counts [Skipped + 1]int

func (c counts) sum() int { return c[Passed] + c[Failed] + c[Skipped] }

// outcomes are the words that tools use in their totals.
var outcomes = map[string]Status{
	"pass": Passed, "passed": Passed, "passing": Passed, "xpassed": Passed, "xpass": Passed, "ok": Passed,
	"fail": Failed, "failed": Failed, "failing": Failed, "error": Failed, "errors": Failed, "cancelled": Failed,
	"skip": Skipped, "skipped": Skipped, "todo": Skipped, "pending": Skipped, "ignored": Skipped,
	"xfailed": Skipped, "xfail": Skipped, "expected": Skipped,
}

func outcome(word string) Status { return outcomes[strings.ToLower(word)] }

var countedWord = lazy.Regexp(`(\d+) ([a-z]+)`)

// tally reads totals such as "2 failed, 3 passed".
func tally(s string) counts {
	var c counts
	for _, m := range countedWord.FindAllStringSubmatch(s, -1) {
		if status, ok := outcomes[m[2]]; ok {
			c[status] += number(m[1])
		}
	}
	return c
}

// An entry is a test whose file and detail may be yet to come.
type entry struct {
	Test
	detail *detail
	depth  int // in TAP, which names a suite after its tests
}

// A run holds the tests of one run of a tool until its end confirms them.
type run struct {
	scope
	tests   []*entry
	seen    counts // whether or not there was room to keep them
	parents int    // that failed only because a test inside them did
	waiting queues // failures that are listed, and will be explained
}

func (r *run) add(file, name string, status Status) *entry {
	r.seen[status]++
	return r.keep(file, name, status)
}

// broken adds a failure that is no test, and so is in no count.
func (r *run) broken(file, name string) *entry { return r.keep(file, name, Failed) }

// keep returns an entry even when there is no room for it, to spare the
// formats a check.
func (r *run) keep(file, name string, status Status) *entry {
	e := &entry{Test: Test{Status: status}}
	held, bound := r.held(status)
	if !r.within(*held, bound) {
		return e
	}
	if status == Failed && *held < maxDetails {
		e.detail = &detail{}
	}
	*held++
	e.File, e.Name = file, r.tidy(name)
	r.tests = append(r.tests, e)
	return e
}

func (r *run) held(status Status) (held *int, bound int) {
	if status == Failed {
		return &r.heldFailures, maxFailures
	}
	return &r.heldTests, maxTests
}

// list adds a test that, if it failed, is explained further down.
func (r *run) list(key, file, name string, status Status) {
	if e := r.add(file, name, status); status == Failed {
		r.waiting.push(key, e)
	}
}

// explain returns the failure listed under key, or else adds it.
func (r *run) explain(key, file, name string) *entry {
	if e := r.waiting.pop(key); e != nil {
		return e
	}
	return r.add(file, name, Failed)
}

// finish ends a run with the tool's totals.
func (r *run) finish(tool string, totals counts) {
	r.counted = true
	r.partial = r.partial || totals[Failed] > r.seen[Failed]+r.parents
	for status, n := range totals {
		r.totals[status] += n
	}
	r.finishUncounted(tool)
}

func (r *run) finishUncounted(tool string) {
	r.recognise(tool)
	r.entries = append(r.entries, r.tests...)
	*r = run{scope: r.scope}
}

// cutShort ends a run that gave no totals.
func (r *run) cutShort(tool string) {
	r.partial = true
	r.finishUncounted(tool)
}

// discard forgets what only looked like a run.
func (r *run) discard() {
	for _, e := range r.tests {
		held, _ := r.held(e.Status)
		*held--
	}
	*r = run{scope: r.scope}
}

// queues finds failures by a key that several may share.
type queues map[string][]*entry

func (q *queues) push(key string, e *entry) {
	if e.Name == "" {
		return // there was no room for it
	}
	if *q == nil {
		*q = queues{}
	}
	key = strings.Clone(key[:min(len(key), maxName)])
	(*q)[key] = append((*q)[key], e)
}

func (q *queues) pop(key string) *entry {
	key = key[:min(len(key), maxName)]
	entries := (*q)[key]
	if len(entries) == 0 {
		return nil
	}
	(*q)[strings.Clone(key)] = entries[1:]
	return entries[0]
}
