package plan

import (
	"math"
	"slices"
)

// lastPhase is the current phase of a plan in which no feature holds a later phase back.
const lastPhase = math.MaxInt

// settlePhases decides for which features the later phases wait. Those are the open ones, with two exceptions. An
// optional feature holds nothing back. Neither does a blocked one that the author has gone past, which shows in a
// later phase that has work done.
func (p *Plan) settlePhases() {
	p.currentPhase = lastPhase
	p.holdsBack = make([]bool, len(p.Features))
	if !slices.ContainsFunc(p.Features, func(f Feature) bool { return f.Phase > 0 }) {
		return
	}
	p.followDependencies()

	reached := 0
	for _, f := range p.Features {
		if f.Done {
			reached = max(reached, f.Phase)
		}
	}
	canBeBuilt := make([]bool, len(p.Features))
	for _, f := range p.simulate(newPhaseGate(p)) { // nothing holds anything back yet
		canBeBuilt[f.Position-1] = true
	}
	for i, f := range p.Features {
		isGonePast := !canBeBuilt[i] && f.Phase < reached
		p.holdsBack[i] = f.Phase > 0 && f.IsOpen() && !f.IsOptional() && !isGonePast
		if p.holdsBack[i] {
			p.currentPhase = min(p.currentPhase, f.Phase)
		}
	}
}

// followDependencies moves a feature that depends on one of a later phase to that phase, since each would otherwise
// wait for the other.
func (p *Plan) followDependencies() {
	dependents := map[string][]int{}
	var latestFirst []int
	for i, f := range p.Features {
		for _, id := range f.DependsOn {
			dependents[id] = append(dependents[id], i)
		}
		latestFirst = append(latestFirst, i)
	}
	slices.SortStableFunc(latestFirst, func(a, b int) int { return p.Features[b].Phase - p.Features[a].Phase })
	isSettled := make([]bool, len(p.Features))
	for _, start := range latestFirst {
		phase := p.Features[start].Phase
		for stack := []int{start}; len(stack) > 0; {
			i := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if isSettled[i] {
				continue
			}
			isSettled[i] = true
			f := &p.Features[i]
			if f.Phase > 0 {
				f.Phase = phase
			}
			stack = append(stack, dependents[f.ID]...)
			delete(dependents, f.ID)
		}
	}
}

// A phaseGate lets waiting features through phase by phase, while a plan's order is worked out.
type phaseGate struct {
	plan    *Plan
	phases  []int         // those that are not over, in their order
	holders map[int]int   // by phase, how many features hold the later ones back
	waiting map[int][]int // by phase
}

func newPhaseGate(p *Plan) *phaseGate {
	g := &phaseGate{plan: p, holders: map[int]int{}, waiting: map[int][]int{}}
	for i, f := range p.Features {
		g.phases = append(g.phases, f.Phase)
		if p.holdsBack[i] {
			g.holders[f.Phase]++
		}
	}
	slices.Sort(g.phases)
	g.phases = slices.Compact(g.phases)
	return g
}

// wait has open return a value once a phase may begin.
func (g *phaseGate) wait(phase, value int) { g.waiting[phase] = append(g.waiting[phase], value) }

// finish takes the feature with an index for built.
func (g *phaseGate) finish(index int) {
	if g.plan.holdsBack[index] {
		g.holders[g.plan.Features[index].Phase]--
	}
}

// open returns the values of the phases that may begin, apart from those that it has returned before.
func (g *phaseGate) open() (values []int) {
	for len(g.phases) > 0 {
		phase := g.phases[0]
		values = append(values, g.waiting[phase]...)
		delete(g.waiting, phase)
		if g.holders[phase] > 0 {
			break
		}
		g.phases = g.phases[1:]
	}
	return values
}
