package testreport

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	// A project's name stands between bars, or in colour between spaces.
	vitestProject = lazy.Regexp(`^(?:\|[^|]+\| | \S.*?  )`)
	vitestFile    = lazy.Regexp(`^(.+?) \(\d+ tests?(?: \||\))`)
	vitestTrailer = lazy.Regexp(`(?: \d+ms)?(?: \((?:retry|repeat) x\d+\))*(?: \d+ MB heap used)?$`)
	vitestTotals  = lazy.Regexp(`^ +Tests  (?:no tests|.* \((\d+)\))$`)
)

var vitestMarks = map[string]Status{"✓": Passed, "×": Failed, "❯": Failed, "↓": Skipped, "□": Skipped}

// vitest parses Vitest's output, which lists files or tests as they end and then explains the failures.
type vitest struct {
	run
	file       string
	current    []*entry // the failures being explained; those with the same error share one explanation
	explained  bool     // their explanation has begun
	started    bool
	inLog      bool // in a test's own output
	inFailures bool
	inSuites   bool // in the failures of whole suites, as from a hook
}

func (v *vitest) read(line string) bool {
	if rest, ok := strings.CutPrefix(line, " RUN  v"); ok && startsWithDigit(rest) {
		if len(v.tests) > 0 || v.file != "" { // otherwise this is a second reporter of the same run
			v.end()
		}
		v.started = true
		v.begin()
		return true
	}
	if !v.started {
		return false
	}

	// The dot reporter does not end its line before another reporter writes.
	if rest := strings.TrimLeft(line, "·x-*"); hasAnyPrefix(rest, " ✓ ", " × ", " ↓ ", " □ ") {
		line = rest
	}
	indent, body := splitIndent(line)
	if m := matchIf(vitestTotals, line, strings.HasPrefix(body, "Tests  ")); m != nil {
		totals := parseTotals(line)
		v.partial = v.partial || totals.sum() < parseCount(m[1]) // --bail, or a worker died
		v.finish("vitest", totals)
		*v = vitest{run: v.run}
		return true
	}
	switch {
	case strings.HasPrefix(line, "⎯"):
		v.startSection(strings.Trim(line, "⎯ "))
	case strings.HasPrefix(line, " Test Files  "):
		v.current = nil
	case v.inFailures:
		v.readFailures(line)
	case hasAnyPrefix(line, "stdout | ", "stderr | "):
		v.inLog = true
	case v.readResult(indent, body):
		v.inLog = false
	default:
		v.inLog = v.inLog && line != ""
		return v.inLog
	}
	return true
}

func (v *vitest) readResult(indent int, body string) bool {
	mark, title, _ := strings.Cut(body, " ")
	status, ok := vitestMarks[mark]
	if !ok || indent == 0 {
		return false
	}
	title = withoutProject(title)
	m := matchIf(vitestFile, title, indent == 1 && strings.Contains(title, " test"))
	if m != nil && !strings.Contains(m[1], " > ") {
		v.file = v.recordFile(m[1])
		return true
	}
	tail := max(len(title)-48, 0) // searching only the end of the title is faster
	title = title[:tail+vitestTrailer.FindStringIndex(title[tail:])[0]]
	// The tests that are listed below a file are left out, since their names lack their suites.
	if file, name, ok := strings.Cut(title, " > "); ok && indent == 1 {
		v.addListed(title, v.recordFile(file), name, status)
	}
	return true
}

func (v *vitest) startSection(title string) {
	v.inFailures = true
	v.current = nil
	if strings.HasPrefix(title, "Failed ") {
		v.inSuites = strings.HasPrefix(title, "Failed Suites")
	}
	switch title {
	case "Unhandled Rejection", "Unhandled Error", "Uncaught Exception", "Startup Error":
		v.current = []*entry{v.addUncountedFailure("", strings.ToLower(title))}
		v.current[0].mayBeIgnored = true
	}
}

func (v *vitest) readFailures(line string) {
	title, ok := strings.CutPrefix(line, " FAIL  ")
	if !ok {
		v.explained = true
		for _, e := range v.current {
			e.detail.add(line)
		}
		return
	}
	if v.explained {
		v.current = nil
		v.explained = false
	}
	var e *entry
	title = withoutProject(title)
	switch file, name, isNamed := strings.Cut(title, " > "); {
	case !isNamed:
		file, _, _ = strings.Cut(title, " [ ")
		e = v.addUncountedFailure(v.recordFile(file), loadFailure)
	case v.inSuites:
		e = v.addUncountedFailure(v.recordFile(file), name)
	default:
		e = v.findOrAddFailure(title, v.recordFile(file), name)
	}
	if e.detail != nil {
		v.current = append(v.current, e)
	}
}

func withoutProject(title string) string {
	if m := matchIf(vitestProject, title, hasAnyPrefix(title, "|", " ")); m != nil {
		return title[len(m[0]):]
	}
	return title
}

func (v *vitest) end() {
	if v.started {
		v.finishPartial("vitest")
	}
	*v = vitest{run: v.run}
}
