// Package board records which box of a parallel run works on which feature, and queues the boxes that wait
// to land their work. It has no clock and starts nothing, so a simulation can drive it as a run does.
package board

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Board holds the boxes' features and the landing queue. The zero value is ready to use. It is not safe for
// concurrent use.
type Board struct {
	features map[int]plan.Feature // by box number
	queue    []int                // box numbers; only the first may land
}

// Free returns the features that a box may take, in the order in which they should be taken. It returns none while
// a box repairs failing gates, since other boxes would build on a broken project. A feature that is built alone waits
// for those before it, and those after it wait for it.
func (b *Board) Free(p *plan.Plan) (free []plan.Feature) {
	taken := map[int]bool{}
	for _, f := range b.features {
		if !f.InPlan() || f.Alone {
			return nil
		}
		// The user may have moved the feature since the box took it.
		if current, found := p.Find(f); found {
			taken[current.Position] = true
		}
	}
	for _, f := range p.Ready() {
		switch {
		case taken[f.Position]:
		case !f.Alone:
			free = append(free, f)
		case len(free) == 0 && len(b.features) == 0:
			return []plan.Feature{f}
		default:
			return free
		}
	}
	return free
}

// Take records that a box works on a feature.
func (b *Board) Take(box int, f plan.Feature) {
	if b.features == nil {
		b.features = map[int]plan.Feature{}
	}
	b.features[box] = f
}

// Release frees a box's feature and removes the box from the landing queue.
func (b *Board) Release(box int) {
	delete(b.features, box)
	b.Yield(box)
}

// Working counts the boxes that have a feature.
func (b *Board) Working() int { return len(b.features) }

// Queue adds a box to the landing queue, unless it is already there, and returns how many boxes are ahead of it.
func (b *Board) Queue(box int) (ahead int) {
	if !slices.Contains(b.queue, box) {
		b.queue = append(b.queue, box)
	}
	return slices.Index(b.queue, box)
}

// IsFirst reports whether a box is first in the landing queue, and so may land.
func (b *Board) IsFirst(box int) bool { return len(b.queue) > 0 && b.queue[0] == box }

// Yield removes a box from the landing queue. The box keeps its feature.
func (b *Board) Yield(box int) {
	b.queue = slices.DeleteFunc(b.queue, func(other int) bool { return other == box })
}
