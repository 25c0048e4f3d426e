package follow

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
)

// These limits, in bytes, bound the forge's text in a prompt.
const (
	maxBody     = 32 << 10
	maxComments = 24 << 10
	maxTitle    = 200
)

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
