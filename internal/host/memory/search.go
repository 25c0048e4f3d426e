package memory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// DefaultLimit is how many observations a search returns if its Query has no Limit.
const DefaultLimit = 20

// A Query is a search. Any text is valid, and an empty one finds the latest observations.
type Query struct {
	Text  string `json:"text"`
	Type  Type   `json:"type,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

// Search returns the observations that have all of the words, or else those in
// which a word begins with any of them: the best first, and tool calls last.
func (d *DB) Search(q Query) ([]Observation, error) {
	if err := q.Type.Check(); err != nil && q.Type != "" {
		return nil, err
	}
	limit := min(cmp.Or(max(q.Limit, 0), DefaultLimit), maxResults)
	words := searchTerms(q.Text)
	if len(words) == 0 { // The index holds no punctuation, so the text is searched for as it is.
		const literal = `SELECT json FROM observations WHERE ?1 IN ('', type)
			AND (instr(json ->> 'title', ?2) OR instr(json ->> 'text', ?2)) ORDER BY time DESC, id DESC LIMIT ?3`
		return read[Observation](d.db, literal, q.Type, cleanLine(q.Text, maxTitle), limit)
	}
	// Only the latest matches are ranked, which bounds the cost of a common word.
	const ranked = `SELECT json FROM (
		SELECT id, bm25(words, 4, 1, 2) AS score FROM words CROSS JOIN observations ON id = words.rowid & ?1
		WHERE words MATCH ?2 AND ?3 IN ('', type) ORDER BY words.rowid DESC LIMIT 2000
	) JOIN observations USING (id) ORDER BY shelf = ?4, score, id DESC LIMIT ?5`
	found, err := read[Observation](d.db, ranked, idMask, strings.Join(words, " "), q.Type, toolCallTier, limit)
	if err != nil || len(found) > 0 {
		return found, err
	}
	return read[Observation](d.db, ranked, idMask, strings.Join(words, "* OR ")+"*", q.Type, toolCallTier, limit)
}

// Get returns the observations with these ids, in that order.
func (d *DB) Get(ids ...int64) ([]Observation, error) {
	if len(ids) > maxResults {
		return nil, problem.Usage("%d observations are too many to get at once", len(ids)).
			WithFix("ask for up to %d, or use `ralph-box memory export`", maxResults)
	}
	found, err := d.byID(ids)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if i == len(found) || found[i].ID != id {
			return nil, problem.Usage("the memory has no observation %d", id).
				WithFix("find its id with `ralph-box memory search`")
		}
	}
	return found, nil
}

// byID returns the observations with these ids in that order, and leaves out those that do not exist.
func (d *DB) byID(ids []int64) ([]Observation, error) {
	const query = "SELECT o.json FROM json_each(?) AS ids CROSS JOIN observations o ON o.id = ids.value " +
		"ORDER BY ids.key"
	return read[Observation](d.db, query, encode(ids))
}

// A Span asks for an observation with a number of those before and after it.
type Span struct {
	Anchor int64 `json:"anchor"` // the observation's id, or 0 for the latest
	Before int   `json:"before"`
	After  int   `json:"after"`
}

// Timeline returns a span in the order of time.
func (d *DB) Timeline(s Span) ([]Observation, error) {
	anchor, err := d.Search(Query{Limit: 1})
	if s.Anchor != 0 {
		anchor, err = d.Get(s.Anchor)
	}
	if err != nil || len(anchor) == 0 {
		return anchor, err
	}
	side := func(rest string, depth int) ([]Observation, error) {
		return read[Observation](d.db, "SELECT json FROM observations WHERE (time, id) "+rest+" LIMIT ?",
			anchor[0].Time.UnixNano(), anchor[0].ID, min(max(depth, 0), maxResults))
	}
	before, beforeErr := side("< (?, ?) ORDER BY time DESC, id DESC", s.Before)
	after, afterErr := side("> (?, ?) ORDER BY time, id", s.After)
	slices.Reverse(before)
	return slices.Concat(before, anchor, after), cmp.Or(beforeErr, afterErr)
}
