package testreport

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	pytestTotals = lazy.Regexp(`^(?:no tests ran|` +
		`\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)(?:, \d+ [a-z ]+)*)` +
		` in \d+\.\d\ds(?: \([\d:]+\))?$`)
	pytestProgress = lazy.Regexp(`^(\S+\.py) [.FEsxXRu,-]+(?: +\[.*\])?$`)
	pytestResult   = lazy.Regexp(`^ (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: |$)`)
	pytestWorker   = lazy.Regexp(`^\[gw\d+\] (?:\[.*?\] )?(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) (.+)$`)
	pytestHeading  = lazy.Regexp(`^_+ (?:(ERROR) (at \w+ of|collecting) |\[doctest\] )?(.*[^_ ].*?) _+$`)
	pytestRunning  = lazy.Regexp(`^(\S+\.py::[^\s\[]+(?:\[.*?\])?)(?: |$)`)
	pytestEnding   = lazy.Regexp(`(SUB)?(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)` +
		`(?: \(.*\))?(?: +\[[ \d/%]+\])?$`)
	pytestConftest       = lazy.Regexp(`^ImportError while loading conftest '(.+)'\.$`)
	pytestSubtest        = lazy.Regexp(`^SUBFAILED.*? (\S+\.py::.*)$`)
	pytestSubtestHeading = lazy.Regexp(`^([\w.]+) (?:\[.*\]|\(.*\)|\[.*\] \(.*\))$`)
	pytestFrame          = lazy.Regexp(`^\S+\.py:\d+:`)
)

const (
	pytestStart   = "test session starts"
	pytestSummary = "short test summary info"
)

// pytest parses pytest's output. That may name a failure three times: as it runs, in the heading above its traceback
// (without the file), and in the summary.
type pytest struct {
	run
	section  string // empty outside a run
	running  string // the id of a test that has printed something before its result
	quoted   int    // how many sessions that a test has started are open
	current  *detail
	headings failureIndex // the failures that have had a heading, for the summary to find
}

func (p *pytest) read(line string) bool {
	title := strings.Trim(line, "= ")
	isBanner := strings.HasPrefix(line, "==") && strings.HasSuffix(line, "==")
	mayBeTotals := (startsWithDigit(title) || strings.HasPrefix(title, "no tests")) && line[0] != ' '
	isTotals := mayBeTotals && pytestTotals.MatchString(title)
	if p.readQuoted(line, isTotals) {
		return true
	}
	if isTotals {
		p.dropPassesThatFailed()
		p.finish("pytest", parseTotals(title))
		*p = pytest{run: p.run}
		return true
	}
	if isBanner && p.readBanner(title) {
		return true
	}

	if m := matchIf(pytestConftest, line, strings.HasPrefix(line, "ImportError while")); m != nil && p.section == "" {
		p.current = p.addUncountedFailure(p.path(m[1]), loadFailure).detail
		p.section = "ERRORS"
		return true
	}
	if p.section == "" && strings.Contains(line, ".py::") && pytestRunning.MatchString(line) {
		p.section = pytestStart // with -q, there is no banner
	}

	switch {
	case p.section == "":
		return false
	case strings.HasPrefix(line, "!!!") && strings.HasSuffix(line, "!!!"):
		p.partial = true
	case p.section == pytestStart:
		return p.readProgress(line)
	case p.section == pytestSummary:
		return p.readSummary(line)
	case p.section == "FAILURES", p.section == "ERRORS":
		p.readTraceback(line)
	}
	return true
}

// readQuoted reports whether a line is from a session inside a test, as the tests of a plugin have.
func (p *pytest) readQuoted(line string, isTotals bool) bool {
	if strings.Contains(line, "= "+pytestStart+" =") {
		if m := pytestRunning.FindStringSubmatch(line); m != nil && p.quoted == 0 {
			p.running = m[1]
		}
		if p.running != "" || p.section == "FAILURES" || p.section == "PASSES" {
			p.quoted++
		}
	}
	isQuoted := p.quoted > 0
	if isQuoted && isTotals {
		p.quoted--
	}
	return isQuoted
}

func (p *pytest) readBanner(title string) bool {
	switch title {
	case pytestStart:
		p.end()
		p.begin()
	case "FAILURES", "ERRORS", pytestSummary: // with -q, the first sign of pytest
	case "warnings summary", "PASSES", "XFAILURES", "XPASSES":
		if p.section == "" {
			return false
		}
	default:
		return false
	}
	p.section = title
	p.current = nil
	return true
}

