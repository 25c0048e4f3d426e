// Package dispatch knows which box has which feature, and whose turn it is to
// land. It keeps no clock and starts nothing, so a simulation can drive it as a run does.
package dispatch

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// MaxClashes is how often one iteration's work may be sent back for clashing with
// what has landed. After that its box keeps the turn while the agent mends it,
// or a slow feature could lose every race.
const MaxClashes = 2

// A Board is not safe for concurrent use. The zero value is ready.
type Board struct {
	working map[int]plan.Feature // by box
	line    []int                // the first has the turn
}

// Free returns the features that a box may take, the best first. There are none
// while a box has work that is not in the plan: others would build on a red project.
func (b *Board) Free(p *plan.Plan) []plan.Feature {
	taken := map[int]bool{}
	for _, f := range b.working {
		if !f.InPlan() {
			return nil
		}
		if now, found := p.Find(f); found {
			taken[now.Position] = true
		}
	}
	return slices.DeleteFunc(p.Ready(), func(f plan.Feature) bool { return taken[f.Position] })
}

// Take gives a box a feature.
func (b *Board) Take(box int, f plan.Feature) {
	if b.working == nil {
		b.working = map[int]plan.Feature{}
	}
	b.working[box] = f
}

// Release takes a box's feature and its place in the line.
func (b *Board) Release(box int) {
	delete(b.working, box)
	b.Yield(box)
}

// Working counts the boxes that have a feature.
func (b *Board) Working() int { return len(b.working) }

// Queue puts a box at the end of the line, unless it is in it, and returns how
// many are ahead of it.
func (b *Board) Queue(box int) (ahead int) {
	if !slices.Contains(b.line, box) {
		b.line = append(b.line, box)
	}
	return slices.Index(b.line, box)
}

// HasTurn reports whether a box is the one that may land.
func (b *Board) HasTurn(box int) bool { return len(b.line) > 0 && b.line[0] == box }

// Yield takes a box out of the line.
func (b *Board) Yield(box int) {
	b.line = slices.DeleteFunc(b.line, func(other int) bool { return other == box })
}
