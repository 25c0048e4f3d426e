package report

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/grades"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

func newFeature(f plan.Feature) *Feature {
	return &Feature{
		ID: f.ID, Type: f.Type, Description: f.Description, State: open, Reason: f.BlockedReason,
		DependsOn: append([]string{}, f.DependsOn...), Iterations: []*Iteration{}, Verdicts: []Verdict{},
	}
}

// joinPlan lists the plan's features, each with its grade and its iterations, and then the run's other work. p may
// be nil.
func (d *Document) joinPlan(p *plan.Plan, graded []grades.Work) {
	taken := d.Features
	d.Features = []*Feature{}
	if p != nil {
		byPosition := grades.OfPlan(graded, p)
		for _, f := range p.Features {
			listed := newFeature(f)
			listed.State = stateOf(p, f)
			listed.Proof = byPosition[f.Position].Proof
			d.Features = append(d.Features, listed)
		}
		d.Counts = p.Counts()
	}
	for _, f := range taken {
		if position := positionOf(p, f); position > 0 {
			d.Features[position-1].Iterations = append(d.Features[position-1].Iterations, f.Iterations...)
		} else {
			d.Features = append(d.Features, f)
		}
	}
	for i, f := range d.Features {
		f.Place = i + 1
		for _, it := range f.Iterations {
			f.Add(it.Spent)
		}
	}
}

// positionOf returns a feature's position in the plan, or 0. The description must match, since an id may
// since have passed to another feature.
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
	case len(p.UnmetDependencies(f)) > 0:
		return waiting
	default:
		return open
	}
}

// Worked returns the features that have iterations, verdicts or a reason for being blocked.
func (d *Document) Worked() []*Feature {
	return slices.DeleteFunc(slices.Clone(d.Features), func(f *Feature) bool {
		return len(f.Iterations)+len(f.Verdicts) == 0 && f.Reason == ""
	})
}
