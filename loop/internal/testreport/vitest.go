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
	vitestSuite   = lazy.Regexp(` \(\d+\)$`)
	vitestTotals  = lazy.Regexp(`^ +Tests  (?:no tests|.* \((\d+)\))$`)
)

var vitestMarks = map[string]Status{"✓": Passed, "×": Failed, "❯": Failed, "↓": Skipped, "□": Skipped}

// vitest lists files or tests as they end, and then explains the failures.
type vitest struct {
	run
	file       string
	current    []*entry // failures with the same error share one explanation
	explained  bool
	started    bool
	inLog      bool
	inFailures bool
}

func (v *vitest) read(line string) bool {
	if rest, ok := strings.CutPrefix(line, " RUN  v"); ok && startsWithDigit(rest) {
		v.end()
		v.started = true
		return true
	}
	if !v.started {
		return false
	}

	indent, body := indented(line)
	if m := match(vitestTotals, line, strings.HasPrefix(body, "Tests  ")); m != nil {
		totals := tally(line)
		v.partial = v.partial || totals.sum() < number(m[1]) // --bail, or a worker died
		v.finish("vitest", totals)
		*v = vitest{run: v.run}
		return true
	}
	switch {
	case strings.HasPrefix(line, "⎯"):
		v.section(strings.Trim(line, "⎯ "))
	case strings.HasPrefix(line, " Test Files  "):
		v.current = nil
	case v.inFailures:
		v.failure(line)
	case hasPrefix(line, "stdout | ", "stderr | "):
		v.inLog = true
	case v.result(indent, body):
		v.inLog = false
	default:
		v.inLog = v.inLog && line != ""
		return v.inLog
	}
	return true
}

func (v *vitest) result(indent int, body string) bool {
	mark, title, _ := strings.Cut(body, " ")
	status, ok := vitestMarks[mark]
	if !ok || indent == 0 {
		return false
	}
	title = withoutProject(title)
	if m := match(vitestFile, title, indent == 1 && strings.Contains(title, " test")); m != nil && !strings.Contains(m[1], " > ") {
		v.file = v.ran(m[1])
		return true
	}
	tail := max(len(title)-48, 0)
	title = title[:tail+vitestTrailer.FindStringIndex(title[tail:])[0]]
	if file, name, ok := strings.Cut(title, " > "); ok && indent == 1 {
		v.list(title, v.ran(file), name, status)
	} else if indent > 1 && status != Failed && !vitestSuite.MatchString(title) {
		// Below a file, names lack their suites. Failures get theirs further down.
		v.add(v.file, title, status)
	}
	return true
}

func (v *vitest) section(title string) {
	v.inFailures, v.current = true, nil
	switch title {
	case "Unhandled Rejection", "Unhandled Error", "Uncaught Exception", "Startup Error":
		v.current = []*entry{v.broken("", strings.ToLower(title))}
	}
}

func (v *vitest) failure(line string) {
	title, ok := strings.CutPrefix(line, " FAIL  ")
	if !ok {
		v.explained = true
		for _, e := range v.current {
			e.detail.add(line)
		}
		return
	}
	if v.explained {
		v.current, v.explained = nil, false
	}
	var e *entry
	title = withoutProject(title)
	if file, name, ok := strings.Cut(title, " > "); ok {
		e = v.explain(title, v.ran(file), name)
	} else {
		file, _, _ = strings.Cut(title, " [ ")
		e = v.broken(v.ran(file), loadFailure)
	}
	if e.detail != nil {
		v.current = append(v.current, e)
	}
}

func withoutProject(title string) string {
	if m := match(vitestProject, title, hasPrefix(title, "|", " ")); m != nil {
		return title[len(m[0]):]
	}
	return title
}

func (v *vitest) end() {
	if v.started {
		v.cutShort("vitest")
	}
	*v = vitest{run: v.run}
}
