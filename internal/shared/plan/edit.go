package plan

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A file is a plan as its own format has it. Each edit returns the new content, in that file's conventions. An index
// is that of a feature.
type file interface {
	edit(index int, c stateChange) ([]byte, error)
	add(features []Feature) ([]byte, error)
	context(index int, at Place) Context
}

type action uint8

const (
	markDone action = iota
	reopen
	block
	unblock
	skip
)

// A stateChange is an edit to the state of one feature.
type stateChange struct {
	action     action
	reason     string // for block
	iterations int    // the new number of iterations taken; negative to keep the old one
}

// MarkDone returns the plan with f done. iterations is the total number that it took.
func (p *Plan) MarkDone(f Feature, iterations int) (*Plan, error) {
	isDone := func(f Feature) bool { return f.Done }
	return p.edit(f, stateChange{action: markDone, iterations: iterations}, isDone)
}

// Reopen returns the plan with f neither done nor skipped.
func (p *Plan) Reopen(f Feature) (*Plan, error) {
	return p.edit(f, stateChange{action: reopen, iterations: -1}, Feature.IsOpen)
}

// Skip returns the plan with f given up. A feature that is done or skipped stays as it is.
func (p *Plan) Skip(f Feature) (*Plan, error) {
	if current, ok := p.Find(f); ok && !current.IsOpen() {
		return p, nil
	}
	isSkipped := func(f Feature) bool { return f.Skipped }
	return p.edit(f, stateChange{action: skip, iterations: -1}, isSkipped)
}

// Block returns the plan with f blocked. iterations is the total number that it has taken, or negative to keep the old
// number. A feature that is done or skipped stays as it is.
func (p *Plan) Block(f Feature, reason string, iterations int) (*Plan, error) {
	if current, ok := p.Find(f); ok && !current.IsOpen() {
		return p, nil
	}
	reason = oneLine(reason)
	if _, isBool := boolWords[strings.ToLower(reason)]; isBool || meansNone(reason) {
		reason = noReason // such a word would not be read back as a reason
	}
	isBlocked := func(f Feature) bool { return f.IsOpen() && f.BlockedReason == reason }
	return p.edit(f, stateChange{action: block, reason: reason, iterations: iterations}, isBlocked)
}

// Unblock returns the plan without f's block and its reason.
func (p *Plan) Unblock(f Feature) (*Plan, error) {
	before, _ := p.Find(f)
	return p.edit(f, stateChange{action: unblock, iterations: -1}, func(f Feature) bool {
		return f.BlockedReason == "" && f.Done == before.Done && f.Skipped == before.Skipped
	})
}

// edit changes the state of a feature and parses the result. It refuses the edit unless isAsWanted accepts the feature
// as it is read back, and nothing else in the plan has changed.
func (p *Plan) edit(f Feature, c stateChange, isAsWanted func(Feature) bool) (*Plan, error) {
	before, ok := p.Find(f)
	if !ok {
		return nil, fmt.Errorf("feature %s is no longer in the plan", f.ID)
	}
	i := before.Position - 1
	data, err := p.file.edit(i, c)
	if err != nil {
		return nil, err
	}
	edited, err := p.reread(data)
	if err != nil || !differOnlyInStateOf(i, p.Features, edited.Features) || !isAsWanted(edited.Features[i]) {
		return nil, p.unsafeEdit("feature "+before.ID, err)
	}
	return edited, nil
}

// differOnlyInStateOf reports whether two lists are equal, apart from the state of the feature at index i.
func differOnlyInStateOf(i int, before, after []Feature) bool {
	if len(before) != len(after) {
		return false
	}
	want := before[i]
	want.Done = after[i].Done
	want.Skipped = after[i].Skipped
	want.BlockedReason = after[i].BlockedReason
	want.IterationsTaken = after[i].IterationsTaken
	return reflect.DeepEqual(after[i], want) &&
		sameFeatures(before[:i], after[:i]) &&
		sameFeatures(before[i+1:], after[i+1:])
}

// reread returns the plan that a new version of the file is read as.
func (p *Plan) reread(data []byte) (*Plan, error) { return p.reading.parse(p.name, data, p.format) }

// unsafeEdit returns the error for an edit that did not read back as it should. err is from parsing, and may be nil.
func (p *Plan) unsafeEdit(what string, err error) error {
	if errors.Is(err, errTooLarge) || errors.Is(err, errTooMany) {
		return err
	}
	fix := "make this change by hand"
	if p.format == YAML {
		fix += "; if tasks share fields through an anchor, give each its own"
	}
	return problem.Usage("%s cannot be written without changing how the rest of the plan reads", what).
		WithFix("%s", fix)
}

func sameFeatures(a, b []Feature) bool { return reflect.DeepEqual(a, b) }
