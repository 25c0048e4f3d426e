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

// These are the most bytes that each kind of text may have. Cutting twice must give what cutting once does, or a record
// would change on its way through an export.
const (
	maxName     = 100
	maxTitle    = 200
	maxPath     = 300
	maxToolText = 1 << 10
	maxText     = 8 << 10
	maxPrompt   = 64 << 10
)

// These are the most items that a list may have.
const (
	maxItems     = 40  // files or concepts of a record
	maxToolItems = 4   // files or concepts of a tool call
	maxResults   = 500 // results of one query
)

// These say how many of the latest records are kept.
const (
	keptPrompts      = 300
	keptToolCalls    = 5_000
	keptRecords      = 10_000  // each of sessions, checkpoints and iterations
	keptObservations = 100_000 // The user's own are never dropped.
	pruneEvery       = 100     // observations
)

// clean removes control characters. It also replaces the Unicode separators that a model takes for a new line, and
// removes the marks that reverse text on a screen.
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

// cleanLine returns a text as one clean line of at most limit bytes.
func cleanLine(s string, limit int) string { return text.Line(clean(s), limit) }

// cleanText returns a clean text of at most limit bytes, which keeps its lines.
func cleanText(s string, limit int) string {
	s = clean(s)
	if len(s) > limit {
		s = text.TrimMiddle(s, limit)
	}
	return strings.TrimSpace(s)
}

// cleanNames makes each name a clean, short line.
func cleanNames(all ...*string) {
	for _, name := range all {
		*name = cleanLine(*name, maxName)
	}
}

// cleanList returns the first few distinct items, each as a clean line of at most limit bytes.
func cleanList(items []string, limit int) (kept []string) {
	for _, item := range items {
		item = cleanLine(item, limit)
		if item != "" && len(kept) < maxItems && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// normalizeTime sets a missing time to now, and converts it to UTC. It refuses a time that cannot be stored as
// nanoseconds.
func normalizeTime(t *time.Time) error {
	if t.IsZero() {
		*t = time.Now()
	}
	*t = t.UTC()
	if t.Year() < 1970 || t.Year() > 2200 {
		return problem.Usage("the time %s is out of range", t.Format(time.RFC3339)).
			WithFix("give one between 1970 and 2200")
	}
	return nil
}

// normalizeOrigin normalizes a record's time, and sets a missing source to Loop. It refuses an unknown source.
func normalizeOrigin(t *time.Time, s *Source) error {
	if err := normalizeTime(t); err != nil {
		return err
	}
	*s = cmp.Or(*s, Loop)
	if *s != Loop && *s != Agent && *s != User {
		return problem.Usage("%.40q is no source", *s).WithFix("use loop, agent or user")
	}
	return nil
}
