package testreport

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A Parser reads the output of one command, in bounded memory. It is not told
// which tools run. It is not safe for concurrent use.
type Parser struct {
	pending   []byte // the line so far
	main      *stream
	prefixed  map[string]*stream // by prefix, the packages of a workspace, whose lines interleave
	streams   []*stream          // all of the above
	histories []*history         // of each stream and each JUnit file

	// The same tests may be reported as text, as printed JUnit XML and in a JUnit file. These are kept apart so that
	// no test is counted twice.
	text, printedXML, fileXML *results
}

// NewParser returns a Parser for a command that runs in the folder root.
func NewParser(root string) *Parser {
	p := &Parser{
		prefixed:   map[string]*stream{},
		text:       newResults(root),
		printedXML: newResults(root),
		fileXML:    newResults(root),
	}
	p.main = p.newStream("")
	return p
}

// Write takes the next piece of stdout and stderr. It never fails.
func (p *Parser) Write(b []byte) (int, error) {
	for piece := range bytes.Lines(b) {
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		// A whole JUnit report may come as one line.
		p.pending = append(p.pending, piece[:min(len(piece), maxPrintedXML-len(p.pending))]...)
		if ended {
			p.flush()
		}
	}
	return len(b), nil
}

// ReadFile adds a report file, which is JUnit XML, TRX or RSpec's JSON.
// If the file is damaged, the tests before the damage are kept.
func (p *Parser) ReadFile(r io.Reader) error {
	document, err := io.ReadAll(io.LimitReader(r, maxFileXML))
	if err != nil {
		return fmt.Errorf("read a test report: %w", err)
	}
	file := &history{}
	p.histories = append(p.histories, file)
	into := scope{results: p.fileXML, history: file}
	if bytes.HasPrefix(document, []byte("{")) {
		return readRSpec(document, into)
	}
	return readJUnit(document, into)
}

// Report ends the output, and returns what it said.
func (p *Parser) Report() Report {
	if len(p.pending) > 0 {
		p.flush()
	}
	for _, s := range p.streams {
		for _, f := range s.formats {
			f.end()
		}
	}
	report := merge(merge(p.text.report(), p.printedXML.report()), p.fileXML.report())
	report.TestsFailed = slices.ContainsFunc(p.histories, (*history).hasStandingFailure)
	report.HasErrors = p.text.hasErrors
	return report
}

// flush passes on the pending line. A carriage return, as in a progress bar, also starts a new line.
func (p *Parser) flush() {
	whole := strings.TrimRight(string(stripEscapes(p.pending)), "\r")
	p.pending = p.pending[:0]
	for line := range strings.SplitSeq(whole, "\r") {
		s, line := p.route(line)
		s.read(strings.TrimRight(line, " "))
	}
}

// These match the line with which pnpm or Turborepo starts a package's script. A prefix counts only after that line,
// because "a b: " could also be ordinary text.
var (
	pnpmStart  = lazy.Regexp(`^((\S+) [\w:.-]+)\$ \S`)
	turboStart = lazy.Regexp(`^(\S+:\S+): cache (?:miss|hit|bypass), `)
)

// route finds the stream that a line belongs to, and takes off its prefix.
func (p *Parser) route(line string) (*stream, string) {
	prefix, rest, ok := strings.Cut(line, ": ")
	if !ok {
		prefix = strings.TrimSuffix(line, ":")
	}
	if s := p.prefixed[prefix]; s != nil {
		return s, rest
	}

	head := line[:min(len(line), maxName)]
	if m := matchIf(pnpmStart, head, strings.Contains(head, "$ ")); m != nil {
		// pnpm shortens a long folder, which is then of no use.
		if strings.HasPrefix(m[2], "...") {
			m[2] = ""
		}
		p.addPrefix(m[1], m[2])
	} else if m := matchIf(turboStart, head, strings.HasPrefix(rest, "cache ")); m != nil {
		p.addPrefix(m[1], "")
	}
	return p.main, line
}

// addPrefix gives the lines with a prefix their own stream. dir is the folder of their package, if that is known.
func (p *Parser) addPrefix(prefix, dir string) {
	if p.prefixed[prefix] == nil && p.text.hasRoom(len(p.streams), maxStreams) {
		p.prefixed[strings.Clone(prefix)] = p.newStream(strings.Clone(dir))
	}
}

func (p *Parser) newStream(dir string) *stream {
	runs := &history{}
	p.histories = append(p.histories, runs)
	s := newStream(scope{p.text, dir, runs}, scope{p.printedXML, dir, runs})
	p.streams = append(p.streams, s)
	return s
}
