package report

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/grades"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

func newFeature(f plan.Feature) *Feature {
	return &Feature{
		ID: f.ID, Type: f.Type, Description: f.Description, State: open, Reason: f.BlockedReason,
		DependsOn: append([]string{}, f.DependsOn...), Iterations: []*Iteration{}, Verdicts: []Verdict{},
		Commands: []string{}, isInPlan: f.InPlan(),
	}
}

// joinPlan lists the plan's features, each with its grade and its iterations, and then the run's other work. p may
// be nil.
func (d *Document) joinPlan(p *plan.Plan, graded []grades.Work, answers control.Answers) {
	taken := d.Features
	d.Features = []*Feature{}
	if p != nil {
		byPosition := grades.OfPlan(graded, p)
		for _, f := range p.Features {
			listed := newFeature(f)
			listed.State = stateOf(p, f)
			listed.Proof = byPosition[f.Position].Proof
			listed.Answer = answers[f.Position]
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
		slices.SortStableFunc(f.Iterations, func(a, b *Iteration) int { return a.Start.Compare(b.Start) })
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
	if f.hasRevert() && strings.HasSuffix(f.Description, listed.Description) { // "Remove the feature ..."
		return listed.Position
	}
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

// hasRevert reports whether one of the feature's iterations has taken it off the branch.
func (f *Feature) hasRevert() bool {
	return slices.ContainsFunc(f.Iterations, func(it *Iteration) bool { return it.Reverted != nil })
}

// lastCommit returns the feature's last accepted iteration in the report that was not dropped, or nil.
func (f *Feature) lastCommit() *Iteration {
	for _, it := range slices.Backward(f.Iterations) {
		if it.Outcome == accepted && !it.IsDropped {
			return it
		}
	}
	return nil
}

// Built returns the features that have a commit in the report, and were not dropped.
func (d *Document) Built() []*Feature {
	return slices.DeleteFunc(slices.Clone(d.Features), func(f *Feature) bool { return f.lastCommit() == nil })
}

// HasCard reports whether there is anything to read or to answer about the feature.
func (f *Feature) HasCard() bool {
	return len(f.Iterations)+len(f.Verdicts)+len(f.Commands) > 0 || f.Reason != ""
}

// addCommands gives the plan's features the commands that answer them. planFlag names the plan, or is empty if it is
// the one that commands mean anyway.
func (d *Document) addCommands(planFlag string) {
	for _, f := range d.Features {
		if !f.isInPlan { // its id may be that of another feature in the plan
			continue
		}
		id := gate.Quote(f.ID)
		argument := planFlag + id
		if strings.HasPrefix(f.ID, "-") {
			argument = planFlag + "-- " + id
		}
		switch {
		case f.WaitsForDrop:
			f.Commands = []string{strings.TrimSpace("ralph-box run " + planFlag), "ralph-box plan done " + argument}
		case f.State == blocked:
			f.Commands = []string{"ralph-box plan unblock " + argument + ` "answer"`}
		case f.State == open:
			f.Commands = []string{"ralph-box run " + planFlag + "--feature " + id}
		case f.State == done && f.lastCommit() != nil:
			f.Commands = []string{"ralph-box redo " + argument + ` "what to change"`, "ralph-box drop " + argument}
		}
	}
}
