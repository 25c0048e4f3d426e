package testreport

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	pytestTotals   = lazy.Regexp(`^(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)(?:, \d+ [a-z ]+)*) in \d+\.\d\ds(?: \([\d:]+\))?$`)
	pytestProgress = lazy.Regexp(`^(\S+\.py) [.FEsxXRu,-]+(?: +\[.*\])?$`)
	pytestResult   = lazy.Regexp(`^ (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: |$)`)
	pytestWorker   = lazy.Regexp(`^\[gw\d+\] (?:\[.*?\] )?(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) (.+)$`)
	pytestHeading  = lazy.Regexp(`^_+ (?:(ERROR) (at \w+ of|collecting) |\[doctest\] )?(.*[^_ ].*?) _+$`)
	pytestFrame    = lazy.Regexp(`^\S+\.py:\d+:`)
)

const (
	pytestStart   = "test session starts"
	pytestSummary = "short test summary info"
)

// pytest may name a failure three times: as it runs, above its traceback
// (without the file), and in the summary.
type pytest struct {
	run
	section  string // empty outside a run
	current  *detail
	headings queues
}

func (p *pytest) read(line string) bool {
	title := strings.Trim(line, "= ")
	isBanner := strings.HasPrefix(line, "==") && strings.HasSuffix(line, "==")
	if (startsWithDigit(title) || strings.HasPrefix(title, "no tests")) && line[0] != ' ' && pytestTotals.MatchString(title) {
		p.finish("pytest", tally(title))
		*p = pytest{run: p.run}
		return true
	}
	if isBanner && p.banner(title) {
		return true
	}

	switch {
	case p.section == "":
		return false
	case strings.HasPrefix(line, "!!!") && strings.HasSuffix(line, "!!!"):
		p.partial = true
	case p.section == pytestStart:
		return p.progress(line)
	case p.section == pytestSummary:
		return p.summary(line)
	case p.section == "FAILURES", p.section == "ERRORS":
		p.traceback(line)
	}
	return true
}

func (p *pytest) banner(title string) bool {
	switch title {
	case pytestStart:
		p.end()
	case "FAILURES", "ERRORS", pytestSummary: // with -q, the first sign of pytest
	case "warnings summary", "PASSES", "XFAILURES", "XPASSES":
		if p.section == "" {
			return false
		}
	default:
		return false
	}
	p.section, p.current = title, nil
	return true
}

func (p *pytest) progress(line string) bool {
	if m := match(pytestWorker, line, strings.HasPrefix(line, "[gw")); m != nil {
		p.result(m[2], m[1])
		return true
	}
	if strings.Contains(line, "::") {
		// Parameters may hold spaces, and any word.
		for i := range len(line) - 1 {
			if m := match(pytestResult, line[i:min(i+10, len(line))], line[i] == ' ' && line[i+1] != ' '); m != nil && closed(line[:i]) {
				p.result(line[:i], m[1])
				return true
			}
		}
	}
	m := match(pytestProgress, line, strings.Contains(line, ".py "))
	if m != nil {
		p.ran(m[1])
	}
	return m != nil
}

// closed reports whether a test's id is not in the middle of its parameters.
func closed(id string) bool { return strings.HasSuffix(id, "]") || !strings.Contains(id, "[") }

func (p *pytest) result(id, word string) {
	file, name, _ := strings.Cut(id, "::")
	p.list(pytestKey(word == "ERROR", name), p.ran(file), name, outcome(word))
}

// pytestKey spells a name as the headings do. A test can fail and then have an
// error in its teardown.
func pytestKey(isError bool, name string) string {
	if name = strings.ReplaceAll(name, "::", "."); isError {
		return "ERROR " + name
	}
	return name
}

func (p *pytest) traceback(line string) {
	if m := match(pytestHeading, line, strings.HasPrefix(line, "_")); m != nil {
		key, file, name := pytestKey(m[1] != "", m[3]), "", m[3]
		if m[2] == "collecting" {
			file, name, p.partial = p.path(name), loadFailure, true
		}
		e := p.explain(key, file, name)
		p.headings.push(key, e)
		p.current = e.detail
		return
	}
	switch {
	case p.current == nil:
	case strings.HasPrefix(line, "---") && strings.Contains(line, " Captured "):
		p.current = nil
	case hasPrefix(line, "E ", "> "):
		p.current.add(line)
	case pytestFrame.MatchString(line) && !hasPrefix(line, "/", "..") && !strings.Contains(line, "site-packages/"):
		p.current.add(line)
	}
}

func (p *pytest) summary(line string) bool {
	word, id, _ := strings.Cut(line, " ")
	if word != "FAILED" && word != "ERROR" {
		return false
	}
	var message string
	for i := range len(id) {
		if strings.HasPrefix(id[i:], " - ") && closed(id[:i]) {
			id, message = id[:i], id[i+len(" - "):]
			break
		}
	}
	file, name, isTest := strings.Cut(id, "::")
	key := pytestKey(word == "ERROR", name)
	if !isTest {
		key, name = pytestKey(true, file), loadFailure
	}
	e := p.headings.pop(key)
	if e == nil {
		e = p.explain(key, "", name)
	}
	e.File, e.Name = p.ran(file), p.tidy(name)
	if e.detail.empty() {
		e.detail.add(message)
	}
	return true
}

func (p *pytest) end() {
	if p.section == pytestStart || len(p.tests) > 0 {
		p.cutShort("pytest")
	}
	*p = pytest{run: p.run}
}
