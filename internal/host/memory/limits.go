package memory

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Sizes, in bytes. Cutting twice must give what cutting once does, or a record
// would change on its way through an export.
const (
	maxName     = 100
	maxTitle    = 200
	maxPath     = 300
	maxToolText = 1 << 10
	maxText     = 8 << 10
	maxPrompt   = 64 << 10
)

// Numbers.
const (
	maxItems     = 40 // files or concepts of a record
	maxToolItems = 4
	maxResults   = 500 // of one reading

	keptPrompts      = 300
	keptToolCalls    = 5_000
	keptRecords      = 10_000  // each of sessions, checkpoints and iterations
	keptObservations = 100_000 // the user's own are never dropped
	pruneEvery       = 100     // observations
)

// clean also deals with what a model takes for a new line, and with what turns
// the text around on a screen.
func clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\u2028' || r == '\u2029':
			return '\n'
		case unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text.Clean(s))
}

func line(s string, limit int) string { return text.Line(clean(s), limit) }

func block(s string, limit int) string {
	if s = clean(s); len(s) > limit {
		s = text.Trim(s, limit)
	}
	return strings.TrimSpace(s)
}

func names(all ...*string) {
	for _, name := range all {
		*name = line(*name, maxName)
	}
}

func list(items []string, limit int) (kept []string) {
	for _, item := range items {
		if item = line(item, limit); item != "" && len(kept) < maxItems && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// stamp sets a missing time, and refuses one that nanoseconds cannot hold.
func stamp(t *time.Time) error {
	if t.IsZero() {
		*t = time.Now()
	}
	if *t = t.UTC(); t.Year() < 1970 || t.Year() > 2200 {
		return problem.Usage("the time %s is out of range", t.Format(time.RFC3339)).WithFix("give one between 1970 and 2200")
	}
	return nil
}

func sign(s *Source) error {
	if *s = cmp.Or(*s, Loop); *s != Loop && *s != Agent && *s != User {
		return problem.Usage("%.40q is no source", *s).WithFix("use loop, agent or user")
	}
	return nil
}
