package plan

import (
	"encoding/json"
	"fmt"
	"strings"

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

// startOfEntry is where a member's key begins, or an item.
func (n *node) startOfEntry() int {
	if n.keySpan.end > 0 {
		return n.keySpan.start
	}
	return n.start
}

// gapBefore returns the white space before a place, without blank lines.
func (t *tree) gapBefore(at int) string {
	gap := t.source[len(strings.TrimRight(t.source[:at], " \t\r\n")):at]
	if start := lineStart(gap, len(gap)); start > 0 {
		return newline(t.source) + gap[start:]
	}
	return gap
}

// lineTo begins a new line and indents it to the column of a place.
func (t *tree) lineTo(at int) string {
	return newline(t.source) + strings.Repeat(" ", at-lineStart(t.source, at))
}

// layoutOf takes a list or an object that has something written in it.
func (t *tree) layoutOf(n *node) layout {
	own := n.own()
	first, last := own[0].startOfEntry(), own[len(own)-1].startOfEntry()
	switch {
	case n.isBlock && n.kind == object:
		return layout{between: t.lineTo(first)}
	case n.isBlock:
		dash := t.lineTo(n.start) + "-"
		dash += strings.Repeat(" ", max(len(t.lineTo(last))-len(dash), 1))
		return layout{opening: dash, between: dash}
	}
	gap := t.gapBefore(last)
	if len(own) == 1 && gap == "" && (t.format == YAML || strings.Contains(t.source, `": `)) {
		gap = " "
	}
	return layout{t.source[n.start:n.start+1] + t.gapBefore(first), "," + gap, t.gapBefore(n.end-1) + t.source[n.end-1:n.end]}
}

var commentAfter = lazy.Regexp(`^[ \t]*(,?)[ \t]*(//|#)`)

// extend appends entries to a list or an object. A comment after the last one
// stays on its line.
func (t *tree) extend(n *node, entries []string) []splice {
	own, between := n.own(), t.layoutOf(n).between
	end := own[len(own)-1].end
	added, endOfLine := between+strings.Join(entries, between), lineEnd(t.source, end)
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
	// Text that YAML reads as itself without quotes, between brackets too.
	plainYAML = lazy.Regexp(`^[A-Za-z]([\w ./()'-]*[\w.)])?$`)
	yamlWords = lazy.Regexp(`^(?i:true|false|null|yes|no|on|off|y|n)$`)
	// What JSON leaves as it is and YAML refuses, or takes for a new line.
	unprintable = lazy.Regexp(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)
	plainNumber = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?$`)
)

// word writes a text, quoted as like is, if like is a text.
func (t *tree) word(s string, like *node) string {
	var mark byte
	if like != nil && like.kind == word && like.end > like.start {
		mark = t.source[like.start]
	}
	switch {
	case t.format != YAML || mark == '"' || !plainYAML.MatchString(s) || yamlWords.MatchString(s):
		return quote(s)
	case mark == '\'':
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	default:
		return s
	}
}

// wordOrNumber leaves a number bare, unless like is a text.
func (t *tree) wordOrNumber(s string, like *node) string {
	if plainNumber.MatchString(s) && (like == nil || like.kind != word) {
		return s
	}
	return t.word(s, like)
}

// flag writes a truth as like does: true, "true", True, yes or 1.
func (t *tree) flag(value bool, like *node) string {
	words := map[bool]string{true: "true", false: "false"}
	if like == nil {
		return words[value]
	}
	old, ok := truthWords[strings.ToLower(like.text)]
	if !ok {
		return words[value]
	}
	s := inCaseOf(like.text, strings.Fields(truths[value])[old.place])
	if like.kind == word && like.end > like.start {
		if mark := t.source[like.start : like.start+1]; mark == `"` || mark == "'" {
			return mark + s + mark
		}
	}
	return s
}

// inCaseOf writes a word in capitals, or with one, if the model is.
func inCaseOf(model, s string) string {
	switch {
	case s == "" || model == "" || model[0] < 'A' || model[0] > 'Z':
		return s
	case model == strings.ToUpper(model):
		return strings.ToUpper(s)
	default:
		return strings.ToUpper(s[:1]) + s[1:]
	}
}

// quote writes a string for JSON and YAML alike, without the escapes for HTML,
// which hurt reading.
func quote(s string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return unprintable.ReplaceAllStringFunc(strings.TrimSuffix(b.String(), "\n"), func(c string) string {
		return fmt.Sprintf(`\u%04x`, []rune(c)[0])
	})
}
