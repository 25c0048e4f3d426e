package criterion

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A Kind says what evidence can confirm a case.
type Kind string

// The kinds.
const (
	UI      Kind = "ui"
	API     Kind = "api"
	CLI     Kind = "cli"
	Unknown Kind = "unknown" // any evidence will do
)

var (
	kindPrefix = lazy.Regexp(`(?i)^[*_]*(ui|api|cli)[*_]*:`)
	kindWords  = map[Kind]lazy.Pattern{
		UI: lazy.Regexp(`(?i)\b((home ?)?page|button|click(ing|ed)?|form|browser|screen|dialog|modal|banner|` +
			`heading|menu|checkbox|dropdown|dashboard|sidebar|navigate|visible|tooltip)s?\b`),
		API: lazy.Regexp(`\b(GET|POST|PUT|PATCH|DELETE)\b|(?i:\b(api|endpoint|response|respond|status code|` +
			`(http|status) [1-5]\d\d)s?\b)`),
		CLI: lazy.Regexp("(?i)\\b(cli|command|stdout|stderr|stdin|terminal|print|exit)s?\\b|" +
			"\\brun(s|ning)? `|[ `]--[a-z]"),
	}
)

func proseCase(words string) Case { return Case{Text: strings.Join(strings.Fields(words), " ")} }

// Kind returns the kind of a case. For prose that is its prefix, such as "API:", or else the kind that
// most of its words suggest.
func (c Case) Kind() Kind {
	switch {
	case c.Command != nil:
		return CLI
	case c.Call != nil:
		return API
	case c.Visit != nil:
		return UI
	}
	if match := kindPrefix.FindStringSubmatch(c.Text); match != nil {
		return Kind(strings.ToLower(match[1]))
	}
	best, most := Unknown, 0
	for kind, words := range kindWords {
		if n := len(words.FindAllString(c.Text, -1)); n > most {
			best, most = kind, n
		} else if n == most {
			best = Unknown
		}
	}
	return best
}
