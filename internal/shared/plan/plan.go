// Package plan reads a plan as people and planning tools write it. It picks the next feature, and edits the plan so
// that every other byte of the file stays as it is.
//
// JSON and YAML are parsed into one kind of tree, whose nodes know their position in the file (tree_*.go). Markdown has
// its own reader and editor (markdown_*.go). Both take the names of fields and the words for states from vocabulary.go.
// The formats of single tools build on those two (tool_*.go). Where a file can be read in two ways, the task stays
// open.
//
// A task is an entry as the file has it, and a Feature is what it is read as. Every edit is parsed again, and refused
// if it changed anything but what was asked.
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

	name    string
	data    []byte
	reading Reading
	format  Format
	file    file

	warnings []string
	choices  []string
	// unread describes open work that the file seems to have, in a shape from which no features were read.
	unread     string
	branchName string
	// precedence orders the features before their priority does, the lowest first. Most formats leave it nil.
	precedence []float64
	// groups has, for the id of each line or issue that only heads others, the ids of the features under it.
	groups map[string][]string

	// These hold indexes into Features, in ascending order.
	byID, byDescription, byKey map[string][]int
	// openIDs counts the open features that have each id.
	openIDs map[string]int
	// unknownIDs are the ids that the plan names as dependencies, and that no feature has.
	unknownIDs map[string]bool
	// holdsBack says of each feature whether the later phases wait for it.
	holdsBack []bool
	// currentPhase is the first phase with such a feature, or lastPhase.
	currentPhase int
}

// Bytes returns the file's content. For a plan that is a folder, that is its packed files.
func (p *Plan) Bytes() []byte { return p.data }

// Choices describes how the file was read, wherever it could honestly be read in another way.
func (p *Plan) Choices() []string { return slices.Clone(p.choices) }

// BranchName returns the branch on which the plan asks to be built, or "".
func (p *Plan) BranchName() string { return p.branchName }

// CheckUnderstood returns an error for a plan that looks complete only because its open work could not be read.
func (p *Plan) CheckUnderstood() error {
	if p.unread == "" || !p.Counts().IsComplete() {
		return nil
	}
	return errUnread(p.unread)
}

func errUnread(what string) error {
	return problem.Usage("%s, in a shape that is not understood", what).
		WithFix(`mark that as done, or write it as tasks, such as "- [ ] Say what to build" or %s`, examplePlan)
}

// Format returns the language that the file is in.
func (p *Plan) Format() Format { return p.format }

// Warnings describes what may not have been read as its author meant it.
func (p *Plan) Warnings() []string { return slices.Clone(p.warnings) }

func (p *Plan) warnf(format string, args ...any) {
	const maxWarnings = 20
	if len(p.warnings) == maxWarnings {
		p.warnings = append(p.warnings, "there are more warnings")
	}
	if len(p.warnings) > maxWarnings {
		return
	}
	warning := text.Line(fmt.Sprintf(format, args...), 300)
	if !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}

func (p *Plan) buildIndexes() {
	n := len(p.Features)
	p.byID = make(map[string][]int, n)
	p.byDescription = make(map[string][]int, n)
	p.byKey = make(map[string][]int, n)
	p.openIDs = make(map[string]int, n)
	for i, f := range p.Features {
		p.byID[f.ID] = append(p.byID[f.ID], i)
		p.byDescription[f.Description] = append(p.byDescription[f.Description], i)
		p.byKey[f.Key()] = append(p.byKey[f.Key()], i)
		if f.IsOpen() {
			p.openIDs[f.ID]++
		}
		if sameID := p.byID[f.ID]; len(sameID) == 2 {
			p.warnf("features #%d and #%d have the same id, %s", sameID[0]+1, f.Position, f.ID)
		}
	}
}

// Find returns the current version of a feature that was read earlier, wherever an edit has moved it. It also finds a
// reworded feature, if that has an id that no other feature has. Of several matches, it takes the nearest.
func (p *Plan) Find(earlier Feature) (Feature, bool) {
	matches := p.byKey[earlier.Key()]
	if earlier.Unnamed {
		matches = p.byDescription[earlier.Description]
	} else if sameID := p.byID[earlier.ID]; len(sameID) == 1 {
		matches = sameID
	}
	if len(matches) == 0 {
		return Feature{}, false
	}
	return p.Features[nearest(matches, earlier.Position-1)], true
}

// nearest returns the sorted value that is closest to target, or the higher of two that are equally close.
func nearest(sorted []int, target int) int {
	i, _ := slices.BinarySearch(sorted, target)
	if i == len(sorted) || i > 0 && target-sorted[i-1] < sorted[i]-target {
		return sorted[i-1]
	}
	return sorted[i]
}

// Lookup returns the feature that a person names by its id, or by its position as in "#3". A feature without an id can
// also be named by a number such as "1.2" that starts its description.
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
		if f.ID == name || p.byID[name] == nil && f.isAlsoCalled(name) {
			found = f
			positions = append(positions, "#"+strconv.Itoa(f.Position))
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
