package testreport

import (
	"strings"
)

// A format parses one tool's output, a line at a time. A test runner's format embeds a run, and adds its tests to that.
type format interface {
	// read takes the next line, and reports whether the line is the tool's own. Such a line is hidden from the other
	// formats, because a failing test may quote anything.
	read(line string) bool
	// end is called when the output ends, and finishes a run that was still open.
	end()
}

// A stream is the output of one command, or of one package of a workspace. It offers each line to the formats until one
// claims it.
type stream struct {
	history *history
	xml     *printedXML
	formats []format
	last    format // claimed the latest line that any did, and so is asked first
}

// newStream lists every format, in the order in which they are offered a line.
func newStream(text, xml scope) *stream {
	s := &stream{history: text.history, xml: &printedXML{scope: xml}}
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
		&unittest{run: run{scope: text}},
		&minitest{run: run{scope: text}},
		&ava{run: run{scope: text}},
		&mocha{run: run{scope: text}},
		s.xml,
		found,
	}
	return s
}

func (s *stream) read(whole string) {
	s.history.line++
	line := whole
	if len(line) > maxLine {
		line = strings.Clone(line[:maxLine])
	}
	offer := func(f format) bool {
		if f == s.xml { // a whole JUnit report may be one line
			return f.read(whole)
		}
		return f.read(line)
	}
	if s.last != nil && offer(s.last) {
		return
	}
	for _, f := range s.formats {
		if f != s.last && offer(f) {
			s.last = f
			return
		}
	}
}
