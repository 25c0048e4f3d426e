package memory

import (
	"cmp"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A Format is how a context is written.
type Format string

// The formats.
const (
	Inject   Format = "inject" // for a prompt, and the default
	Markdown Format = "markdown"
	JSON     Format = "json"
)

// A Request asks what is worth knowing before work on a feature.
type Request struct {
	Feature string `json:"feature,omitempty"` // its id
	About   string `json:"about,omitempty"`   // its words and files
	Budget  int    `json:"budget"`            // in tokens of four bytes
	Format  Format `json:"format,omitempty"`
}

// A section is entries in their order of worth, of which the first few get their text.
type section struct {
	name, heading string
	detailed      int
	entries       []entry
}

// Context returns an index of what bears on a feature, within the budget. It is
// empty if there is nothing, or no room for anything.
func (d *DB) Context(r Request) (string, error) {
	layout, known := layouts[cmp.Or(r.Format, Inject)]
	if !known {
		return "", problem.Usage("%.40q is no format", r.Format).WithFix("use inject, markdown or json")
	}
	if r.Budget <= 0 {
		return "", nil
	}
	sections, err := d.choose(line(r.Feature, maxName), terms(r.About))
	if err != nil {
		return "", err
	}
	return layout.fill(sections, 4*min(r.Budget, 1<<20)), nil
}

func (d *DB) choose(feature string, about []string) (sections []section, err error) {
	keep := func(found []Observation, failed error) []Observation {
		err = cmp.Or(err, failed)
		return found
	}
	latest := func(s shelf, limit int) []Observation {
		return keep(read[Observation](d.db, "SELECT json FROM observations WHERE shelf = ? ORDER BY time DESC, id DESC LIMIT ?", s, limit))
	}
	own := func(s shelf, limit int) []Observation {
		if feature == "" {
			return nil
		}
		return keep(read[Observation](d.db, "SELECT json FROM observations WHERE feature = ? AND shelf = ? ORDER BY time DESC, id DESC LIMIT ?", feature, s, limit))
	}
	seen := map[[2]string]bool{} // agents repeat themselves
	fresh := func(lists ...[]Observation) (entries []entry) {
		for _, o := range slices.Concat(lists...) {
			if said := [2]string{o.Title, o.Text}; !seen[said] {
				seen[said] = true
				entries = append(entries, entryOf(o))
			}
		}
		return entries
	}
	gist := about[:min(len(about), 8)] // each term costs a look-up, and other features' failures are worth few
	sections = []section{
		{"failures", "Earlier failures of this feature", 3, fresh(own(failures, 5))},
		{"lessons", "Lessons and notes", 6, fresh(own(lessons, 3), keep(d.related(about, lessons, lessons, 40)), own(lessons, 20), latest(lessons, 100))},
		{"history", "Iterations and checkpoints", 0, fresh(own(history, 4), keep(d.related(gist, failures, failures, 3)), latest(failures, 3), latest(history, 5))},
		{"routine", "Recent tool calls", 0, fold(slices.Concat(own(routine, 50), latest(routine, 50)))},
	}
	return sections, err
}

// fold gives one entry for each file or command.
func fold(calls []Observation) (entries []entry) {
	const shown = 12
	counted, places := map[int64]bool{}, map[string]int{}
	for _, o := range calls {
		if counted[o.ID] {
			continue
		}
		counted[o.ID] = true
		subject := cmp.Or(append(o.Files, o.Title)...)
		if _, known := places[subject]; !known {
			places[subject] = len(entries)
			entries = append(entries, entry{ID: o.ID, Type: o.Type, Source: o.Source, Title: subject})
		}
		entries[places[subject]].Times += o.Repeats + 1
	}
	return entries[:min(len(entries), shown)]
}
