package plan

import (
	"cmp"
	"container/heap"
	"maps"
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

// Next returns the feature to build next. Of those that are open, not blocked and wait for no other, it is the first by
// priority and then by position.
func (p *Plan) Next() (Feature, bool) {
	var next Feature
	found := false
	for _, f := range p.Features {
		if (!found || rank(f.Priority) < rank(next.Priority)) && p.isReady(f) {
			next = f
			found = true
		}
	}
	return next, found
}

// Ready returns all the features that could be built now, in the order in which Next prefers them.
func (p *Plan) Ready() (ready []Feature) {
	for _, f := range p.Features {
		if p.isReady(f) {
			ready = append(ready, f)
		}
	}
	slices.SortStableFunc(ready, func(a, b Feature) int { return cmp.Compare(rank(a.Priority), rank(b.Priority)) })
	return ready
}

func (p *Plan) isReady(f Feature) bool {
	return f.IsOpen() && !f.Blocked() && p.UnmetDependencies(f) == nil
}

// BuildOrder returns the open features in the order in which they would be built if each succeeded. It leaves out those
// that are blocked, or that wait for one that is.
func (p *Plan) BuildOrder() []Feature {
	type entry struct {
		*Feature
		rank  float64
		unmet int
	}
	var queue []entry
	for i, f := range p.Features {
		if f.IsOpen() && !f.Blocked() {
			queue = append(queue, entry{Feature: &p.Features[i], rank: rank(f.Priority)})
		}
	}
	slices.SortFunc(queue, func(a, b entry) int { return cmp.Or(cmp.Compare(a.rank, b.rank), a.Position-b.Position) })

	var ready indexHeap
	waiting := map[string][]int{}
	for index, e := range queue {
		for _, id := range p.UnmetDependencies(*e.Feature) {
			waiting[id] = append(waiting[id], index)
			queue[index].unmet++
		}
		if queue[index].unmet == 0 {
			heap.Push(&ready, index)
		}
	}
	var order []Feature
	open := maps.Clone(p.openIDs)
	for ready.Len() > 0 {
		f := queue[heap.Pop(&ready).(int)].Feature
		order = append(order, *f)
		open[f.ID]--
		if open[f.ID] > 0 {
			continue
		}
		for _, index := range waiting[f.ID] {
			queue[index].unmet--
			if queue[index].unmet == 0 {
				heap.Push(&ready, index)
			}
		}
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
