package memory

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	// idBits is how much of a rowid in the full-text index is the observation's id.
	// The shelf is above it, so that a search can keep to one without reading the rest.
	idBits = 40
	idMask = 1<<idBits - 1

	maxTerms = 48
)

func (s shelf) start() int64 { return int64(s) << idBits }

// unspaced reports whether a letter's script puts no spaces between words.
func unspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// spaced makes each such letter a word, or the index would take a sentence for one.
func spaced(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unspaced(r) {
			b.WriteString(" " + string(r) + " ")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

var fillers = strings.Fields("a an and are as at be by can for from has have in is it its must not of on or should so that the this to when with")

// terms turns any text into FTS5 strings, in which nothing is an operator.
// Unspaced letters go in pairs. Fillers count only where there is nothing else.
func terms(s string) []string {
	words := strings.FieldsFunc(spaced(strings.ToLower(text.Head(s, maxText))), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	})
	pairs := func(i int) bool { return i >= 0 && i < len(words) && unspaced([]rune(words[i])[0]) }
	var telling, rest []string
	for i, word := range words {
		into := &telling
		switch {
		case pairs(i) && pairs(i+1):
			word += " " + words[i+1]
		case pairs(i) && pairs(i-1):
			continue
		case slices.Contains(fillers, word):
			into = &rest
		}
		if term := `"` + word + `"`; len(*into) < maxTerms && !slices.Contains(*into, term) {
			*into = append(*into, term)
		}
	}
	if len(telling) == 0 {
		return rest
	}
	return telling
}

// related returns what shares the rarest terms, on the shelves from low to high.
// BM25 would read every match of a common word; this reads only the latest few,
// and tells from how far back they reach how common the word is.
func (d *DB) related(terms []string, low, high shelf, limit int) ([]Observation, error) {
	const sample = 100
	var last float64
	if err := d.db.QueryRow("SELECT coalesce(max(id), 0) FROM observations").Scan(&last); err != nil {
		return nil, err
	}
	scores := map[int64]float64{}
	for _, term := range terms {
		ids, err := read[int64](d.db, "SELECT rowid & ? FROM words WHERE words MATCH ? AND rowid > ? AND rowid < ? ORDER BY rowid DESC LIMIT ?",
			idMask, term, low.start(), (high + 1).start(), sample)
		if err != nil {
			return nil, err
		}
		reach := last
		if len(ids) == sample {
			reach -= float64(slices.Min(ids) - 1)
		}
		for _, id := range ids {
			scores[id] += math.Log1p(reach / float64(len(ids)))
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
	return d.byID(best[:min(len(best), limit)])
}
