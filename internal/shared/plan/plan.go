// Package plan reads a plan as people write it, in JSON, YAML or Markdown,
// picks the next feature, and edits it so that every other byte stays.
//
// JSON and YAML become one tree of nodes that know their place in the file;
// Markdown has a reader of its own. All take their names and words from
// vocabulary.go. Where a file can be read in two ways, the task stays open.
package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Plan is a parsed plan file. It never changes: edits return a new one.
type Plan struct {
	Features []Feature

	source   string
	encoding text.Encoding
	format   Format
	editor   editor
	warnings []string

	// Indexes into Features, ascending.
	byID, byDescription, byKey map[string][]int
	// openIDs counts the open features that bear each id.
	openIDs map[string]int
	// dangling are the ids that a checklist mentions and no feature has.
	dangling map[string]bool
}

// Bytes returns the file's content.
func (p *Plan) Bytes() []byte { return p.encoding.Encode(p.source) }

// Format returns the language that the file is in.
func (p *Plan) Format() Format { return p.format }

// Warnings names what may not have been read as its author meant it.
func (p *Plan) Warnings() []string { return slices.Clone(p.warnings) }

func (p *Plan) warnf(format string, args ...any) {
	const maxWarnings = 20
	if len(p.warnings) == maxWarnings {
		p.warnings = append(p.warnings, "there are more warnings")
	}
	if len(p.warnings) > maxWarnings {
		return
	}
	if warning := text.Line(fmt.Sprintf(format, args...), 300); !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}

// Counts is the state of a plan in numbers.
type Counts struct {
	Total   int `json:"total"`
	Done    int `json:"done"`
	Blocked int `json:"blocked"`
	Skipped int `json:"skipped"`
}

// Remaining is the number of features that are not done, blocked or skipped.
func (c Counts) Remaining() int { return c.Total - c.Done - c.Blocked - c.Skipped }

// IsComplete reports whether something is done and all the rest is skipped.
func (c Counts) IsComplete() bool { return c.Done > 0 && c.Done+c.Skipped == c.Total }

// Counts counts the features.
func (p *Plan) Counts() Counts {
	counts := Counts{Total: len(p.Features)}
	for _, f := range p.Features {
		switch {
		case f.Done:
			counts.Done++
		case f.Skipped:
			counts.Skipped++
		case f.Blocked():
			counts.Blocked++
		}
	}
	return counts
}

func (p *Plan) index() {
	n := len(p.Features)
	p.byID, p.byDescription, p.byKey = make(map[string][]int, n), make(map[string][]int, n), make(map[string][]int, n)
	p.openIDs = make(map[string]int, n)
	for i, f := range p.Features {
		p.byID[f.ID] = append(p.byID[f.ID], i)
		p.byDescription[f.Description] = append(p.byDescription[f.Description], i)
		p.byKey[f.Key()] = append(p.byKey[f.Key()], i)
		if f.IsOpen() {
			p.openIDs[f.ID]++
		}
		if twins := p.byID[f.ID]; len(twins) == 2 {
			p.warnf("features #%d and #%d have the same id, %s", twins[0]+1, f.Position, f.ID)
		}
	}
}

// Find returns today's version of a feature from an earlier read, wherever an
// edit has moved it. A reworded feature is still found if its id is its own.
func (p *Plan) Find(earlier Feature) (Feature, bool) {
	alike := p.byKey[earlier.Key()]
	if earlier.Unnamed {
		alike = p.byDescription[earlier.Description]
	} else if sameID := p.byID[earlier.ID]; len(sameID) == 1 {
		alike = sameID
	}
	if len(alike) == 0 {
		return Feature{}, false
	}
	was := earlier.Position - 1
	nearest, _ := slices.BinarySearch(alike, was)
	if nearest == len(alike) || nearest > 0 && was-alike[nearest-1] < alike[nearest]-was {
		nearest--
	}
	return p.Features[alike[nearest]], true
}

// Lookup returns the feature that a person names by its id, or as in #3 by
// its position.
func (p *Plan) Lookup(idOrPosition string) (Feature, error) {
	name := strings.TrimSpace(idOrPosition)
	if digits, ok := strings.CutPrefix(name, "#"); ok {
		if n, err := strconv.Atoi(digits); err == nil && n >= 1 && n <= len(p.Features) {
			return p.Features[n-1], nil
		}
	}
	var found Feature
	var positions []string
	for _, f := range p.Features {
		if f.ID == name || p.byID[name] == nil && strings.EqualFold(f.ID, name) {
			found, positions = f, append(positions, "#"+strconv.Itoa(f.Position))
		}
	}
	switch len(positions) {
	case 1:
		return found, nil
	case 0:
		return Feature{}, problem.Usage("there is no feature %q in the plan", name).
			WithFix("give an id, or a position from '#1' to '#%d'", len(p.Features))
	default:
		return Feature{}, problem.Usage("%d features have the id %q", len(positions), name).
			WithFix("give the position of one, in quotes: %s", text.List(positions))
	}
}

// Progress says how far the plan is.
func (c Counts) Progress() string {
	words := fmt.Sprintf("%d of %d done", c.Done, c.Total)
	if c.Blocked > 0 {
		words += fmt.Sprintf(", %d blocked", c.Blocked)
	}
	if c.Skipped > 0 {
		words += fmt.Sprintf(", %d skipped", c.Skipped)
	}
	return words
}
