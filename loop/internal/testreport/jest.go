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

// jest prints for each file a heading, perhaps a tree of tests, and the failures.
type jest struct {
	run
	file      string
	suites    outline
	current   *detail
	inFile    bool
	inTree    bool
	repeating bool // a long run ends by printing its failures again
	inTotals  bool
}

func (j *jest) read(line string) bool {
	if m := match(jestSuites, line, strings.HasPrefix(line, "Test Suites: ")); m != nil {
		j.inTotals = true
		j.partial = j.partial || tally(line).sum() < number(m[1]) // --bail
		return true
	}
	if j.inTotals && strings.HasPrefix(line, "Tests: ") {
		j.finish("jest", tally(line))
		*j = jest{run: j.run}
		return true
	}
	if j.repeating = j.repeating || j.file != "" && line == "Summary of all failing tests"; j.repeating {
		return true
	}
	if m := match(jestFile, line, hasPrefix(strings.TrimPrefix(line, " "), "PASS ", "FAIL ")); m != nil {
		j.file, j.suites, j.current, j.inFile, j.inTree = j.ran(m[1]), nil, nil, true, true
		return true
	}
	if j.file == "" {
		return false
	}

	indent, body := indented(line)
	switch {
	case indent == 2 && strings.HasPrefix(body, "● "):
		j.failure(strings.TrimPrefix(body, "● "))
	case body == "":
		j.inTree = false
	case indent < 2:
		j.current, j.inFile, j.inTree = nil, false, false
	case j.inTree:
		j.tree(indent, body)
	case indent == 2:
		j.current = nil
	default:
		j.current.add(line)
	}
	return j.inFile
}

func (j *jest) tree(indent int, body string) {
	for _, m := range jestMarks {
		if title, ok := strings.CutPrefix(body, m.mark); ok {
			if i := strings.LastIndex(title, " ("); i >= 0 && jestDuration.MatchString(title[i:]) {
				title = title[:i]
			}
			name := j.suites.name(indent, title)
			j.list(j.file+name, j.file, name, m.status)
			return
		}
	}
	j.suites.open(indent, body)
}

func (j *jest) failure(title string) {
	j.inFile, j.inTree = true, false
	switch {
	case title == "Console", hasPrefix(title, " ", "process.exit called"):
		j.current = nil // a log or a warning
	case title == "Test suite failed to run":
		j.current = j.broken(j.file, loadFailure).detail
	default:
		name := strings.ReplaceAll(title, " › ", " > ")
		j.current = j.explain(j.file+name, j.file, name).detail
	}
}

func (j *jest) end() {
	if len(j.tests) > 0 {
		j.cutShort("jest")
	}
	*j = jest{run: j.run}
}
