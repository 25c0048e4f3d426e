package plan

import (
	"fmt"
	"html"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Text that would read as structure is written with character references,
// which Markdown shows as the characters.
var (
	reference  = lazy.Regexp(`&#\d{1,7};`)
	htmlMarkup = lazy.Regexp(`<(?:!|/?[A-Za-z][\w-]*[ />])|-->`)
)

// escape replaces the special characters in s with character references, and protects what already looks like one.
func escape(s, special string) string {
	var b strings.Builder
	for i, c := range s {
		if strings.ContainsRune(special, c) || strings.HasPrefix(s[i:], "&#") {
			fmt.Fprintf(&b, "&#%d;", c)
		} else {
			b.WriteRune(c)
		}
	}
	return b.String()
}

// escapeLine returns s as one line, with angle brackets escaped if it has something like HTML in it.
func escapeLine(s string) string {
	s = oneLine(s)
	if htmlMarkup.MatchString(s) {
		return escape(s, "<>")
	}
	return escape(s, "")
}

// escapeAll escapes every character to which the reader could give a meaning. That includes the first, which could
// start an id.
func escapeAll(s string) string {
	return escape(s, "<>~*`([:,;."+string([]rune(s + " ")[0]))
}

func unescape(s string) string {
	if !strings.Contains(s, "&#") {
		return s
	}
	return reference.ReplaceAllStringFunc(s, html.UnescapeString)
}

// plainText returns a piece of Markdown source as one line of valid UTF-8, with its character references resolved.
func plainText(s string) string { return oneLine(unescape(oneLine(text.ToUTF8(s)))) }
