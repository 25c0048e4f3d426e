package testreport

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

const avaRule = "  ─"

var (
	avaResult = lazy.Regexp(`^(?:(✔ \[expected fail\]|- \[skip\]|- \[todo\])|(✔)|` +
		`✘ \[(?:fail|unexpected pass)\]:|✖) (.+)$`)
	avaTotal = lazy.Regexp(`^(\d+) (?:tests? (passed|failed|skipped|todo)|(known) failures?|hooks? failed|` +
		`uncaught exceptions?|unhandled rejections?|tests? remained pending.*)$`)
	avaBrokenFile = lazy.Regexp(`^(?:(?:Uncaught exception|Unhandled rejection|✘ No tests found) in ([^\s,]+).*|` +
		`✘ (\S+) exited .*|✘ Timed out while running tests)$`)
	avaDuration = lazy.Regexp(` \((?:\d+m )?[\d.]+m?s\)$`)
	avaHook     = lazy.Regexp(`^(?:before|after)\S* hook\b`)
)

// ava parses AVA's output: a list of results, a rule, the failures in the same order, and the totals. Before the rule,
// a passing test looks as it does in Mocha's output.
type ava struct {
	run
	listed    []avaFailure // the failures whose detail has yet to come
	current   *detail
	afterRule bool
	hasTotals bool
	printed   counts
}

// An avaFailure is a line of the list, in which the error's message follows the title with nothing to divide them.
type avaFailure struct {
	line string
	*entry
}

// avaTitle leaves out the file that AVA puts before a title, since its form depends on which other files run.
func avaTitle(title string) string {
	const separator = " › "
	if i := strings.LastIndex(title, separator); i >= 0 {
		return title[i+len(separator):]
	}
	return title
}

func (a *ava) read(line string) bool {
	indent, body := splitIndent(line)
	if m := matchIf(avaTotal, body, a.afterRule && indent == 2 && startsWithDigit(body)); m != nil {
		a.hasTotals = true
		if status, ok := statusByWord[m[2]+m[3]]; ok {
			a.printed[status] += parseCount(m[1])
		}
		return true
	}
	if a.hasTotals || a.afterRule && indent == 0 && line != "" {
		a.end()
	}
	switch {
	case line == avaRule:
		a.afterRule = true
		a.current = nil
	case startsWithDigit(body) && mochaTotal.MatchString(line):
		a.end()
	case a.afterRule:
		a.readFailures(indent, body, line)
		return true
	case indent == 2 && a.readResult(body):
	case indent >= 2:
		a.current.add(line)
	}
	return false
}

func (a *ava) readResult(body string) bool {
	if m := matchIf(avaBrokenFile, body, hasAnyPrefix(body, "Un", "✘ ")); m != nil {
		file := a.path(m[1] + m[2])
		a.current = nil
		if !slices.ContainsFunc(a.tests, func(e *entry) bool { return e.Whole && e.File == file }) {
			a.current = a.addUncountedFailure(file, "did not finish").detail
			a.current.add(body)
		}
		return true
	}
	m := matchIf(avaResult, body, hasAnyPrefix(body, "✔ ", "✘ ", "✖ ", "- ["))
	if m == nil {
		return false
	}
	a.current = nil
	title := m[3]
	switch {
	case m[1] != "":
		a.add("", avaTitle(title), Skipped)
	case m[2] != "":
		a.add("", avaTitle(avaDuration.ReplaceAllString(title, "")), Passed)
	default:
		e := a.add("", avaTitle(title), Failed)
		e.Whole = avaHook.MatchString(e.Name)
		if e.Name != "" {
			a.listed = append(a.listed, avaFailure{a.clean(title), e})
		}
	}
	return true
}

func (a *ava) readFailures(indent int, body, line string) {
	if indent == 2 && len(a.listed) > 0 && strings.HasPrefix(a.listed[0].line+" ", a.clean(body)+" ") {
		a.listed[0].Name = a.clean(avaTitle(body))
		a.current = a.listed[0].detail
		a.listed = a.listed[1:]
		return
	}
	a.partial = a.partial || strings.HasPrefix(body, "`--fail-fast` is on")
	a.current.add(line)
}

func (a *ava) end() {
	if a.hasTotals {
		if a.printed[Failed] > 0 { // then it does not count the tests that passed
			a.printed[Passed] = a.seen[Passed]
		}
		a.dropBeyond(a.printed, Passed)
		a.finish("ava", a.printed)
	}
	a.discard()
	*a = ava{run: a.run}
}
