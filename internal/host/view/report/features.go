package report

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

func newFeature(f plan.Feature) *Feature {
	return &Feature{
		ID: f.ID, Type: f.Type, Description: f.Description, State: open, Reason: f.BlockedReason,
		DependsOn: append([]string{}, f.DependsOn...), Iterations: []*Iteration{}, Verdicts: []Verdict{},
	}
}

// joinPlan puts the plan's features first, and gives each its iterations. p may be nil.
func (r *Report) joinPlan(p *plan.Plan) {
	taken := r.Features
	r.Features = []*Feature{}
	if p != nil {
		for _, f := range p.Features {
			listed := newFeature(f)
			listed.State = stateOf(p, f)
			r.Features = append(r.Features, listed)
		}
		r.Counts = p.Counts()
	}
	for _, f := range taken {
		if position := positionOf(p, f); position > 0 {
			r.Features[position-1].Iterations = append(r.Features[position-1].Iterations, f.Iterations...)
		} else {
			r.Features = append(r.Features, f)
		}
	}
	for i, f := range r.Features {
		f.Place = i + 1
		for _, it := range f.Iterations {
			f.Add(it.Spent)
		}
	}
}

// positionOf goes by the description, since an id may have gone to another feature.
func positionOf(p *plan.Plan, f *Feature) int {
	if p == nil {
		return 0
	}
	listed, _ := p.Find(plan.Feature{ID: f.ID, Description: f.Description})
	if listed.Description != f.Description {
		listed, _ = p.Find(plan.Feature{Unnamed: true, Description: f.Description})
	}
	return listed.Position
}

func stateOf(p *plan.Plan, f plan.Feature) FeatureState {
	switch {
	case f.Done:
		return done
	case f.Skipped:
		return skipped
	case f.Blocked():
		return blocked
	case len(p.WaitsFor(f)) > 0:
		return waiting
	default:
		return open
	}
}

// Worked returns the features of which there is more to tell than their state.
func (r *Report) Worked() []*Feature {
	return slices.DeleteFunc(slices.Clone(r.Features), func(f *Feature) bool { return len(f.Iterations)+len(f.Verdicts) == 0 && f.Reason == "" })
}
