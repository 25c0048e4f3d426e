package testreport

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// matchIf returns the pattern's submatches in line, or nil. It runs the pattern only if likely is true, so that a cheap
// check can spare most lines the cost.
func matchIf(pattern lazy.Pattern, line string, likely bool) []string {
	if !likely {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}

// splitIndent splits a line into the number of leading spaces and the rest.
func splitIndent(line string) (int, string) {
	body := strings.TrimLeft(line, " ")
	return len(line) - len(body), body
}

// countBlanks returns the number of empty lines in a row, given that number before line.
func countBlanks(blanks int, line string) int {
	if line != "" {
		return 0
	}
	return blanks + 1
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func startsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

// parseCount returns 0 if s is not a count, or is so large that sums could overflow.
func parseCount(s string) int {
	n, err := strconv.ParseUint(s, 10, 30)
	if err != nil {
		return 0
	}
	return int(n)
}

// joinNonEmpty joins a and b, with sep between them if neither is empty.
func joinNonEmpty(a, sep, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + sep + b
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
		end := 0 // the index of the sequence's last byte
		switch after[0] {
		case '[':
			end = 1 + bytes.IndexFunc(after[1:], func(r rune) bool { return r >= '@' || r < ' ' })
		case ']':
			// The sequence ends in BEL, or in another: ESC and a backslash.
			end = bytes.IndexAny(after, "\a\x1b")
			if end < 0 {
				return out
			}
			if after[end] != '\a' {
				end--
			}
		case '(', ')':
			end = min(1, len(after)-1)
		}
		b = after[end+1:]
	}
}
