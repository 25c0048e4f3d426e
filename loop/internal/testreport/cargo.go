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

// cargo reads one test binary after another.
type cargo struct {
	run
	file       string
	started    bool
	inFailures bool
	inList     bool              // of names, which closes the failures
	named      map[string]*entry // the binary's failures
	current    *detail
	before     recent

	// After a binary fails cargo runs no more, unless told to go on, in which
	// case it ends with a list of those that failed.
	stopped bool
}

func (c *cargo) read(line string) bool {
	indent, body := indented(line)
	if m := match(cargoTarget, line, !c.inFailures && hasPrefix(body, "Running ", "Doc-tests ")); m != nil {
		c.file = c.ran(m[1])
		return true
	}
	switch {
	case !c.inFailures && strings.HasPrefix(line, "running ") && cargoStart.MatchString(line):
		c.started = true
		c.before.forget()
	case hasPrefix(line, "error: test failed, to rerun", "error: doctest failed, to rerun"):
		if c.stopped = true; c.started {
			c.before.copyTo(c.broken(c.file, "test binary crashed").detail)
			c.cutShort("cargo test")
			c.reset()
		}
	case c.stopped && strings.HasPrefix(line, "error: ") && (strings.HasSuffix(line, " target failed:") || strings.HasSuffix(line, " targets failed:")):
		c.stopped = false
	case !c.started:
		return false
	case strings.HasPrefix(line, "test result: "):
		c.finish("cargo test", tally(line))
		c.reset()
	case line == "failures:":
		c.inFailures, c.inList, c.current = true, true, nil
	case c.inFailures:
		c.explanation(indent, line)
	default:
		return c.result(line)
	}
	return true
}

func (c *cargo) reset() { *c = cargo{run: c.run, stopped: c.stopped} }

func (c *cargo) result(line string) bool {
	if title, ok := strings.CutSuffix(line, " --- FAILED"); ok { // with -q
		c.failure(title)
		return true
	}
	title, rest, found := strings.Cut(line, " ... ")
	title, isTest := strings.CutPrefix(title, "test ")
	word, _, _ := strings.Cut(rest, ",")
	status, known := outcomes[strings.ToLower(word)]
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

func (c *cargo) explanation(indent int, line string) {
	if title, ok := strings.CutSuffix(line, " stdout ----"); ok && strings.HasPrefix(title, "---- ") {
		c.current, c.inList = c.failure(title[len("---- "):]).detail, false
	} else if c.inList && indent == 4 {
		c.failure(line[indent:])
	} else if c.current != nil && !strings.HasPrefix(line, "note: run with `RUST_BACKTRACE") {
		c.current.add(cargoThread.ReplaceAllString(line, ""))
	}
}

// failure returns the entry of a failure, however often it is named.
func (c *cargo) failure(title string) *entry {
	title = withoutMode(title)
	e := c.named[title]
	if e == nil {
		file, name := c.identify(title)
		if e = c.add(file, name, Failed); e.Name != "" && len(title) <= maxName {
			if c.named == nil {
				c.named = map[string]*entry{}
			}
			c.named[strings.Clone(title)] = e
		}
	}
	return e
}

func withoutMode(title string) string {
	for _, mode := range []string{" - should panic", " - compile fail", " - compile"} {
		title = strings.TrimSuffix(title, mode)
	}
	return title
}

// identify leaves out a doc test's line, which moves with every edit above it.
func (c *cargo) identify(title string) (file, name string) {
	if m := match(cargoDoc, title, strings.Contains(title, "(line ")); m != nil {
		return c.ran(m[1]), join(m[2], " ", "(doc test)")
	}
	return c.file, withoutMode(title)
}

func (c *cargo) end() {
	if len(c.tests) > 0 {
		c.cutShort("cargo test")
	}
	c.partial = c.partial || c.stopped
	c.reset()
}
