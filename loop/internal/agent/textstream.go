package agent

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const (
	maxOutput = 16 << 10 // of the text in one event
	// An agent may print burst lines at once, and refill more at each tick, before its lines are joined.
	burst  = 2000
	refill = 2
	// finalLines is how much of plain output counts as a last message.
	finalLines = 20
	tailSize   = finalLines * maxOutput
)

// A textStream turns plain output into events and drops none of it. An event has one line while lines come slowly,
// as many lines as fit in a flood, or a piece of a very long line.
type textStream struct {
	kind        event.OutputKind
	show        func(event.AgentOutput)
	singleLines int    // how many more lines may each have an event of their own
	pending     []byte // what has not been shown yet
	tail        []byte // the end of all that was written
	lastWrite   awake.Time
}

func newTextStream(kind event.OutputKind, show func(event.AgentOutput)) *textStream {
	return &textStream{kind: kind, show: show, singleLines: burst}
}

func (s *textStream) Write(data []byte) (int, error) {
	s.tail = append(s.tail, data...)
	if len(s.tail) > 2*tailSize {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-tailSize:]...)
	}
	s.pending = append(s.pending, data...)
	s.lastWrite = awake.Now()
	s.showPending(false)
	return len(data), nil
}

// showPending shows what is ready. It keeps back a line that has not ended. In a flood it also keeps back lines that
// do not yet fill an event, unless now is set.
func (s *textStream) showPending(now bool) {
	rest := s.pending
	for now || s.singleLines > 0 || len(rest) > maxOutput {
		piece, after, found := s.cutPiece(rest)
		if !found {
			break
		}
		s.show(event.AgentOutput{Kind: s.kind, Text: string(piece)})
		s.singleLines = max(s.singleLines-1, 0)
		rest = after
	}
	s.pending = append(s.pending[:0], rest...)
}

// cutPiece cuts the text of one event off the start of data. It finds none in a short line that has not ended.
func (s *textStream) cutPiece(data []byte) (piece, after []byte, found bool) {
	findBreak := bytes.LastIndexByte
	if s.singleLines > 0 {
		findBreak = bytes.IndexByte
	}
	if end := findBreak(data[:min(len(data), maxOutput+1)], '\n'); end >= 0 {
		return data[:end], data[end+1:], true
	}
	if len(data) > maxOutput {
		end := pieceEnd(data)
		return data[:end], data[end:], true
	}
	return nil, data, false
}

// pieceEnd returns where to cut a long line: not inside a character or a short control sequence. Half of a sequence
// would be harmless, since the escape is removed later, but it would be seen.
func pieceEnd(line []byte) int {
	const reach = 64
	if i := bytes.LastIndexByte(line[maxOutput-reach:maxOutput], '\x1b'); i >= 0 {
		return maxOutput - reach + i
	}
	end := maxOutput
	for end > maxOutput-utf8.UTFMax && !utf8.RuneStart(line[end]) {
		end--
	}
	return end
}

// tick shows the lines that a flood has left waiting.
func (s *textStream) tick() {
	s.showPending(true)
	s.singleLines = min(s.singleLines+refill, burst)
}

// flush shows all that is left, even a line that has not ended.
func (s *textStream) flush() {
	s.showPending(true)
	s.show(event.AgentOutput{Kind: s.kind, Text: string(s.pending)})
	s.pending = s.pending[:0]
}

// lastLines returns the last n lines that were written.
func (s *textStream) lastLines(n int) string {
	tail := strings.TrimSpace(text.Clean(string(s.tail)))
	start := len(tail)
	for ; n > 0 && start >= 0; n-- {
		start = strings.LastIndexByte(tail[:start], '\n')
	}
	return tail[start+1:]
}

// finalLine returns the last line, or "" if the agent's other stream has clearly gone on after it. The two pipes keep
// no exact order, so a short delay does not count.
func (s *textStream) finalLine(other *textStream) string {
	if time.Duration(other.lastWrite-s.lastWrite) > awake.Tick {
		return ""
	}
	return s.lastLines(1)
}

// excerpt returns the output as one short line, for an error message.
func (s *textStream) excerpt() string { return text.Line(text.TrimMiddle(string(s.tail), 500), 500) }
