package plan

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A layout is the punctuation of a list or an object, with its white space.
type layout struct{ opening, between, closing string }

var (
	inlineList   = layout{"[", ", ", "]"}
	inlineObject = layout{"{", ", ", "}"}
)

func (l layout) join(items []string) string {
	return l.opening + strings.Join(items, l.between) + l.closing
}

// startOfEntry returns the offset of a member's key, or of a list item.
func (n *node) startOfEntry() int {
	if n.keySpan.end > 0 {
		return n.keySpan.start
	}
	return n.start
}

// spaceBefore returns the white space before an offset, without blank lines.
func (t *tree) spaceBefore(at int) string {
	gap := t.source[len(strings.TrimRight(t.source[:at], " \t\r\n")):at]
	if start := lineStart(gap, len(gap)); start > 0 {
		return newline(t.source) + gap[start:]
	}
	return gap
}

// newLineAlignedWith returns a line ending, and the indentation that reaches the column of an offset.
func (t *tree) newLineAlignedWith(at int) string {
	return newline(t.source) + strings.Repeat(" ", at-lineStart(t.source, at))
}

// layoutOf returns the layout of a list or an object, which must have at least one child of its own.
func (t *tree) layoutOf(n *node) layout {
	own := n.ownChildren()
	first := own[0].startOfEntry()
	last := own[len(own)-1].startOfEntry()
	switch {
	case n.isBlock && n.kind == objectKind:
		return layout{between: t.newLineAlignedWith(first)}
	case n.isBlock:
		dash := t.newLineAlignedWith(n.start) + "-"
		dash += strings.Repeat(" ", max(len(t.newLineAlignedWith(last))-len(dash), 1))
		return layout{opening: dash, between: dash}
	}
	gap := t.spaceBefore(last)
	if len(own) == 1 && gap == "" && (t.format == YAML || strings.Contains(t.source, `": `)) {
		gap = " "
	}
	return layout{
		opening: t.source[n.start:n.start+1] + t.spaceBefore(first),
		between: "," + gap,
		closing: t.spaceBefore(n.end-1) + t.source[n.end-1:n.end],
	}
}

var commentAfter = lazy.Regexp(`^[ \t]*(,?)[ \t]*(//|#)`)

// appendEntries appends entries to a list or an object. A comment after the last one
// stays on its line.
func (t *tree) appendEntries(n *node, entries []string) []splice {
	own := n.ownChildren()
	between := t.layoutOf(n).between
	end := own[len(own)-1].end
	added := between + strings.Join(entries, between)
	endOfLine := lineEnd(t.source, end)
	comment := commentAfter.FindStringSubmatch(t.source[end:endOfLine])
	switch {
	case n.isBlock:
		return []splice{insert(endOfLine, added)}
	case comment == nil || !strings.ContainsAny(between, "\r\n"):
		return []splice{insert(end, added)}
	case comment[1] == ",":
		return []splice{insert(endOfLine, added[1:]+",")}
	default:
		return []splice{insert(end, ","), insert(endOfLine, added[1:])}
	}
}

var (
	// plainYAML matches text that YAML reads as itself without quotes, even between brackets.
	plainYAML = lazy.Regexp(`^[A-Za-z]([\w ./()'-]*[\w.)])?$`)
	// yamlWords matches the exceptions, which YAML reads as booleans or null.
	yamlWords = lazy.Regexp(`^(?i:true|false|null|yes|no|on|off|y|n)$`)
	// unprintable matches the characters that JSON does not escape, and that YAML refuses or reads as a line break.
	unprintable = lazy.Regexp(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)
	plainNumber = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?$`)
)

// quoteOf returns the quotation mark that a string in the file begins with, or "". n may be nil.
func (t *tree) quoteOf(n *node) string {
	if n == nil || n.kind != stringKind || n.end <= n.start {
		return ""
	}
	if first := t.source[n.start : n.start+1]; first == `"` || first == "'" {
		return first
	}
	return ""
}

// formatString writes a string, with the same quotes as like if that is possible. like may be nil.
func (t *tree) formatString(s string, like *node) string {
	mark := t.quoteOf(like)
	switch {
	case t.format != YAML || mark == `"` || !plainYAML.MatchString(s) || yamlWords.MatchString(s):
		return quote(s)
	case mark == "'":
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	default:
		return s
	}
}

// formatScalar writes s as a number if it is one and like is not a string. Otherwise it writes a string.
func (t *tree) formatScalar(s string, like *node) string {
	if plainNumber.MatchString(s) && (like == nil || like.kind != stringKind) {
		return s
	}
	return t.formatString(s, like)
}

// formatBool writes a boolean in the style of like, such as true, "true", True, yes or 1. like may be nil.
func (t *tree) formatBool(value bool, like *node) string {
	if like == nil || !like.isBool() {
		return strconv.FormatBool(value)
	}
	word := strings.ToLower(like.text)
	if old := boolWords[word]; old.value != value {
		word = old.opposite
	}
	mark := t.quoteOf(like)
	return mark + matchCase(like.text, word) + mark
}

// matchCase returns s in capitals, or with a first capital, if model is written that way.
func matchCase(model, s string) string {
	switch {
	case s == "" || model == "" || model[0] < 'A' || model[0] > 'Z':
		return s
	case model == strings.ToUpper(model):
		return strings.ToUpper(s)
	default:
		_, size := utf8.DecodeRuneInString(s)
		return strings.ToUpper(s[:size]) + s[size:]
	}
}

// quote writes a string that is valid in both JSON and YAML.
func quote(s string) string {
	return unprintable.ReplaceAllStringFunc(jsonString(s), func(c string) string {
		return fmt.Sprintf(`\u%04x`, []rune(c)[0])
	})
}
