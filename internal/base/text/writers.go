package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// omissionNoteSize is the part of an Excerpt's limit that is reserved for the note on how much was left out.
const omissionNoteSize = 48

// An Excerpt is a writer that keeps the start and the end of a stream of any length.
type Excerpt struct {
	head, tail         []byte
	headSize, tailSize int
	total              int
}

// NewExcerpt returns an Excerpt of at most limit bytes. Two thirds of them hold the end of the stream, where tools
// print their result.
func NewExcerpt(limit int) *Excerpt {
	room := max(limit-omissionNoteSize, 0)
	return &Excerpt{headSize: room / 3, tailSize: room - room/3}
}

// Write implements io.Writer. It never fails.
func (e *Excerpt) Write(p []byte) (int, error) {
	e.total += len(p)
	toHead := min(e.headSize-len(e.head), len(p))
	e.head = append(e.head, p[:toHead]...)
	e.tail = append(e.tail, p[toHead:]...)
	if extra := len(e.tail) - e.tailSize; extra > 0 {
		e.tail = e.tail[:copy(e.tail, e.tail[extra:])]
	}
	return len(p), nil
}

// String returns what was kept, cleaned, and cut between lines if possible.
func (e *Excerpt) String() string {
	head, tail := string(e.head), string(e.tail)
	kept := head + tail
	if e.total > len(kept) {
		if i := strings.LastIndexByte(head, '\n'); i >= 0 {
			head = head[:i]
		}
		if _, rest, _ := strings.Cut(tail, "\n"); strings.TrimSpace(rest) != "" {
			tail = rest
		}
		kept = fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", head, e.total-len(head)-len(tail), tail)
	}
	// The usual replacement character has three bytes, and could take the result over the limit.
	return strings.Trim(Clean(strings.ToValidUTF8(kept, "?")), "\n")
}

// Lines is a writer that calls a function for each line. A line that is longer than the limit arrives in pieces, which
// bounds the memory that is used.
type Lines struct {
	each    func(line []byte)
	limit   int
	pending []byte
}

// NewLines returns a Lines that calls each. The slice that each is given is valid only during the call.
func NewLines(limit int, each func(line []byte)) *Lines {
	return &Lines{each: each, limit: limit}
}

// Write implements io.Writer. It never fails.
func (l *Lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		l.pending = append(l.pending, piece...)
		for len(l.pending) > l.limit {
			cut := l.limit
			for cut > max(l.limit-utf8.UTFMax, 1) && !utf8.RuneStart(l.pending[cut]) {
				cut--
			}
			l.each(l.pending[:cut])
			l.pending = l.pending[:copy(l.pending, l.pending[cut:])]
		}
		if ended {
			l.each(l.pending)
			l.pending = l.pending[:0]
		}
	}
	return len(p), nil
}

// Flush delivers a last line that had no newline.
func (l *Lines) Flush() {
	if len(l.pending) > 0 {
		l.each(l.pending)
		l.pending = l.pending[:0]
	}
}
