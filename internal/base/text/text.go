// Package text decodes, cleans and shortens text from outside the program, so that it is safe to show and small enough
// to keep. It also formats values for people.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// escapeSequence matches a terminal's control sequences (CSI) and commands (OSC).
var escapeSequence = lazy.Regexp(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)`)

// Clean returns s as valid UTF-8, without escape sequences and without control characters other than newline and tab.
func Clean(s string) string {
	if strings.Contains(s, "\x1b") {
		s = escapeSequence.ReplaceAllString(s, "")
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) {
			return -1
		}
		return r
	}, s)
}

// Line cleans s and folds it into one line of at most limit bytes.
func Line(s string, limit int) string {
	return Head(strings.Join(strings.Fields(Clean(s)), " "), limit)
}

// Head returns the start of s in at most limit bytes. It ends in "..." if anything was cut.
func Head(s string, limit int) string {
	const mark = "..."
	if len(s) <= limit {
		return s
	}
	end := max(limit-len(mark), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + mark
}

// TrimMiddle cleans s and, if it is longer than limit bytes, leaves out the middle.
func TrimMiddle(s string, limit int) string {
	excerpt := NewExcerpt(limit)
	_, _ = excerpt.Write([]byte(s))
	return excerpt.String()
}