func (p *pytest) readProgress(line string) bool {
	if m := matchIf(pytestWorker, line, strings.HasPrefix(line, "[gw")); m != nil {
		p.addResult(m[2], m[1])
		return true
	}
	if strings.Contains(line, "::") {
		// Parameters may hold spaces, and any word.
		for i := range len(line) - 1 {
			m := matchIf(pytestResult, line[i:min(i+10, len(line))], line[i] == ' ' && line[i+1] != ' ')
			if m != nil && isWholeID(line[:i]) {
				id, _, _ := strings.Cut(line[:i], " <- ") // the file from which the test is inherited follows
				p.addResult(id, m[1])
				return true
			}
		}
		if m := pytestRunning.FindStringSubmatch(line); m != nil {
			p.running = m[1]
		}
	}
	if m := matchIf(pytestEnding, line, p.running != ""); m != nil && m[1] == "" {
		p.addResult(p.running, m[2])
		return true
	}
	m := matchIf(pytestProgress, line, strings.Contains(line, ".py "))
	if m != nil {
		p.recordFile(m[1])
	}
	return m != nil || p.running != "" && strings.HasPrefix(line, p.running)
}

// isWholeID reports whether a test's id does not end in the middle of its parameters.
func isWholeID(id string) bool { return strings.HasSuffix(id, "]") || !strings.Contains(id, "[") }

func (p *pytest) addResult(id, word string) {
	p.running = ""
	file, name, _ := strings.Cut(id, "::")
	p.addListed(pytestKey(word == "ERROR", name), p.recordFile(file), name, statusOf(word))
}

// pytestKey spells a test's name as the headings do. An error gets another key than a failure, because one test can
// fail and then have an error in its teardown.
func pytestKey(isError bool, name string) string {
	key := strings.ReplaceAll(name, "::", ".")
	if isError {
		return "ERROR " + key
	}
	return key
}

func (p *pytest) readTraceback(line string) {
	if m := matchIf(pytestHeading, line, strings.HasPrefix(line, "_")); m != nil {
		var file string
		name := m[3]
		if subtest := pytestSubtestHeading.FindStringSubmatch(name); subtest != nil {
			name = subtest[1]
		}
		key := pytestKey(m[1] != "", name)
		if m[2] == "collecting" { // the heading names a file
			file = p.path(name)
			name = loadFailure
			p.partial = true
		}
		e := p.findOrAddFailure(key, file, name)
		e.Whole = name == loadFailure
		p.headings.push(key, e)
		p.current = e.detail
		return
	}
	switch {
	case p.current == nil:
	case strings.HasPrefix(line, "---") && strings.Contains(line, " Captured "):
		p.current = nil
	case hasAnyPrefix(line, "E ", "> "):
		p.current.add(line)
	case pytestFrame.MatchString(line) && !hasAnyPrefix(line, "/", "..") && !strings.Contains(line, "site-packages/"):
		p.current.add(line)
	}
}

func (p *pytest) readSummary(line string) bool {
	word, id, _ := strings.Cut(line, " ")
	if m := matchIf(pytestSubtest, line, strings.HasPrefix(word, "SUBFAILED")); m != nil {
		word, id = "FAILED", m[1]
	}
	if word != "FAILED" && word != "ERROR" {
		return false
	}
	var message string
	for i := range len(id) {
		if strings.HasPrefix(id[i:], " - ") && isWholeID(id[:i]) {
			id, message = id[:i], id[i+len(" - "):]
			break
		}
	}
	file, name, isTest := strings.Cut(id, "::")
	key := pytestKey(word == "ERROR", name)
	if !isTest {
		key = pytestKey(true, file)
		name = loadFailure
	}
	e := p.headings.pop(key)
	if e == nil {
		e = p.findOrAddFailure(key, "", name)
	}
	e.File = p.recordFile(file)
	e.Name = p.clean(name)
	e.Whole = !isTest
	if e.detail.empty() {
		e.detail.add(message)
	}
	return true
}

// dropPassesThatFailed is for a test whose subtest or teardown failed, which pytest also lists as passed.
func (p *pytest) dropPassesThatFailed() {
	failed := testsWith(Failed, p.tests)
	p.tests = slices.DeleteFunc(p.tests, func(e *entry) bool { return e.Status == Passed && failed[e.key()] })
}

func (p *pytest) end() {
	if p.section == pytestStart || len(p.tests) > 0 {
		p.finishPartial("pytest")
	}
	*p = pytest{run: p.run}
}
