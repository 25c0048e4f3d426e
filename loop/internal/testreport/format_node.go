package testreport

import (
	"path"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

var (
	// The fraction in the duration tells these lines from Mocha's.
	nodeResult = lazy.Regexp(`^\(\d+\.\d+ms\)( # .*)?$`)
	nodePlace  = lazy.Regexp(`^(?:test at |location: ')(.+):\d+:\d+'?$`)
	nodeScript = lazy.Regexp(`\.[cm]?[jt]sx?$`)
)

// nodeSpec parses the spec reporter of node:test: a tree of tests, the totals, and a recap of the failures with their
// files.
type nodeSpec struct {
	run
	suites       suiteStack
	failed       failedBelow
	printed      counts // the totals that Node printed
	before       recentLines
	blanks       int     // empty lines in a row
	current      *detail // of the failure that is being printed
	detailIndent int     // lines indented this far belong to that failure; 0 if there is none

	lastFailures failureIndex // the failures of the run that has just finished, for the recap
	inRecap      bool
	file         string // the file that the recap named last
}

func (n *nodeSpec) read(line string) bool {
	indent, body := splitIndent(line)
	n.blanks = countBlanks(n.blanks, line)
	if n.detailIndent > 0 && (n.blanks == 1 || indent >= n.detailIndent) {
		n.current.add(line)
		return true
	}
	n.current = nil
	n.detailIndent = 0
	if n.inRecap && n.readRecap(line) {
		return true
	}
	if line == "✖ failing tests:" {
		n.inRecap = true
		return true
	}

	mark, title, _ := strings.Cut(body, " ")
	switch mark {
	case "ℹ":
		return n.readTotal(title)
	case "✔", "✖", "﹣", "⚠", "▶":
		if name, noted, ok := cutNodeResult(title); ok {
			n.addResult(indent, mark, name, body, noted)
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

// cutNodeResult takes the duration off a title. noted says that a note follows the duration, as it does for a test that
// is skipped or marked todo.
func cutNodeResult(title string) (name string, noted, ok bool) {
	end := strings.Index(title, "ms) # ")
	if end < 0 {
		end = len(title)
	}
	i := strings.LastIndex(title[:end], " (")
	m := matchIf(nodeResult, title[i+1:], i >= 0)
	if m == nil {
		return "", false, false
	}
	return title[:i], m[1] != "", true
}

func (n *nodeSpec) addResult(indent int, mark, title, body string, noted bool) {
	defer n.before.clear()
	status := Passed
	if noted || mark == "﹣" {
		status = Skipped
	} else if mark == "✖" {
		status = Failed
	}
	isSuite := len(n.suites) > 0 && n.suites[len(n.suites)-1].indent == indent
	name := n.suites.name(indent, title)
	if mark == "✖" {
		n.detailIndent = indent + 2
	}
	failedInside := n.failed.record(indent/2, status)
	switch {
	case failedInside:
		n.failedSuites++
	case status == Failed:
		e := n.addNodeFailure(name, indent, &n.before)
		n.unexplained.push(body, e)
		n.current = e.detail
	case !isSuite && !isNodeFile(name, indent):
		n.add("", name, status)
	}
}

// isNodeFile reports whether a result is that of a file. Node reports a file that crashed, or that ran no test, as a
// test with the file's path for a name.
func isNodeFile(name string, depth int) bool {
	isPath := path.IsAbs(name) || !strings.Contains(name, " ") && toolchains.IsTestFile(name)
	return depth == 0 && isPath && nodeScript.MatchString(name)
}

// addNodeFailure adds a failure. What a file printed as it crashed comes before its result.
func (r *run) addNodeFailure(name string, depth int, before *recentLines) *entry {
	if !isNodeFile(name, depth) {
		return r.add("", name, Failed)
	}
	e := r.add(r.path(name), loadFailure, Failed)
	e.Whole = true
	before.copyTo(e.detail)
	return e
}

func (n *nodeSpec) readTotal(title string) bool {
	word, count, _ := strings.Cut(title, " ")
	if status, ok := statusByWord[word]; ok {
		n.printed[status] += parseCount(count)
		return true
	}
	if word != "duration_ms" {
		return false
	}
	failures := n.unexplained
	n.finish("node:test", n.printed)
	*n = nodeSpec{run: n.run, lastFailures: failures}
	return true
}

// readRecap takes a line of the closing list of failures. Newer versions of Node give the detail only there.
func (n *nodeSpec) readRecap(line string) bool {
	if m := matchIf(nodePlace, line, strings.HasPrefix(line, "test at ")); m != nil {
		n.file = n.recordFile(m[1])
		return true
	}
	if !hasAnyPrefix(line, "✖ ", "⚠ ") {
		n.inRecap = line == "" || line[0] == ' '
		return false
	}
	n.detailIndent = 2
	if e := n.lastFailures.pop(line); e != nil {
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
		n.finishPartial("node:test")
	}
	*n = nodeSpec{run: n.run}
}
