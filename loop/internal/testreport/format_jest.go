package testreport

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	jestFile     = lazy.Regexp(`^ ?(?:PASS|FAIL) (?:.* )?(\S+\.[a-z]+)(?: \(.*\))?$`)
	jestDuration = lazy.Regexp(` \([\d.]+ m?s\)$`)
	jestSuites   = lazy.Regexp(`^Test Suites: .*?(\d+) total$`)
)

var jestMarks = []struct {
	mark   string
	status Status
}{{"✓ ", Passed}, {"✕ ", Failed}, {"○ skipped ", Skipped}, {"✎ todo ", Skipped}}

// jest parses Jest's output. For each file, that is a heading, perhaps a tree of tests, and the failures.
type jest struct {
	run
	file      string
	suites    suiteStack
	current   *detail // of the failure that is being printed
	inFile    bool
	inTree    bool
	repeating bool // a long run ends by printing its failures again
	inTotals  bool
}

func (j *jest) read(line string) bool {
	if m := matchIf(jestSuites, line, strings.HasPrefix(line, "Test Suites: ")); m != nil {
		j.inTotals = true
		if parseTotals(line).sum() < parseCount(m[1]) { // stopped by --bail
			j.partial = true
		}
		return true
	}
	if j.inTotals && strings.HasPrefix(line, "Tests: ") {
		j.finish("jest", parseTotals(line))
		*j = jest{run: j.run}
		return true
	}
	if j.file != "" && line == "Summary of all failing tests" {
		j.repeating = true
	}
	if j.repeating {
		return true
	}
	if m := matchIf(jestFile, line, hasAnyPrefix(strings.TrimPrefix(line, " "), "PASS ", "FAIL ")); m != nil {
		j.file = j.recordFile(m[1])
		j.suites = nil
		j.current = nil
		j.inFile = true
		j.inTree = true
		return true
	}
	if j.file == "" {
		return false
	}

	indent, body := splitIndent(line)
	switch {
	case indent == 2 && strings.HasPrefix(body, "● "):
		j.startFailure(strings.TrimPrefix(body, "● "))
	case body == "":
		j.inTree = false
	case indent < 2:
		j.current = nil
		j.inFile = false
		j.inTree = false
	case j.inTree:
		j.readTree(indent, body)
	case indent == 2:
		j.current = nil
	default:
		j.current.add(line)
	}
	return j.inFile
}

func (j *jest) readTree(indent int, body string) {
	for _, m := range jestMarks {
		if title, ok := strings.CutPrefix(body, m.mark); ok {
			if i := strings.LastIndex(title, " ("); i >= 0 && jestDuration.MatchString(title[i:]) {
				title = title[:i]
			}
			name := j.suites.name(indent, title)
			j.addListed(j.file+name, j.file, name, m.status)
			return
		}
	}
	j.suites.open(indent, body)
}

func (j *jest) startFailure(title string) {
	j.inFile = true
	j.inTree = false
	switch {
	case title == "Console", hasAnyPrefix(title, " ", "process.exit called"):
		j.current = nil // a log or a warning
	case title == "Test suite failed to run":
		j.current = j.addUncountedFailure(j.file, loadFailure).detail
	default:
		name := strings.ReplaceAll(title, " › ", " > ")
		j.current = j.findOrAddFailure(j.file+name, j.file, name).detail
	}
}

func (j *jest) end() {
	if len(j.tests) > 0 {
		j.finishPartial("jest")
	}
	*j = jest{run: j.run}
}
