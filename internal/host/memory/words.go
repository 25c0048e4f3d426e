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
	// idBits is how much of a rowid in the full-text index is the observation's id. The tier is in the bits above it,
	// so that a search can keep to one tier without reading the rest.
	idBits = 40
	idMask = 1<<idBits - 1

	maxTerms = 48
)

// firstRowID returns where a tier's rows begin in the full-text index.
func (t tier) firstRowID() int64 { return int64(t) << idBits }

// isUnspaced reports whether a letter's script puts no spaces between words.
func isUnspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// addSpaces makes each letter of such a script a word of its own, or the index would take a sentence for one word.
func addSpaces(s string) string {
	var b strings.Builder
	for _, r := range s {
		if isUnspaced(r) {
			b.WriteString(" " + string(r) + " ")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

var stopWords = strings.Fields("a an and are as at be by can for from has have in is it its must not of on or " +
	"should so that the this to when with")

// searchTerms turns any text into quoted FTS5 strings, in which nothing is an operator. The letters of a script
// without spaces are searched for in pairs. Stop words count only where there is nothing else.
func searchTerms(s string) []string {
	words := strings.FieldsFunc(addSpaces(strings.ToLower(text.Head(s, maxText))), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	})
	unspacedAt := func(i int) bool { return i >= 0 && i < len(words) && isUnspaced([]rune(words[i])[0]) }
	var terms, stopTerms []string
	for i, word := range words {
		switch {
		case unspacedAt(i) && unspacedAt(i+1):
			terms = addTerm(terms, word+" "+words[i+1])
		case unspacedAt(i) && unspacedAt(i-1): // The pair before has this letter.
		case slices.Contains(stopWords, word):
			stopTerms = addTerm(stopTerms, word)
		default:
			terms = addTerm(terms, word)
		}
	}
	if len(terms) == 0 {
		return stopTerms
	}
	return terms
}

func addTerm(terms []string, words string) []string {
	term := `"` + words + `"`
	if len(terms) >= maxTerms || slices.Contains(terms, term) {
		return terms
	}
	return append(terms, term)
}

// related returns the observations of a tier that share the rarest of the terms. BM25 would read every match of a
// common word. This reads only the latest few, and tells how common the word is from how far back they reach.
func (d *DB) related(terms []string, t tier, limit int) ([]Observation, error) {
	const sample = 100
	const latestMatches = "SELECT rowid & ? FROM words WHERE words MATCH ? AND rowid > ? AND rowid < ? " +
		"ORDER BY rowid DESC LIMIT ?"
	var lastID float64
	if err := d.db.QueryRow("SELECT coalesce(max(id), 0) FROM observations").Scan(&lastID); err != nil {
		return nil, err
	}
	scores := map[int64]float64{}
	for _, term := range terms {
		ids, err := read[int64](d.db, latestMatches, idMask, term, t.firstRowID(), (t + 1).firstRowID(), sample)
		if err != nil {
			return nil, err
		}
		reach := lastID
		if len(ids) == sample {
			reach -= float64(slices.Min(ids) - 1)
		}
		for _, id := range ids {
			scores[id] += math.Log1p(reach / float64(len(ids)))
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a))
	})
	return d.byID(best[:min(len(best), limit)])
}
