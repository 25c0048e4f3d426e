package testreport

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	cargoTarget = lazy.Regexp(`^ +(?:Running (?:unittests )?(\S+\.rs) \(.*\)|Doc-tests \S+)$`)
	cargoStart  = lazy.Regexp(`^running \d+ tests?$`)
	cargoDoc    = lazy.Regexp(`^(\S+) - (.*?) ?\(line \d+\)`)
	cargoThread = lazy.Regexp(`^thread '.*?' (?:\(\d+\) )?`)
)

// cargo parses the output of cargo test, one test binary after another.
type cargo struct {
	run
	file       string
	started    bool
	inFailures bool
	inList     bool              // in the list of names that ends the failures
	named      map[string]*entry // the binary's failures, by title
	current    *detail
	before     recentLines

	// After a binary fails cargo runs no more, unless told to go on, in which
	// case it ends with a list of those that failed.
	stopped bool
}

func (c *cargo) read(line string) bool {
	indent, body := splitIndent(line)
	if m := matchIf(cargoTarget, line, !c.inFailures && hasAnyPrefix(body, "Running ", "Doc-tests ")); m != nil {
		c.file = c.recordFile(m[1])
		return true
	}
	switch {
	case !c.inFailures && strings.HasPrefix(line, "running ") && cargoStart.MatchString(line):
		if !c.started {
			c.begin()
		}
		c.started = true
		c.before.clear()
	case hasAnyPrefix(line, "error: test failed, to rerun", "error: doctest failed, to rerun"):
		c.stopped = true
		if c.started {
			c.before.copyTo(c.addUncountedFailure(c.file, "test binary crashed").detail)
			c.finishPartial("cargo test")
			c.reset()
		}
	case c.stopped && isFailedTargetsHeading(line):
		c.stopped = false
	case !c.started:
		return false
	case strings.HasPrefix(line, "test result: "):
		c.finish("cargo test", parseTotals(line))
		c.reset()
	case line == "failures:":
		c.inFailures = true
		c.inList = true
		c.current = nil
	case c.inFailures:
		c.readFailures(indent, line)
	default:
		return c.readResult(line)
	}
	return true
}

func isFailedTargetsHeading(line string) bool {
	return strings.HasPrefix(line, "error: ") &&
		(strings.HasSuffix(line, " target failed:") || strings.HasSuffix(line, " targets failed:"))
}

func (c *cargo) reset() { *c = cargo{run: c.run, stopped: c.stopped} }

func (c *cargo) readResult(line string) bool {
	if title, ok := strings.CutSuffix(line, " --- FAILED"); ok { // with -q
		c.failure(title)
		return true
	}
	title, rest, found := strings.Cut(line, " ... ")
	title, isTest := strings.CutPrefix(title, "test ")
	word, _, _ := strings.Cut(rest, ",")
	status, known := statusByWord[strings.ToLower(word)]
	switch {
	case !found || !isTest || !known:
		c.before.add(line)
		return false
	case status == Failed:
		c.failure(title)
	default:
		file, name := c.identify(title)
		c.add(file, name, status)
	}
	return true
}

// readFailures takes a line of the section that gives each failure's output and then lists their names.
func (c *cargo) readFailures(indent int, line string) {
	title, isHeading := strings.CutSuffix(line, " stdout ----")
	switch {
	case isHeading && strings.HasPrefix(title, "---- "):
		c.current = c.failure(title[len("---- "):]).detail
		c.inList = false
	case c.inList && indent == 4:
		c.failure(line[indent:])
	case c.current != nil && !strings.HasPrefix(line, "note: run with `RUST_BACKTRACE"):
		c.current.add(cargoThread.ReplaceAllString(line, ""))
	}
}

// failure returns the entry of a failure, which it adds the first time that the failure is named.
func (c *cargo) failure(title string) *entry {
	title = withoutMode(title)
	if e := c.named[title]; e != nil {
		return e
	}
	file, name := c.identify(title)
	e := c.add(file, name, Failed)
	if e.Name != "" && len(title) <= maxName {
		if c.named == nil {
			c.named = map[string]*entry{}
		}
		c.named[strings.Clone(title)] = e
	}
	return e
}

func withoutMode(title string) string {
	for _, mode := range []string{" - should panic", " - compile fail", " - compile"} {
		title = strings.TrimSuffix(title, mode)
	}
	return title
}

// identify returns a test's file and name. It leaves out a doc test's line number, which moves with every edit above
// it.
func (c *cargo) identify(title string) (file, name string) {
	if m := matchIf(cargoDoc, title, strings.Contains(title, "(line ")); m != nil {
		return c.recordFile(m[1]), joinNonEmpty(m[2], " ", "(doc test)")
	}
	return c.file, withoutMode(title)
}

func (c *cargo) end() {
	if len(c.tests) > 0 {
		c.finishPartial("cargo test")
	}
	c.partial = c.partial || c.stopped
	c.reset()
}
