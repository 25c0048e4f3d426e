// Package ci tells a CI job how a run went, in the forms that its service reads.
// Whatever an agent or a gate has written stays text in all of them.
package ci

import (
	"cmp"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Record gathers what a job reports of a run once it has ended.
type Record struct {
	features []*feature
	general  event.Results             // of the baseline and the clean box
	outputs  map[int]map[string]string // of the gates that have failed since a box's last results, by their labels
	request  string
	finished event.RunFinished
}

// A feature is one that the run took, as its last iteration left it.
type feature struct {
	id, description string
	commit          string // if it was accepted
	cause           string // if it was rejected or blocked
	gates           event.Results
	began           time.Time
	took            time.Duration
	costUSD         float64
}

// Hear takes a run's next event.
func (r *Record) Hear(e event.Event) {
	f := r.feature(e.Feature)
	switch p := e.Payload.(type) {
	case event.IterationStarted:
		f.description, f.commit, f.cause, f.gates, f.began = p.Description, "", "", nil, e.Time
	case event.GateFinished:
		if !p.Passed && p.Output != "" {
			r.keepOutput(e.Box, p)
		}
	case event.GatesFinished:
		if results := r.withOutputs(e.Box, p.Results); e.Feature != "" {
			f.gates = results
		} else {
			r.general = append(r.general.Where(func(g event.GateFinished) bool { return g.Stage != p.Stage }), results...)
		}
	case event.IterationAccepted:
		f.commit, f.took, f.costUSD = p.Commit, f.took+e.Time.Sub(f.began), f.costUSD+p.CostUSD
		if e.Feature == plan.Repair().ID { // what was red is so no longer
			r.general = nil
		}
	case event.IterationRejected:
		f.cause, f.took, f.costUSD = cmp.Or(f.cause, p.Cause), f.took+e.Time.Sub(f.began), f.costUSD+p.CostUSD
	case event.FeatureBlocked:
		f.cause = "blocked: " + p.Reason
	case event.RequestFinished:
		r.request = p.URL
	case event.RunFinished:
		r.finished = p
	}
}

// feature returns a blank for an event that has none.
func (r *Record) feature(id string) *feature {
	for _, f := range slices.Backward(r.features) {
		if f.id == id {
			return f
		}
	}
	f := &feature{id: id, began: time.Now()}
	if id != "" {
		r.features = append(r.features, f)
	}
	return f
}

func (r *Record) keepOutput(box int, g event.GateFinished) {
	if r.outputs == nil {
		r.outputs = map[int]map[string]string{}
	}
	if r.outputs[box] == nil {
		r.outputs[box] = map[string]string{}
	}
	r.outputs[box][g.Label()] = g.Output
}

func (r *Record) withOutputs(box int, results event.Results) event.Results {
	results = slices.Clone(results)
	for i, g := range results {
		if !g.Passed {
			results[i].Output = r.outputs[box][g.Label()]
		}
	}
	delete(r.outputs, box)
	return results
}
