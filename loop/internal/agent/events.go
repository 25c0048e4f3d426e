package agent

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// maxEvent is the longest JSON event that is read.
const maxEvent = 4 << 20

// events reads a stream with one JSON object on each line.
type events struct {
	each    func(e gjson.Result)
	skipped func() // an event was too long
	other   *plain // gets the lines that are no events

	state lineState
	line  []byte
}

type lineState int

const (
	atStart lineState = iota
	inEvent
	inLongEvent
	inText
)

func (s *events) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if s.state == atStart {
			if s.state = inText; piece[0] == '{' {
				s.state = inEvent
			}
		}
		switch {
		case s.state == inText:
			_, _ = s.other.Write(piece)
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

// flush ends the line.
func (s *events) flush() {
	switch {
	case s.state == inLongEvent:
		s.skipped()
	case json.Valid(s.line): // unlike gjson's check, it limits the depth
		s.each(gjson.ParseBytes(s.line))
	default:
		_, _ = s.other.Write(s.line)
	}
	s.state, s.line = atStart, s.line[:0]
}
