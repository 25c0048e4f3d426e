package lessons

import (
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

var (
	// blockMarks would make a list item hold a heading, a quote, a list or a fence.
	blockMarks = lazy.Regexp(`^(?: |(?:#+|[*+-]|\d+[.)])(?: |$)|>|~~~+)+`)
	// activeMarks begin HTML, a link, an image or an import. One may be escaped already.
	activeMarks = lazy.Regexp(`\\?([\\<\[@])`)
	// clearSpans matches a line in which every Markdown parser finds the same code spans.
	clearSpans = lazy.Regexp("^(?:[^`]*|(?:[^`]* |[(\"]?)`[^` ](?:[^`]*[^` ])?`" +
		"(?:[^`]* [(\"]?`[^` ](?:[^`]*[^` ])?`)*[^`]*)$")
)

// stripMarkup makes an agent's words one line that is only words and code spans, and that hides nothing from a
// reviewer.
func stripMarkup(words string) string {
	dropInvisible := func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}
	line := text.Line(strings.Map(dropInvisible, words), len(words))
	if !clearSpans.MatchString(line) {
		line = strings.ReplaceAll(line, "`", "")
	}
	parts := strings.Split(blockMarks.ReplaceAllString(line, ""), "`")
	for i, part := range parts {
		if i%2 == 0 {
			parts[i] = activeMarks.ReplaceAllString(part, `\$1`)
		} else { // A code span has no escapes, and an @ after a space may be taken for an import.
			parts[i] = strings.ReplaceAll(part, " @", "` `@")
		}
	}
	return strings.TrimSpace(strings.Join(parts, "`"))
}
