package plan

import (
	"cmp"
	"container/heap"
	"maps"
	"math"
	"slices"
	"sort"
)

// UnmetDependencies returns the ids of the unmet dependencies of f. A dependency on a skipped feature counts as met, or
// else skipping would keep the plan from ever being complete.
func (p *Plan) UnmetDependencies(f Feature) []string {
	var unmet []string
	for _, id := range f.DependsOn {
		if p.openIDs[id] > 0 || p.byID[id] == nil {
			unmet = append(unmet, id)
		}
	}
	return unmet
}

// WaitsForPhase reports whether an earlier phase than that of f has work left.
func (p *Plan) WaitsForPhase(f Feature) bool { return f.Phase > p.currentPhase }

func (p *Plan) isReady(f Feature) bool {
	return f.IsOpen() && !f.Blocked() && !p.WaitsForPhase(f) && p.UnmetDependencies(f) == nil
}

// A placeInOrder is where a feature stands among those that are ready.
type placeInOrder struct {
	precedence, rank float64
	index            int
}

func (p *Plan) placeOf(index int) placeInOrder {
	place := placeInOrder{rank: rank(p.Features[index].Priority), index: index}
	if place.rank == optionalRank {
		place.precedence = math.Inf(1)
	} else if p.precedence != nil {
		place.precedence = p.precedence[index]
	}
	return place
}

func (a placeInOrder) compare(b placeInOrder) int {
	return cmp.Or(cmp.Compare(a.precedence, b.precedence), cmp.Compare(a.rank, b.rank), a.index-b.index)
}

// inOrder returns the places of the features for which keep is true, sorted.
func (p *Plan) inOrder(keep func(Feature) bool) (places []placeInOrder) {
	for i, f := range p.Features {
		if keep(f) {
			places = append(places, p.placeOf(i))
		}
	}
	slices.SortFunc(places, placeInOrder.compare)
	return places
}

// Next returns the feature to build next. Of those that are open, not blocked and wait for no other, it is the first by
// priority and then by position.
func (p *Plan) Next() (Feature, bool) {
	places := p.inOrder(p.isReady)
	if len(places) == 0 {
		return Feature{}, false
	}
	return p.Features[places[0].index], true
}

// Ready returns all the features that could be built now, in the order in which Next prefers them. An optional one is
// among them only when no required one is.
func (p *Plan) Ready() (ready []Feature) {
	places := p.inOrder(p.isReady)
	for _, place := range places {
		if place.rank != optionalRank || places[0].rank == optionalRank {
			ready = append(ready, p.Features[place.index])
		}
	}
	return ready
}

// BuildOrder returns the open features in the order in which they would be built if each succeeded. It leaves out those
// that are blocked, or that wait for one that is.
func (p *Plan) BuildOrder() []Feature { return p.simulate(newPhaseGate(p)) }

// simulate is BuildOrder, with the gate that decides when a phase may begin.
func (p *Plan) simulate(gate *phaseGate) (order []Feature) {
	queue := p.inOrder(func(f Feature) bool { return f.IsOpen() && !f.Blocked() })

	// A turn is an index into queue. Each waits for its dependencies, and for its phase.
	var ready indexHeap
	waits := make([]int, len(queue))
	release := func(turns []int) {
		for _, turn := range turns {
			waits[turn]--
			if waits[turn] == 0 {
				heap.Push(&ready, turn)
			}
		}
	}
	dependents := map[string][]int{}
	for turn, place := range queue {
		f := p.Features[place.index]
		for _, id := range p.UnmetDependencies(f) {
			dependents[id] = append(dependents[id], turn)
			waits[turn]++
		}
		gate.wait(f.Phase, turn)
		waits[turn]++
	}
	release(gate.open())

	open := maps.Clone(p.openIDs)
	for ready.Len() > 0 {
		index := queue[heap.Pop(&ready).(int)].index
		f := p.Features[index]
		order = append(order, f)
		open[f.ID]--
		if open[f.ID] == 0 {
			release(dependents[f.ID])
		}
		gate.finish(index)
		release(gate.open())
	}
	return order
}

// indexHeap is a min-heap of indexes, for container/heap.
type indexHeap struct{ sort.IntSlice }

func (h *indexHeap) Push(index any) { h.IntSlice = append(h.IntSlice, index.(int)) }

func (h *indexHeap) Pop() any {
	last := h.IntSlice[h.Len()-1]
	h.IntSlice = h.IntSlice[:h.Len()-1]
	return last
}
