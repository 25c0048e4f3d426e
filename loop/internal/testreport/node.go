package testreport

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	// The fraction in the duration tells these lines from Mocha's.
	nodeResult = lazy.Regexp(`^\(\d+\.\d+ms\)( # .*)?$`)
	nodePlace  = lazy.Regexp(`^(?:test at |location: ')(.+):\d+:\d+'?$`)
	nodeScript = lazy.Regexp(`^\S+\.[cm]?[jt]s$`)
)

// nodeSpec reads the spec reporter of node:test: a tree of tests, the totals,
// and the failures again with their files.
type nodeSpec struct {
	run
	suites  outline
	failed  failedBelow
	stated  counts
	before  recent
	blanks  int
	current *detail
	margin  int // lines indented this far are about the last failure; 0 for none

	again   queues // the failures of the run that has just finished
	inAgain bool
	file    string
}

func (n *nodeSpec) read(line string) bool {
	indent, body := indented(line)
	n.blanks = countBlanks(n.blanks, line)
	if n.margin > 0 && (n.blanks == 1 || indent >= n.margin) {
		n.current.add(line)
		return true
	}
	n.current, n.margin = nil, 0
	if n.inAgain && n.repeat(line) {
		return true
	}
	if line == "✖ failing tests:" {
		n.inAgain = true
		return true
	}

	mark, title, _ := strings.Cut(body, " ")
	switch mark {
	case "ℹ":
		return n.total(title)
	case "✔", "✖", "﹣", "⚠", "▶":
		if name, noted, ok := cutNodeResult(title); ok {
			n.result(indent, mark, name, body, noted)
			return true
		}
		if mark == "▶" {
			n.suites.open(indent, title)
			return true
		}
	}
	n.before.add(line)
	return false
}

// cutNodeResult takes the duration off a title. A note follows it for a test
// that is skipped or yet to do.
func cutNodeResult(title string) (name string, noted, ok bool) {
	end := strings.Index(title, "ms) # ")
	if end < 0 {
		end = len(title)
	}
	i := strings.LastIndex(title[:end], " (")
	m := match(nodeResult, title[i+1:], i >= 0)
	if m == nil {
		return "", false, false
	}
	return title[:i], m[1] != "", true
}

func (n *nodeSpec) result(indent int, mark, title, body string, noted bool) {
	defer n.before.forget()
	status := Passed
	if noted || mark == "﹣" {
		status = Skipped
	} else if mark == "✖" {
		status = Failed
	}
	isSuite := len(n.suites) > 0 && n.suites[len(n.suites)-1].indent == indent
	name := n.suites.name(indent, title)
	if mark == "✖" {
		n.margin = indent + 2
	}
	switch inherited := n.failed.result(indent/2, status); {
	case inherited:
		n.parents++
	case status == Failed:
		e := n.nodeFailure(name, &n.before)
		n.waiting.push(body, e)
		n.current = e.detail
	case !isSuite:
		n.add("", name, status)
	}
}

// nodeFailure adds a failure. Node reports a file that crashed as a test of
// that name, after what the file printed.
func (r *run) nodeFailure(name string, before *recent) *entry {
	if !nodeScript.MatchString(name) {
		return r.add("", name, Failed)
	}
	e := r.add(r.path(name), loadFailure, Failed)
	before.copyTo(e.detail)
	return e
}

func (n *nodeSpec) total(title string) bool {
	word, count, _ := strings.Cut(title, " ")
	if status, ok := outcomes[word]; ok {
		n.stated[status] += number(count)
		return true
	}
	if word != "duration_ms" {
		return false
	}
	again := n.waiting
	n.finish("node:test", n.stated)
	*n = nodeSpec{run: n.run, again: again}
	return true
}

// repeat reads the closing list, where newer versions give the only detail.
func (n *nodeSpec) repeat(line string) bool {
	if m := match(nodePlace, line, strings.HasPrefix(line, "test at ")); m != nil {
		n.file = n.ran(m[1])
		return true
	}
	if !hasPrefix(line, "✖ ", "⚠ ") {
		n.inAgain = line == "" || line[0] == ' '
		return false
	}
	n.margin = 2
	if e := n.again.pop(line); e != nil {
		if e.File == "" {
			e.File = n.file
		}
		if e.detail.empty() {
			n.current = e.detail
		}
	}
	return true
}

func (n *nodeSpec) end() {
	if len(n.tests) > 0 {
		n.cutShort("node:test")
	}
	*n = nodeSpec{run: n.run}
}

// failedBelow has a bit for each depth at which a test of an open suite failed.
type failedBelow uint64

// result records a test or suite, and reports whether it failed along with
// something inside it.
func (f *failedBelow) result(depth int, status Status) bool {
	bit := failedBelow(1) << min(depth, maxDepth)
	inside := *f >= bit<<1
	*f &= bit<<1 - 1
	if status == Failed {
		*f |= bit
	}
	return inside && status == Failed
}
