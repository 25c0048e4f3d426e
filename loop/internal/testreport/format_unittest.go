package testreport

import (
	"cmp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	// Python 3.11 and later repeat the test's name after its class.
	unittestID      = lazy.Regexp(`^([\w.]+) \(([\w.<>]+)\)`)
	unittestResult  = lazy.Regexp(`(ok|FAIL|ERROR|expected failure|unexpected success|skipped ['"].*['"])$`)
	unittestHeading = lazy.Regexp(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (.*)$`)
	unittestRan     = lazy.Regexp(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestSkipped = lazy.Regexp(`(?:skipped|expected failures)=(\d+)`)
	unittestFixture = lazy.Regexp(`\.(?:setUp|tearDown)(?:Class|Module)$`)
	pythonFrame     = lazy.Regexp(`^  File "(.+)", line \d+`)
)

const (
	unittestDots     = " ..."
	unittestNoModule = "unittest.loader._FailedTest."
	unittestRule     = 70 // the length of the lines between its sections
)

// unittest parses the output of Python's unittest and of Django's runner: perhaps a line for each test, the failures,
// and the totals.
type unittest struct {
	run
	// What a test prints comes between its id and its result, so the test is added only when the next one starts.
	running   string
	hasDots   bool // the dots after its id or its docstring have been seen
	status    Status
	hasStatus bool

	failures  map[string]*entry // by id, since each failed subtest has a heading of its own
	current   *entry            // the failure that is being printed
	inLibrary bool              // in a frame of its traceback that is not the project's
	afterRule bool
	ran       string // the number of tests, once that has been printed
}

func (u *unittest) read(line string) bool {
	afterRule := u.afterRule
	u.afterRule = len(line) == unittestRule && strings.Trim(line, "=-") == ""
	heading := matchIf(unittestHeading, line, afterRule)
	ran := matchIf(unittestRan, line, afterRule)
	switch {
	case u.ran != "" && hasAnyPrefix(line, "OK", "FAILED", "NO TESTS RAN"):
		u.finishWith(line)
	case u.afterRule:
		return u.current != nil
	case heading != nil:
		u.addRunning()
		id, _ := cutUnittestID(heading[1])
		u.current = u.failure(cmp.Or(id, heading[1]))
		u.inLibrary = false
	case ran != nil:
		u.addRunning()
		u.ran = ran[1]
		u.current = nil
	case u.current != nil:
		u.readTraceback(line)
	default:
		return u.readProgress(line)
	}
	return true
}

// cutUnittestID takes a test's id, such as "module.Class.test", off the start of a line. The id is empty if the line
// has none.
func cutUnittestID(line string) (id, rest string) {
	m := matchIf(unittestID, line, strings.Contains(line, " ("))
	if m == nil {
		return "", line
	}
	return strings.TrimSuffix(m[2], "."+m[1]) + "." + m[1], line[len(m[0]):]
}

func (u *unittest) readProgress(line string) bool {
	id, rest := cutUnittestID(line)
	if id != "" && (rest == "" || strings.HasPrefix(rest, unittestDots)) {
		u.addRunning()
		u.running = id
	}
	if u.running == "" {
		return false
	}
	_, afterDots, hasDots := strings.Cut(rest, unittestDots)
	u.hasDots = u.hasDots || hasDots
	// Before Python 3.11, a test with a failed subtest does not end its line.
	if next, _ := cutUnittestID(strings.TrimPrefix(afterDots, " ")); next != "" {
		return u.readProgress(strings.TrimPrefix(afterDots, " "))
	}
	if m := matchIf(unittestResult, rest, u.hasDots); m != nil && u.status != Failed {
		word, _, _ := strings.Cut(m[1], " ")
		u.status = statusOf(word)
		u.hasStatus = true
	}
	return hasDots && u.hasStatus
}

func (u *unittest) addRunning() {
	switch {
	case !u.hasStatus:
	case u.status == Failed:
		u.failure(u.running)
	default:
		u.add("", u.running, u.status)
	}
	u.running = ""
	u.hasDots = false
	u.status = Passed
	u.hasStatus = false
}

// failure returns the entry of a failure, which it adds the first time that the failure is named.
func (u *unittest) failure(id string) *entry {
	if e := u.failures[id]; e != nil {
		return e
	}
	var e *entry
	if module, ok := strings.CutPrefix(id, unittestNoModule); ok {
		e = u.add(u.path(strings.ReplaceAll(module, ".", "/")+".py"), loadFailure, Failed)
		e.Whole = true
	} else if unittestFixture.MatchString(id) {
		e = u.addUncountedFailure("", id)
	} else {
		e = u.add("", id, Failed)
	}
	if e.Name != "" && len(id) <= maxName {
		if u.failures == nil {
			u.failures = map[string]*entry{}
		}
		u.failures[strings.Clone(id)] = e
	}
	return e
}

func (u *unittest) readTraceback(line string) {
	if m := matchIf(pythonFrame, line, strings.HasPrefix(line, "  File ")); m != nil {
		u.inLibrary = strings.Contains(m[1], "/lib/python") || strings.HasPrefix(m[1], "<frozen")
		// A module's name does not tell the folder in which the search for tests began.
		if u.current.File != "" && strings.HasSuffix(m[1], "/"+u.current.File) {
			u.current.File = u.path(m[1])
		}
	} else if !strings.HasPrefix(line, "    ") {
		u.inLibrary = false
	}
	if !u.inLibrary && strings.Trim(line, " ^~") != "" {
		u.current.detail.add(line)
	}
}

// finishWith takes the last line. Its count of failures is of no use, since it counts each subtest.
func (u *unittest) finishWith(line string) {
	var totals counts
	for _, m := range unittestSkipped.FindAllStringSubmatch(line, -1) {
		totals[Skipped] += parseCount(m[1])
	}
	if strings.HasPrefix(line, "FAILED") {
		totals[Failed] = u.seen[Failed]
		if len(u.failures) == 0 {
			totals[Failed] = max(totals[Failed], 1)
		}
	}
	totals[Passed] = max(parseCount(u.ran)-totals.sum(), u.seen[Passed])
	u.finish("unittest", totals)
	*u = unittest{run: u.run}
}

func (u *unittest) end() {
	u.addRunning()
	if len(u.tests) > 0 {
		u.finishPartial("unittest")
	}
	*u = unittest{run: u.run}
}
