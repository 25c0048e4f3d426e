package testreport

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	mochaTotal    = lazy.Regexp(`^  (\d+) (passing|pending|failing)(?: \(\d+\w+\))?$`)
	mochaDuration = lazy.Regexp(` \(\d+ms\)$`)
)

// mocha prints a tree of tests, the totals, and then the failures by number.
// Nothing before the totals sets it apart from an indented list.
type mocha struct {
	run
	suites   outline
	stated   counts
	totalled bool
	title    string // of a failure, which takes a line for each suite
	current  *detail
	blanks   int
}

func (m *mocha) read(line string) bool {
	indent, body := indented(line)
	m.blanks = countBlanks(m.blanks, line)
	if t := match(mochaTotal, line, indent == 2 && startsWithDigit(body)); t != nil && (m.totalled || t[2] == "passing") {
		if m.totalled && t[2] == "passing" {
			m.end()
		}
		m.totalled, m.stated[outcome(t[2])] = true, number(t[1])
		return true
	}
	if m.totalled {
		if m.failure(line) {
			return true
		}
		m.end()
	}

	switch mark, title, _ := strings.Cut(body, " "); {
	case m.blanks == 2 && m.seen[Passed] == 0:
		m.discard() // a run starts with two empty lines
	case indent < 2:
	case mark == "✔", mark == "✓":
		if d := match(mochaDuration, title, strings.HasSuffix(title, "ms)")); d != nil {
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

// failure reads what follows the totals, and reports whether that goes on.
func (m *mocha) failure(line string) bool {
	if m.title != "" {
		if indent, body := indented(line); indent >= 7 && len(m.title) < maxName {
			m.title += " > " + body
			return true
		}
		m.current, m.title = m.add("", strings.TrimSuffix(m.title, ":"), Failed).detail, ""
	}
	named := m.seen[Failed]
	expected := named < m.stated[Failed]
	if title, ok := strings.CutPrefix(line, "  "+strconv.Itoa(named+1)+") "); ok && expected {
		m.title = title
		return true
	}
	m.current.add(line)
	return expected || named > 0 && m.blanks < 2
}

func (m *mocha) end() {
	if m.totalled {
		// Lines that looked like tests but exceed the totals came before the run.
		extra := m.seen
		m.tests = slices.DeleteFunc(m.tests, func(e *entry) bool {
			extra[e.Status]--
			return extra[e.Status] >= m.stated[e.Status]
		})
		m.finish("mocha", m.stated)
	}
	m.discard()
	*m = mocha{run: m.run}
}
