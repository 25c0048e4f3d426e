package plan

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// An editor says what to write, in the conventions of the file that it has read.
type editor interface {
	change(index int, c change) ([]splice, error)
	add(features []Feature) ([]splice, error)
}

type verb uint8

const (
	markDone verb = iota
	reopen
	block
	unblock
)

type change struct {
	verb
	reason     string
	iterations int // negative to leave them
}

// A splice puts text in the place of a span.
type splice struct {
	span
	text string
}

func insert(at int, text string) splice { return splice{span{at, at}, text} }

// MarkDone returns the plan with f done after so many iterations in all.
func (p *Plan) MarkDone(f Feature, iterations int) (*Plan, error) {
	return p.change(f, change{verb: markDone, iterations: iterations}, func(f Feature) bool { return f.Done })
}

// Reopen returns the plan with f neither done nor skipped.
func (p *Plan) Reopen(f Feature) (*Plan, error) {
	return p.change(f, change{verb: reopen, iterations: -1}, Feature.IsOpen)
}

// Block returns the plan with f blocked after so many iterations in all; a
// negative count leaves them. A feature that is done or skipped stays as it is.
func (p *Plan) Block(f Feature, reason string, iterations int) (*Plan, error) {
	if current, ok := p.Find(f); ok && !current.IsOpen() {
		return p, nil
	}
	reason = oneLine(reason)
	if _, isTruth := truthWords[strings.ToLower(reason)]; isTruth || isNothing(reason) {
		reason = noReason // or it would read back as no block
	}
	return p.change(f, change{block, reason, iterations}, func(f Feature) bool { return f.IsOpen() && f.BlockedReason == reason })
}

// Unblock returns the plan without f's block and its reason.
func (p *Plan) Unblock(f Feature) (*Plan, error) {
	before, _ := p.Find(f)
	return p.change(f, change{verb: unblock, iterations: -1}, func(f Feature) bool {
		return f.BlockedReason == "" && f.Done == before.Done && f.Skipped == before.Skipped
	})
}

// change reads its own work back, and refuses unless the feature is as wanted
// and nothing else differs.
func (p *Plan) change(f Feature, c change, isAsWanted func(Feature) bool) (*Plan, error) {
	before, ok := p.Find(f)
	if !ok {
		return nil, fmt.Errorf("feature %s is no longer in the plan", f.ID)
	}
	i := before.Position - 1
	splices, err := p.editor.change(i, c)
	if err != nil {
		return nil, err
	}
	edited, err := p.apply(splices)
	if err == nil && len(edited.Features) == len(p.Features) {
		want, after := before, edited.Features[i]
		want.Done, want.Skipped, want.BlockedReason, want.IterationsTaken = after.Done, after.Skipped, after.BlockedReason, after.IterationsTaken
		if isAsWanted(after) && reflect.DeepEqual(after, want) &&
			sameFeatures(edited.Features[:i], p.Features[:i]) && sameFeatures(edited.Features[i+1:], p.Features[i+1:]) {
			return edited, nil
		}
	}
	return nil, p.unsafeEdit("feature "+before.ID, err)
}

func (p *Plan) apply(splices []splice) (*Plan, error) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	at := 0
	for _, s := range splices {
		b.WriteString(p.source[at:max(at, s.start)])
		b.WriteString(s.text)
		at = max(at, s.end)
	}
	source := b.String() + p.source[at:]
	if len(p.encoding.Encode(source)) > maxBytes {
		return nil, errTooLarge
	}
	return parse(source, p.encoding, p.format)
}

func (p *Plan) unsafeEdit(what string, err error) error {
	if errors.Is(err, errTooLarge) || errors.Is(err, errTooMany) {
		return err
	}
	fix := "make this change by hand"
	if p.format == YAML {
		fix += "; if tasks share fields through an anchor, give each its own"
	}
	return problem.Usage("%s cannot be written without changing how the rest of the plan reads", what).WithFix("%s", fix)
}

func sameFeatures(a, b []Feature) bool { return reflect.DeepEqual(a, b) }
