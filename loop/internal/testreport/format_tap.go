package testreport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	tapPlan      = lazy.Regexp(`^1\.\.(\d+)(?: +#.*)?$`)
	tapDirective = lazy.Regexp(`(?i)(?:^| )# *(?:(skip|todo|expected failure)\w*\b|time=|timeout after)`)
	batsDuration = lazy.Regexp(` in \d+ms$`)
	batsPlace    = lazy.Regexp(`in test file (.+), line \d+\)$`)
	tapUnescape  = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

// tap parses the Test Anything Protocol, as Bats, node:test and others print it.
type tap struct {
	run
	versioned bool // there was a line "TAP version"
	planned   bool // there was a plan, such as 1..3
	complete  bool // the plan came after the results, or has been met
	plan      int  // the number of top-level results that the plan promises
	results   int  // the number of top-level results so far
	depth     int  // of the latest result
	failed    failedBelow

	current    *entry // the failure that is being printed
	yamlIndent int    // of the open YAML block; 0 if there is none
	comments   recentLines

	isNode  bool   // the output is node:test's, which ends with totals in comments
	printed counts // those totals
}

func (t *tap) started() bool { return t.versioned || t.planned || t.results+len(t.tests) > 0 }

func (t *tap) read(line string) bool {
	indent, body := splitIndent(line)
	if t.yamlIndent > 0 && (body == "" || indent >= t.yamlIndent) {
		t.readYAML(indent, body, line)
		return true
	}
	t.yamlIndent = 0
	if strings.HasPrefix(line, "TAP version 1") {
		t.end()
		t.versioned = true
		t.begin()
		return true
	}
	if m := matchIf(tapPlan, body, strings.HasPrefix(body, "1..")); m != nil {
		if indent == 0 {
			t.setPlan(parseCount(m[1]))
		}
		t.current = nil
		return t.started()
	}
	if hasAnyPrefix(body, "ok", "not ok") && t.readResult(indent, body) {
		return true
	}

	switch {
	case !t.started():
		return false
	case strings.HasPrefix(body, "Bail out!"):
		t.addUncountedFailure("", "bailed out").detail.add(body)
		t.partial = true
		t.versioned = true // so that end keeps the run, however short
		t.end()
	case body == "---" && indent > 0:
		t.yamlIndent = indent
	case strings.HasPrefix(body, "#"):
		t.readComment(strings.TrimPrefix(body[1:], " "))
	case indent > 0 && t.current != nil:
		t.current.detail.add(line)
	default:
		if line != "" {
			t.current = nil
		}
		return false
	}
	return true
}

func (t *tap) setPlan(n int) {
	// A single result before a plan for several was not TAP.
	afterStrayResult := !t.versioned && t.results == 1 && n > 1
	if t.planned || afterStrayResult {
		t.end()
	}
	if !t.started() {
		t.begin()
	}
	t.planned = true
	t.plan = n
	t.complete = t.results > 0 || n == 0
}

func (t *tap) readResult(indent int, body string) bool {
	rest, failed := strings.CutPrefix(body, "not ")
	word, rest, _ := strings.Cut(rest, " ")
	ordinal, title, _ := strings.Cut(rest, " ")
	if word != "ok" || indent%4 != 0 || indent > 4*maxDepth {
		return false
	}
	// So that ordinary text is not taken for TAP, a run must start at 1, and a result needs a number unless there is
	// a plan.
	if parseCount(ordinal) == 0 {
		title = rest
		if !t.planned || t.complete || strings.HasPrefix(rest, " \t") {
			return false
		}
	} else if ordinal != "1" && !t.started() {
		return false
	}
	if t.complete && ordinal == "1" {
		t.end()
	}

	status := Passed
	if failed {
		status = Failed
	}
	if strings.Contains(title, "#") {
		if m := tapDirective.FindStringSubmatchIndex(title); m != nil {
			title = title[:m[0]]
			if m[2] >= 0 { // skip or todo
				status = Skipped
			}
		}
	}
	if m := matchIf(batsDuration, title, !t.versioned && strings.HasSuffix(title, "ms")); m != nil {
		title = strings.TrimSuffix(title, m[0])
	}
	title = avaTitle(tapUnescape.Replace(strings.TrimPrefix(title, "- ")))
	t.addResult(indent/4, cmp.Or(title, "unnamed test"), status)
	t.ended = t.history.line
	return true
}

func (t *tap) addResult(depth int, name string, status Status) {
	isSuite := t.depth > depth
	t.depth = depth
	t.current = nil
	if depth == 0 {
		t.results++
		t.complete = t.complete || t.planned && t.results >= t.plan
	}
	// A suite's result comes after its tests, so they get its name only now.
	for _, e := range slices.Backward(t.tests) {
		if e.depth <= depth {
			break
		}
		e.depth = depth
		e.Name = t.clean(name + " > " + e.Name)
	}
	failedInside := t.failed.record(depth, status)
	switch {
	case failedInside:
		t.failedSuites++
	case status == Failed:
		t.current = t.addNodeFailure(name, depth, &t.comments)
		t.current.depth = depth
	case !isSuite && (!t.versioned || !isNodeFile(name, depth)):
		t.add("", name, status).depth = depth
	}
	t.comments.clear()
}

// readYAML reads the YAML that may follow a result.
func (t *tap) readYAML(indent int, body, line string) {
	isKey := indent == t.yamlIndent
	switch {
	case isKey && body == "...":
		t.yamlIndent = 0
		t.current = nil
	case t.current == nil:
	case isKey && strings.HasPrefix(body, "location: "):
		if m := nodePlace.FindStringSubmatch(body); m != nil {
			t.current.File = t.recordFile(m[1])
		}
	case isKey && hasAnyPrefix(body, "duration_ms:", "type:", "failureType:", "code: 'ERR_"):
	default:
		t.current.detail.add(line)
	}
}

func (t *tap) readComment(comment string) {
	word, count, _ := strings.Cut(comment, " ")
	if status, ok := statusByWord[word]; ok && t.isNode {
		t.printed[status] += parseCount(count)
		return
	}
	switch {
	case t.complete && word == "suites" && startsWithDigit(count):
		t.isNode = true
	case t.isNode && word == "duration_ms":
		t.end()
	case word == "Subtest:":
		t.current = nil
	case t.current == nil:
		t.comments.add(comment)
	default:
		if m := matchIf(batsPlace, comment, strings.Contains(comment, "in test file ")); m != nil {
			t.current.File = t.recordFile(m[1])
		}
		t.current.detail.add(comment)
	}
}

func (t *tap) end() {
	switch {
	case t.isNode:
		t.finish("node:test", t.printed)
	case t.versioned, t.planned && (t.results > 0 || t.plan == 0), t.results > 1:
		t.partial = t.partial || !t.planned || t.results < t.plan
		t.finish("tap", t.seen)
	default:
		t.discard()
	}
	*t = tap{run: t.run}
}
