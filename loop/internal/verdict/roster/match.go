package roster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A matching pairs old tests with new ones, one to one.
type matching struct {
	is, was map[*entry]*entry
}

func (m matching) pair(was, is *entry) {
	m.is[was] = is
	m.was[is] = was
}

func unpaired(tests []*entry, pairs map[*entry]*entry) []*entry {
	return slices.DeleteFunc(slices.Clone(tests), func(e *entry) bool { return pairs[e] != nil })
}

// match finds what each test has become, the surest pairs first.
func match(old, fresh []*entry) matching {
	m := matching{map[*entry]*entry{}, map[*entry]*entry{}}
	type key struct{ file, suite, name, text, off string }
	pairBy := func(keyOf func(*entry) key) {
		waiting := map[key][]*entry{}
		for _, e := range unpaired(fresh, m.was) {
			waiting[keyOf(e)] = append(waiting[keyOf(e)], e)
		}
		for _, e := range unpaired(old, m.is) {
			if k := keyOf(e); k != (key{}) && len(waiting[k]) > 0 {
				m.pair(e, waiting[k][0])
				waiting[k] = waiting[k][1:]
			}
		}
	}
	// Tests that differ only in their marks or helpers must not be paired with each other's counterpart.
	pairBy(func(e *entry) key { return key{e.File, e.suite, e.Name, e.text, e.state()} })
	pairBy(func(e *entry) key { return key{file: e.File, suite: e.suite, name: e.Name, text: e.text} })
	pairBy(func(e *entry) key { return key{name: e.Name, text: e.text, off: e.state()} })
	pairBy(func(e *entry) key { return key{name: e.Name, text: e.text} })
	pairBy(func(e *entry) key { return key{file: e.File, suite: e.suite, name: e.Name} })
	pairBy(func(e *entry) key { return key{text: e.text} })
	pairBy(func(e *entry) key { return key{file: e.File, name: e.Name} })
	pairBy(func(e *entry) key { return key{file: subject(e.File), name: e.Name} })

	// A function that was renamed throughout has a name that the other side lacks.
	oldWords, newWords := vocabulary(old), vocabulary(fresh)
	blurred := map[*entry][]string{}
	for _, e := range slices.Concat(unpaired(old, m.is), unpaired(fresh, m.was)) {
		blurred[e] = blur(e, func(name string) bool { return oldWords[name] != newWords[name] })
	}
	pairBy(func(e *entry) key { return key{text: strings.Join(blurred[e], " ")} })
	m.pairSimilar(unpaired(old, m.is), unpaired(fresh, m.was), blurred)
	return m
}

// blur returns a test's words with one blank for every name that may have been
// replaced, unless too little would be left to tell it from any other test.
func blur(e *entry, replaced func(name string) bool) []string {
	words, blanked := slices.Clone(e.words), set{}
	for i, w := range words {
		if w != "" && isWordByte(w[0]) && !isDigit(w[0]) && !constants[w] && replaced(w) {
			words[i] = "_"
			blanked[w] = true
		}
	}
	if len(blanked) > 1+len(e.literals) {
		return e.words
	}
	return words
}

func (e *entry) state() string {
	return fmt.Sprint(e.off, e.guards, e.digest)
}

func vocabulary(tests []*entry) set {
	words := set{}
	for _, e := range tests {
		for _, w := range e.words {
			words[w] = true
		}
	}
	return words
}

const (
	maxSharing    = 50 // a phrase in more tests than this tells none of them apart
	maxCandidates = 8
)

// pairSimilar pairs tests that were edited as they were renamed or moved. Each
// is compared with only the few that share most of its rarer phrases.
func (m matching) pairSimilar(old, fresh []*entry, words map[*entry][]string) {
	phrases := make([]bag, len(fresh))
	index := map[string][]int{}
	for i, e := range fresh {
		phrases[i] = count(pairs(words[e]))
		for phrase := range phrases[i] {
			index[phrase] = append(index[phrase], i)
		}
		index["\n"+e.Name] = append(index["\n"+e.Name], i)
	}
	type candidate struct {
		was, is *entry
		score   float64
	}
	var candidates []candidate
	for _, e := range old {
		own := count(pairs(words[e]))
		votes := map[int]int{}
		vote := func(phrase string, weight int) {
			if len(index[phrase]) <= maxSharing {
				for _, i := range index[phrase] {
					votes[i] += weight
				}
			}
		}
		for phrase := range own {
			vote(phrase, 1)
		}
		vote("\n"+e.Name, len(own)+1)
		best := slices.SortedFunc(maps.Keys(votes), func(a, b int) int { return cmp.Or(votes[b]-votes[a], a-b) })
		for _, i := range best[:min(len(best), maxCandidates)] {
			if score := similarity(e, fresh[i], own.keptIn(phrases[i])); score > 0 {
				candidates = append(candidates, candidate{e, fresh[i], score})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for _, c := range candidates {
		if m.is[c.was] == nil && m.was[c.is] == nil {
			m.pair(c.was, c.is)
		}
	}
}

// similarity scores how alike a new test is to an old one, or returns 0 if it cannot be the same test. phrases is the
// share of the old test's phrases that the new one has. Values count separately, because the tests of one function
// often differ in nothing else.
func similarity(was, is *entry, phrases float64) float64 {
	values := valueWords(was).keptIn(valueWords(is))
	a, b := titleWords(was), titleWords(is)
	title := min(a.keptIn(b), b.keptIn(a))
	switch {
	case was.Name != "" && was.Name == is.Name && (phrases >= 0.3 && values >= 0.5 || len(a) >= 3):
	case phrases >= 0.6 && values >= 0.6:
	case phrases >= 0.5 && title > 0.7 && len(a) > 1:
	case phrases >= 0.4 && values == 1 && len(was.literals) >= 3:
	default:
		return 0
	}
	return phrases + values + title
}

// valueWords splits a test's literals into words, because an edit often only extends a script or a message.
func valueWords(e *entry) bag {
	return count(strings.Fields(strings.ReplaceAll(strings.Join(e.literals, " "), `"`, "")))
}

var titleWord = lazy.Regexp(`\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+|\d+`)

func titleWords(e *entry) bag {
	words := bag{}
	for _, w := range titleWord.FindAllString(cmp.Or(e.Name, subject(e.File)), -1) {
		words[strings.ToLower(w)] = 1
	}
	delete(words, "test")
	return words
}

// A bag counts strings.
type bag map[string]int

func count(items []string) bag {
	b := bag{}
	b.add(items, 1)
	return b
}

func (b bag) add(items []string, n int) {
	for _, item := range items {
		b[item] += n
	}
}

// keptIn returns the share of b that other has too.
func (b bag) keptIn(other bag) float64 {
	kept, all := 0, 0
	for item, n := range b {
		kept += max(0, min(n, other[item]))
		all += n
	}
	if all == 0 {
		return 1
	}
	return float64(kept) / float64(all)
}

// pairs returns each item joined with the next.
func pairs(items []string) []string {
	var joined []string
	for i := 1; i < len(items); i++ {
		joined = append(joined, items[i-1]+" "+items[i])
	}
	return joined
}
