// Package text makes untrusted output safe to show and small enough to keep.
package text

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// escape matches a terminal's control sequences (CSI) and commands (OSC).
var escape = lazy.Regexp(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)`)

// Clean returns valid UTF-8 with no control character but newline and tab.
func Clean(s string) string {
	if strings.Contains(s, "\x1b") {
		s = escape.ReplaceAllString(s, "")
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

// Head cuts s to at most limit bytes and marks the cut.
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

// Trim cleans s and keeps its start and end, at most limit bytes together.
func Trim(s string, limit int) string {
	excerpt := NewExcerpt(limit)
	_, _ = excerpt.Write([]byte(s))
	return excerpt.String()
}

// Indent puts prefix before every line, so that quoted text cannot pose as
// the structure around it.
func Indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n"+prefix)
}

// Code is Line as a Markdown code span, in which nothing is markup.
func Code(s string) string {
	if s = Line(s, 1000); s == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(s, "`", "'") + "`"
}

// List names the first few items and counts the rest.
func List(items []string) string {
	const shown = 8
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// Count puts a number before a noun, as in "1 feature" and "2 features".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration writes a time as 0.3s, 1m30s or 2h.
func Duration(d time.Duration) string {
	if d < time.Minute {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()), ".0") + "s"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.Round(time.Second).String())
}

// Dollars writes a sum to the cent, and a very small one so that it shows.
func Dollars(sum float64) string {
	if sum > 0 && sum < 0.01 {
		return fmt.Sprintf("$%.4f", sum)
	}
	return fmt.Sprintf("$%.2f", sum)
}
