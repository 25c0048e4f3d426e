package agent

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// maxEvent is the longest JSON event that is read.
const maxEvent = 4 << 20

// An eventStream reads output that has one JSON object on each line.
type eventStream struct {
	onEvent   func(e gjson.Result)
	onSkipped func()      // is called for an event that is too long
	text      *textStream // gets the lines that are no events

	state lineState
	line  []byte
}

// A lineState says what the current line is, as far as it has been read.
type lineState int

const (
	atStart lineState = iota
	inEvent
	inLongEvent
	inText
)

func (s *eventStream) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if s.state == atStart {
			s.state = inText
			if piece[0] == '{' {
				s.state = inEvent
			}
		}
		switch {
		case s.state == inText:
			_, _ = s.text.Write(piece)
		case s.state == inEvent && len(s.line)+len(piece) <= maxEvent:
			s.line = append(s.line, piece...)
		default:
			s.state = inLongEvent
		}
		if piece[len(piece)-1] == '\n' {
			s.flush()
		}
	}
	return len(data), nil
}

// flush ends the current line.
func (s *eventStream) flush() {
	switch {
	case s.state == inLongEvent:
		s.onSkipped()
	case json.Valid(s.line): // unlike gjson's check, this one limits the depth
		s.onEvent(gjson.ParseBytes(s.line))
	default:
		_, _ = s.text.Write(s.line)
	}
	s.state = atStart
	s.line = s.line[:0]
}
