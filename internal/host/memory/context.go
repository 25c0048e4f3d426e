package memory

import (
	"cmp"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A Format is how the text that Context returns is written.
type Format string

// These are the formats.
const (
	Inject   Format = "inject" // for a prompt, and the default
	Markdown Format = "markdown"
	JSON     Format = "json"
)

// A Request asks what is worth knowing before work on a feature.
type Request struct {
	Feature string `json:"feature,omitempty"` // the feature's id
	About   string `json:"about,omitempty"`   // the feature's words and files
	Budget  int    `json:"budget"`            // in tokens of four bytes
	Format  Format `json:"format,omitempty"`
	// IsOpen leaves out that the feature was ever accepted, since it is to be built or changed again.
	IsOpen bool `json:"-"`
}

// A section is a list of entries, the most useful first.
type section struct {
	name     string
	heading  string
	detailed int // how many entries are shown with their text
	entries  []entry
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
	sections, err := d.sections(cleanLine(r.Feature, maxName), searchTerms(r.About), r.IsOpen)
	if err != nil {
		return "", err
	}
	return layout.fill(sections, 4*min(r.Budget, 1<<20)), nil
}

// sections chooses the observations that bear on a feature, given its id and its search terms.
func (d *DB) sections(feature string, terms []string, isOpen bool) ([]section, error) {
	p := &picker{db: d, feature: feature, isOpen: isOpen, shown: map[[2]string]bool{}}
	// Each term costs a look-up, and the failures of other features are worth only a few.
	firstTerms := terms[:min(len(terms), 8)]

	failures := p.unique(p.ofFeature(failureTier, 5))
	lessons := p.unique(
		p.ofFeature(lessonTier, 3),
		p.related(terms, lessonTier, 40),
		p.ofFeature(lessonTier, 20),
		p.latest(lessonTier, 100),
	)
	history := p.unique(
		p.ofFeature(historyTier, 4),
		p.related(firstTerms, failureTier, 3),
		p.latest(failureTier, 3),
		p.latest(historyTier, 5),
	)
	toolCalls := groupToolCalls(slices.Concat(p.ofFeature(toolCallTier, 50), p.latest(toolCallTier, 50)))
	return []section{
		{name: "failures", heading: "Earlier failures of this feature", detailed: 3, entries: failures},
		{name: "lessons", heading: "Lessons and notes", detailed: 6, entries: lessons},
		{name: "history", heading: "Iterations and checkpoints", entries: history},
		{name: "routine", heading: "Recent tool calls", entries: toolCalls},
	}, p.err
}

// A picker reads the observations for one context. It keeps the first error, so that its calls can be listed.
type picker struct {
	db      *DB
	feature string
	isOpen  bool
	shown   map[[2]string]bool // by title and text
	err     error
}

func (p *picker) latest(t tier, limit int) []Observation {
	return p.query("SELECT json FROM observations WHERE shelf = ? ORDER BY time DESC, id DESC LIMIT ?", t, limit)
}

func (p *picker) ofFeature(t tier, limit int) []Observation {
	if p.feature == "" {
		return nil
	}
	const query = "SELECT json FROM observations WHERE feature = ? AND shelf = ? ORDER BY time DESC, id DESC LIMIT ?"
	return p.query(query, p.feature, t, limit)
}

func (p *picker) related(terms []string, t tier, limit int) []Observation {
	found, err := p.db.related(terms, t, limit)
	p.err = cmp.Or(p.err, err)
	return found
}

func (p *picker) query(query string, args ...any) []Observation {
	found, err := read[Observation](p.db.db, query, args...)
	p.err = cmp.Or(p.err, err)
	return found
}

// unique returns an entry for each observation whose words have not been shown yet. Agents repeat themselves.
func (p *picker) unique(lists ...[]Observation) (entries []entry) {
	for _, o := range slices.Concat(lists...) {
		saysAccepted := o.Type == RalphIteration && !slices.Contains(o.Concepts, rollbackConcept)
		if p.isOpen && o.Feature == p.feature && saysAccepted {
			continue
		}
		words := [2]string{o.Title, o.Text}
		if !p.shown[words] {
			p.shown[words] = true
			entries = append(entries, entryOf(o))
		}
	}
	return entries
}

// groupToolCalls returns one entry for each file or command, with the number of calls.
func groupToolCalls(calls []Observation) (entries []entry) {
	const shown = 12
	counted := map[int64]bool{}
	places := map[string]int{} // the index of each subject's entry
	for _, o := range calls {
		if counted[o.ID] {
			continue
		}
		counted[o.ID] = true
		subject := o.Title
		if len(o.Files) > 0 {
			subject = o.Files[0]
		}
		if _, known := places[subject]; !known {
			places[subject] = len(entries)
			entries = append(entries, entry{ID: o.ID, Type: o.Type, Source: o.Source, Title: subject})
		}
		entries[places[subject]].Times += o.Repeats + 1
	}
	return entries[:min(len(entries), shown)]
}
