package testreport

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A Parser reads the output of one command, in bounded memory. It is not told
// which tools run. It is not safe for concurrent use.
type Parser struct {
	pending  []byte
	main     *stream
	prefixed map[string]*stream // a workspace's packages, whose lines interleave
	streams  []*stream

	// One run can be told in all three ways, so they are kept apart.
	text, printedXML, filedXML *results
}

// NewParser returns a Parser for a command that runs in the folder root.
func NewParser(root string) *Parser {
	p := &Parser{
		prefixed: map[string]*stream{},
		text:     newResults(root), printedXML: newResults(root), filedXML: newResults(root),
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

// ReadJUnit adds a report file. Of a damaged one it keeps what came before.
func (p *Parser) ReadJUnit(r io.Reader) error {
	document, err := io.ReadAll(io.LimitReader(r, maxFiledXML))
	if err != nil {
		return fmt.Errorf("read JUnit report: %w", err)
	}
	return readJUnit(document, scope{results: p.filedXML})
}

// Report takes the output to have ended, and returns what it said.
func (p *Parser) Report() Report {
	if len(p.pending) > 0 {
		p.flush()
	}
	for _, s := range p.streams {
		for _, f := range s.formats {
			f.end()
		}
	}
	return merge(merge(p.text.report(), p.printedXML.report()), p.filedXML.report())
}

func (p *Parser) flush() {
	whole := strings.TrimRight(string(stripEscapes(p.pending)), "\r")
	p.pending = p.pending[:0]
	for line := range strings.SplitSeq(whole, "\r") {
		s, line := p.route(line)
		s.read(strings.TrimRight(line, " "))
	}
}

// A prefix counts only once it has been announced, since "a b: " is also prose.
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
	if m := match(pnpmStart, head, strings.Contains(head, "$ ")); m != nil {
		// pnpm shortens a long folder, which then tells nothing.
		if strings.HasPrefix(m[2], "...") {
			m[2] = ""
		}
		p.announce(m[1], m[2])
	} else if m := match(turboStart, head, strings.HasPrefix(rest, "cache ")); m != nil {
		p.announce(m[1], "")
	}
	return p.main, line
}

func (p *Parser) announce(prefix, dir string) {
	switch {
	case p.prefixed[prefix] != nil:
	case len(p.streams) < maxStreams:
		p.prefixed[strings.Clone(prefix)] = p.newStream(strings.Clone(dir))
	default:
		p.text.partial = true
	}
}

func (p *Parser) newStream(dir string) *stream {
	s := newStream(scope{p.text, dir}, scope{p.printedXML, dir})
	p.streams = append(p.streams, s)
	return s
}

// stripEscapes removes terminal sequences in place. Unlike text.Clean it knows
// the "ESC ( B" that mypy prints, and is fast enough for every line.
func stripEscapes(b []byte) []byte {
	out := b[:0]
	for {
		before, after, found := bytes.Cut(b, []byte{0x1b})
		out = append(out, before...)
		if !found || len(after) == 0 {
			return out
		}
		end := 0
		switch after[0] {
		case '[':
			end = 1 + bytes.IndexFunc(after[1:], func(r rune) bool { return r >= '@' || r < ' ' })
		case ']':
			// The sequence ends in BEL, or in another: ESC and a backslash.
			if end = bytes.IndexAny(after, "\a\x1b"); end < 0 {
				return out
			} else if after[end] != '\a' {
				end--
			}
		case '(', ')':
			end = min(1, len(after)-1)
		}
		b = after[end+1:]
	}
}
