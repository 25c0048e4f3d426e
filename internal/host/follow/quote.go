package follow

import (
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
)

// These limits, in bytes, bound the forge's text in a prompt.
const (
	maxBody     = 32 << 10
	maxComments = 24 << 10
	maxTitle    = 200
)

// codeOrHidden matches Markdown's code, in its first group, or else what a forge does not show: an HTML comment, which
// may be left open, or the definition of a link that is used as a comment.
var codeOrHidden = lazy.Regexp("(?m)(^ {0,3}```[^`\n]*$(?s:.*?)^ {0,3}```|`[^`\n]+`)" +
	`|<!--(?s:.*?)(?:-->|\z)|^ {0,3}\[[^\]\n]*\]:[ \t]*(?:#|<>)[ \t].*$`)

// visible returns Markdown without what the forge hides. A maintainer who sets a label vouches only for what they see.
func visible(markdown string) string {
	return strings.TrimSpace(codeOrHidden.ReplaceAllString(printable(markdown), "$1"))
}

// printable takes out the characters that have no shape, in which a whole text can be hidden.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		isJoiner := r == '\u200c' || r == '\u200d' // which some scripts and emoji need
		if unicode.Is(unicode.Cf, r) && !isJoiner {
			return -1
		}
		return r
	}, text.Clean(s))
}

// quoteComments returns the comments that an agent may read: those of maintainers, and ralph-box's own answers.
func quoteComments(comments []forge.Comment) string {
	var quoted []string
	for _, c := range comments {
		if m, found := markOf(c); found && m.isTry() && c.Author.IsSelf {
			words, _, _ := strings.Cut(c.Body, signature)
			quoted = append(quoted, "ralph-box wrote:\n"+visible(words))
		} else if isFromMaintainer(c) {
			quoted = append(quoted, "The maintainer "+text.Line(c.Author.Name, 100)+" wrote:\n"+visible(c.Body))
		}
	}
	return text.TrimMiddle(strings.Join(quoted, "\n\n"), maxComments)
}

func paragraphs(all ...string) string {
	var kept []string
	for _, paragraph := range all {
		if paragraph != "" {
			kept = append(kept, paragraph)
		}
	}
	return strings.Join(kept, "\n\n")
}
