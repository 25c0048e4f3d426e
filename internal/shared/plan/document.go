package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A document is a text file that is being read or edited.
type document struct {
	source   string
	encoding text.Encoding
}

func decode(data []byte) document {
	source, encoding := text.Decode(data)
	return document{source, encoding}
}

// A splice replaces a span of the source with text.
type splice struct {
	span
	text string
}

func insert(at int, text string) splice { return splice{span{at, at}, text} }

func appendDeletions(splices []splice, spans ...span) []splice {
	for _, s := range spans {
		splices = append(splices, splice{span: s})
	}
	return splices
}

// with returns the content of the file after some splices.
func (d document) with(splices []splice) []byte {
	return d.encoding.Encode(d.spliced(span{0, len(d.source)}, splices))
}

// spliced returns a part of the source after some splices, which must not lie behind it.
func (d document) spliced(part span, splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	at := part.start
	for _, s := range splices {
		b.WriteString(d.source[at:max(at, s.start)])
		b.WriteString(s.text)
		at = max(at, s.end)
	}
	return b.String() + d.source[min(at, part.end):part.end]
}

// wholeLines widens a span to the lines that it touches, with the ending of the last.
func (d document) wholeLines(s span) span {
	return span{lineStart(d.source, s.start), nextLine(d.source, s.end)}
}

// timeLayouts are the ways in which planning tools write when a task was changed.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly, "01-02-2006 15:04",
}

// timeLike returns a time in the layout of an earlier one, or false if that is in no known layout.
func timeLike(earlier string, now time.Time) (string, bool) {
	for _, layout := range timeLayouts {
		if _, err := time.Parse(layout, earlier); err == nil {
			return now.Format(layout), true
		}
	}
	return "", false
}
