// Package ci tells a CI job how a run went, in the forms that its service reads: groups and annotations in
// the log, a step's outputs and summary, and JUnit XML. What an agent or a gate has written is escaped in
// all of them.
package ci

import (
	"cmp"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Record gathers what a job reports of a run once it has ended.
type Record struct {
	features []*feature
	runGates event.Results // the gates of the baseline and the clean box
	// outputs has, by box and gate label, the output of each gate that failed since the box's last results.
	outputs  map[int]map[string]string
	requests []string // their addresses
	finished event.RunFinished
}

// A feature holds the state of a feature that the run took, as its last iteration left it.
type feature struct {
	id, description string
	commit          string      // if it was accepted
	proof           event.Proof // likewise
	cause           string      // if it was rejected or blocked
	gates           event.Results
	began           time.Time
	took            time.Duration
	costUSD         float64
}

// Handle takes a run's next event.
func (r *Record) Handle(e event.Event) {
	f := r.feature(e.Feature)
	switch p := e.Payload.(type) {
	case event.IterationStarted:
		f.description = p.Description
		f.commit = ""
		f.cause = ""
		f.gates = nil
		f.began = e.Time
	case event.GateFinished:
		if !p.Passed && p.Output != "" {
			r.keepOutput(e.Box, p)
		}
	case event.GatesFinished:
		results := r.withOutputs(e.Box, p.Results)
		if e.Feature != "" {
			f.gates = results
		} else {
			otherStages := r.runGates.Filter(func(g event.GateFinished) bool { return g.Stage != p.Stage })
			r.runGates = slices.Concat(otherStages, results)
		}
	case event.IterationAccepted:
		f.commit = p.Commit
		f.proof = p.Proof
		f.took += e.Time.Sub(f.began)
		f.costUSD += p.CostUSD
		if e.Feature == plan.RepairFeature().ID { // the repair has mended the baseline's failures
			r.runGates = nil
		}
	case event.IterationRejected:
		f.cause = cmp.Or(f.cause, p.Cause)
		f.took += e.Time.Sub(f.began)
		f.costUSD += p.CostUSD
	case event.FeatureBlocked:
		f.cause = "blocked: " + p.Reason
	case event.BranchSetBack:
		for _, c := range p.Commits {
			r.feature(c.Feature).commit = ""
			r.feature(c.Feature).cause = "set back after the clean box: " + p.Cause
		}
	case event.RequestFinished:
		if p.URL != "" {
			r.requests = append(r.requests, text.Line(p.URL, 500))
		}
	case event.RunFinished:
		r.finished = p
	}
}

// feature finds or adds the feature with an id. For "" it returns a blank that is not kept.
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

// withOutputs returns a box's results with the kept output of each failed gate.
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
