package testreport

import (
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	mochaTotal    = lazy.Regexp(`^  (\d+) (passing|pending|failing)(?: \(\d+\w+\))?$`)
	mochaDuration = lazy.Regexp(` \(\d+ms\)$`)
	mochaNoTest   = lazy.Regexp(`"(?:before|after) (?:all|each)" hook|Uncaught error outside test suite`)
)

// mocha parses Mocha's output: a tree of tests, the totals, and then the failures by number. Before the totals, nothing
// tells it apart from any indented list.
type mocha struct {
	run
	suites      suiteStack
	printed     counts // the totals that Mocha printed
	afterTotals bool
	title       string  // the title so far of a failure, which takes a line for each suite
	current     *detail // of the failure that is being printed
	loading     *entry  // the failure of a file to load, while that is being printed
	inStack     bool    // in that failure's stack trace
	blanks      int     // empty lines in a row
}

func (m *mocha) read(line string) bool {
	indent, body := splitIndent(line)
	m.blanks = countBlanks(m.blanks, line)
	if m.readLoadFailure(line) {
		return true
	}
	total := matchIf(mochaTotal, line, indent == 2 && startsWithDigit(body))
	if total != nil && (m.afterTotals || total[2] == "passing") {
		if m.afterTotals && total[2] == "passing" { // the totals of another run
			m.end()
		}
		m.afterTotals = true
		m.printed[statusOf(total[2])] = parseCount(total[1])
		return true
	}
	if m.afterTotals {
		if m.readFailures(line) {
			return true
		}
		m.end()
	}

	mark, title, _ := strings.Cut(body, " ")
	switch {
	case m.blanks == 2 && m.seen[Passed] == 0:
		m.discard() // a run starts with two empty lines
	case line == avaRule:
		m.discard()
	case indent < 2:
	case mark == "✔", mark == "✓":
		if d := matchIf(mochaDuration, title, strings.HasSuffix(title, "ms)")); d != nil {
			title = strings.TrimSuffix(title, d[0])
		}
		m.add("", m.suites.name(indent, title), Passed)
	case mark == "-" && len(m.tests) < maxTests/2: // a long diff must not use up the bound
		m.add("", m.suites.name(indent, title), Skipped)
	default:
		m.suites.open(indent, body)
	}
	return false
}

// readLoadFailure takes the error with which Mocha ends if a file does not load, up to the end of its stack trace.
func (m *mocha) readLoadFailure(line string) bool {
	if message, ok := strings.CutPrefix(line, " Exception during run: "); ok {
		m.end()
		m.loading = m.addUncountedFailure("", loadFailure)
		m.finishPartial("mocha")
		line = message
	}
	if m.loading == nil {
		return false
	}
	isFrame := strings.HasPrefix(line, "    at ")
	if m.inStack && !isFrame {
		m.loading = nil
		m.inStack = false
		return false
	}
	m.inStack = isFrame
	m.loading.detail.add(line)
	return true
}

// readFailures takes a line after the totals, and reports whether it is still part of the failures.
func (m *mocha) readFailures(line string) bool {
	if m.title != "" {
		if indent, body := splitIndent(line); indent >= 7 && len(m.title) < maxName {
			m.title += " > " + body
			return true
		}
		e := m.add("", strings.TrimSuffix(m.title, ":"), Failed)
		e.Whole = mochaNoTest.MatchString(e.Name)
		m.current = e.detail
		m.title = ""
	}
	named := m.seen[Failed]
	expected := named < m.printed[Failed]
	if title, ok := strings.CutPrefix(line, "  "+strconv.Itoa(named+1)+") "); ok && expected {
		m.title = title
		return true
	}
	m.current.add(line)
	return expected || named > 0 && m.blanks < 2
}

func (m *mocha) end() {
	if m.afterTotals {
		m.dropBeyond(m.printed, Passed)
		m.dropBeyond(m.printed, Skipped)
		m.finish("mocha", m.printed)
	}
	m.discard()
	*m = mocha{run: m.run}
}
