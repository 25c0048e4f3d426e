package plan

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"
	"sort"
)

// WaitsFor returns the ids of f's unmet dependencies. One on a skipped feature
// is met, or skipping would keep the plan from ever being complete.
func (p *Plan) WaitsFor(f Feature) []string {
	var unmet []string
	for _, id := range f.DependsOn {
		if p.openIDs[id] > 0 || p.byID[id] == nil {
			unmet = append(unmet, id)
		}
	}
	return unmet
}

// Next returns the open, unblocked feature that waits for no other, by
// priority and then by file order.
func (p *Plan) Next() (Feature, bool) {
	var next Feature
	found := false
	for _, f := range p.Features {
		if (!found || rank(f.Priority) < rank(next.Priority)) && p.isReady(f) {
			next, found = f, true
		}
	}
	return next, found
}

// Ready returns all the features that Next chooses among, its choice first.
func (p *Plan) Ready() (ready []Feature) {
	for _, f := range p.Features {
		if p.isReady(f) {
			ready = append(ready, f)
		}
	}
	slices.SortStableFunc(ready, func(a, b Feature) int { return cmp.Compare(rank(a.Priority), rank(b.Priority)) })
	return ready
}

func (p *Plan) isReady(f Feature) bool { return f.IsOpen() && !f.Blocked() && p.WaitsFor(f) == nil }

// Order returns the features as they would be built if each succeeded. Those
// that are blocked, or wait for one that is, are not among them.
func (p *Plan) Order() []Feature {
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

	var ready places
	waiting := map[string][]int{}
	for place, e := range queue {
		for _, id := range p.WaitsFor(*e.Feature) {
			waiting[id] = append(waiting[id], place)
			queue[place].unmet++
		}
		if queue[place].unmet == 0 {
			heap.Push(&ready, place)
		}
	}
	var order []Feature
	for open := maps.Clone(p.openIDs); ready.Len() > 0; {
		f := queue[heap.Pop(&ready).(int)].Feature
		order = append(order, *f)
		if open[f.ID]--; open[f.ID] > 0 {
			continue
		}
		for _, place := range waiting[f.ID] {
			if queue[place].unmet--; queue[place].unmet == 0 {
				heap.Push(&ready, place)
			}
		}
	}
	return order
}

// places is a heap of places in a queue.
type places struct{ sort.IntSlice }

func (h *places) Push(place any) { h.IntSlice = append(h.IntSlice, place.(int)) }

func (h *places) Pop() any {
	last := h.IntSlice[h.Len()-1]
	h.IntSlice = h.IntSlice[:h.Len()-1]
	return last
}
