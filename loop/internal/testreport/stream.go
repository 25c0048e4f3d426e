package testreport

import (
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A format reads one tool's output.
type format interface {
	// read reports whether the line is the tool's own, which hides it from the
	// other formats: a failing test may quote anything.
	read(line string) bool
	// end settles a run that the output stopped in.
	end()
}

// A stream offers each line to the formats until one claims it.
type stream struct {
	xml     *printedXML
	formats []format
	owner   format // made the last claim, and so is asked first
}

func newStream(text, xml scope) *stream {
	s := &stream{xml: &printedXML{scope: xml}}
	found := &findings{scope: text}
	s.formats = []format{
		&goJSON{scope: text, findings: found},
		&goTest{run: run{scope: text}},
		&vitest{run: run{scope: text}},
		&jest{run: run{scope: text}},
		&pytest{run: run{scope: text}},
		&cargo{run: run{scope: text}},
		&nodeSpec{run: run{scope: text}},
		&tap{run: run{scope: text}},
		&mocha{run: run{scope: text}},
		s.xml,
		found,
	}
	return s
}

func (s *stream) read(whole string) {
	line := whole
	if len(line) > maxLine {
		line = strings.Clone(line[:maxLine])
	}
	offer := func(f format) bool {
		if f == s.xml {
			return f.read(whole)
		}
		return f.read(line)
	}
	if s.owner != nil && offer(s.owner) {
		return
	}
	for _, f := range s.formats {
		if f != s.owner && offer(f) {
			s.owner = f
			return
		}
	}
}

// match runs a pattern only on lines that a cheap check found likely.
func match(pattern lazy.Pattern, line string, likely bool) []string {
	if !likely {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}

// indented splits a line into the number of leading spaces and the rest.
func indented(line string) (int, string) {
	body := strings.TrimLeft(line, " ")
	return len(line) - len(body), body
}

// countBlanks adds a line to a count of the empty lines in a row.
func countBlanks(blanks int, line string) int {
	if line != "" {
		return 0
	}
	return blanks + 1
}

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func startsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

// number is zero for what is no count, or so large that sums could overflow.
func number(s string) int {
	n, err := strconv.ParseUint(s, 10, 30)
	if err != nil {
		return 0
	}
	return int(n)
}

// join puts sep between a and b if there are both.
func join(a, sep, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + sep + b
}

// An outline follows the titles of nested suites by their indentation.
type outline []heading

type heading struct {
	indent int
	path   string
}

// name closes the suites that indent leaves, and returns title's full name.
func (o *outline) name(indent int, title string) string {
	for n := len(*o); n > 0; n-- {
		if last := (*o)[n-1]; last.indent < indent {
			return last.path + " > " + title
		}
		*o = (*o)[:n-1]
	}
	return title
}

func (o *outline) open(indent int, title string) {
	if path := o.name(indent, title); len(*o) < maxDepth {
		*o = append(*o, heading{indent, path[:min(len(path), maxName)]})
	}
}
