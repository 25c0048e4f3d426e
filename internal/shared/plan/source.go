package plan

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A span is a range of byte offsets in the source of a plan.
type span struct{ start, end int }

// shifted returns s moved forward by an offset.
func (s span) shifted(by int) span { return span{s.start + by, s.end + by} }

// group returns the span of a capture group in the result of FindStringSubmatchIndex. Group 0 is the whole match.
func group(match []int, n int) span { return span{match[2*n], match[2*n+1]} }

// describePosition returns the line and column of a byte offset, for a message.
func describePosition(source string, at int) string {
	before := source[:min(at, len(source))]
	line := strings.Count(before, "\n") + 1
	column := utf8.RuneCountInString(before[lineStart(before, at):]) + 1
	return fmt.Sprintf("line %d, column %d", line, column)
}

// lineStart returns the offset at which the line around an offset begins.
func lineStart(s string, at int) int { return strings.LastIndexAny(s[:min(at, len(s))], "\r\n") + 1 }

// lineEnd returns the offset of the next line ending, or the length of s.
func lineEnd(s string, at int) int {
	if n := strings.IndexAny(s[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(s)
}

// nextLine returns the offset at which the line after an offset begins, or the length of s.
func nextLine(s string, at int) int {
	end := lineEnd(s, at)
	if strings.HasPrefix(s[end:], "\r\n") {
		return end + 2
	}
	return min(end+1, len(s))
}

// newline returns the line ending of the first line of s.
func newline(s string) string {
	rest := s[lineEnd(s, 0):]
	switch {
	case rest == "":
		return "\n"
	case strings.HasPrefix(rest, "\r\n"):
		return "\r\n"
	default:
		return rest[:1]
	}
}

func oneLine(s string) string { return text.Line(s, math.MaxInt) }
