package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// maxGateOutput is what is shown of a gate that failed. Its log has the rest.
const maxGateOutput = 3 << 10

// A reader fills a report from a run's events.
type reader struct {
	*Report
	byKey      map[string]*Feature
	iterations map[int]*Iteration
	working    map[int]*Iteration // the latest of each box
	pauses     map[pause]*Span    // that have not ended
	remarked   map[Remark]bool
	tip        string // the last accepted commit
}

type pause struct {
	Outcome
	box int
}

func newReader() *reader {
	return &reader{
		Report: &Report{
			State: running, Needs: []Need{}, Timeline: []*Span{}, Features: []*Feature{}, Checks: []event.GatesFinished{},
			Verdicts: []Verdict{}, Review: []Remark{}, Refused: []event.HostRefused{},
		},
		byKey: map[string]*Feature{}, iterations: map[int]*Iteration{}, working: map[int]*Iteration{},
		pauses: map[pause]*Span{}, remarked: map[Remark]bool{},
	}
}

func (r *reader) Show(e event.Event) error {
	r.Recall(e)
	return nil
}

func (r *reader) Recall(e event.Event) {
	r.End = e.Time
	if it := r.iterations[e.Iteration]; it != nil {
		it.add(e)
		it.of.add(e)
	}
	switch p := e.Payload.(type) {
	case event.RunStarted:
		r.Run, r.Start, r.Settings, r.Counts = e.Run, e.Time, p, p.Counts
	case event.RunFinished:
		r.State, r.Ending, r.Spent, r.Branch = finished, &p, p.Spent, cmp.Or(p.Branch, r.Branch)
		r.Counts = p.Counts
	case event.BranchCreated:
		r.Branch = p.Branch
	case event.RequestFinished:
		r.Request = p.URL
	case event.ModelReplied:
		r.Add(p.Spent())
	case event.IterationStarted:
		r.begin(e, p)
	case event.IterationAccepted:
		r.tip = p.Commit
		r.addRemark(e)
	case event.GatesFinished:
		if p.Stage == event.StageBaseline || p.Stage == event.StageClean {
			r.Checks = append(r.Checks, p)
		}
	case event.HostRefused:
		if !slices.Contains(r.Refused, p) {
			r.Refused = append(r.Refused, p)
		}
	default:
		r.addPause(e)
		r.addRemark(e)
	}
}

func (r *reader) begin(e event.Event, p event.IterationStarted) {
	it := &Iteration{
		Span:  Span{Outcome: unfinished, Box: e.Box, Iteration: e.Iteration, Feature: e.Feature, Start: e.Time, End: e.Time},
		Fixes: []string{}, Gates: event.Results{},
	}
	r.iterations[e.Iteration], r.Timeline, r.Counts = it, append(r.Timeline, &it.Span), p.Counts
	taken := plan.Feature{ID: e.Feature, Type: p.FeatureType, Description: p.Description}
	f := r.byKey[taken.Key()]
	if f == nil {
		f = newFeature(taken)
		r.byKey[taken.Key()], r.Features = f, append(r.Features, f)
	}
	f.Iterations, it.of, r.working[e.Box] = append(f.Iterations, it), f, it
}

// add keeps the state of a feature that the plan may not have.
func (f *Feature) add(e event.Event) {
	switch p := e.Payload.(type) {
	case event.IterationAccepted:
		f.State = done
	case event.FeatureBlocked:
		f.State, f.Reason = blocked, p.Reason
	}
}

// finish ends what has no end yet, which in a run that goes on is now.
func (r *reader) finish() {
	if r.State == running {
		r.End = time.Now().UTC()
		for _, it := range r.working {
			if it.Outcome == unfinished && it.Note == "" {
				it.End = r.End
			}
		}
	}
	for _, span := range r.pauses {
		span.End = r.End
	}
}

func (it *Iteration) add(e event.Event) {
	if it.Outcome != unfinished {
		return
	}
	it.End = e.Time
	switch p := e.Payload.(type) {
	case event.AttemptStarted:
		if it.Gates = it.Gates[:0]; p.Cause != "" {
			it.Fixes = append(it.Fixes, p.Cause)
		}
	case event.GateFinished:
		if p.Output = text.Trim(p.Output, maxGateOutput); p.Passed {
			p.Output = ""
		}
		it.Gates = append(slices.DeleteFunc(it.Gates, func(g event.GateFinished) bool { return g.Label() == p.Label() }), p)
	case event.ModelReplied:
		it.Add(p.Spent())
	case event.WorkSaved:
		if p.Why == event.WhyRejected || p.Why == event.WhyUnfinished {
			it.Commit, it.Ref = p.Commit, p.Ref
		}
	case event.BoxLost:
		it.Note = p.Cause
	case event.IterationAccepted:
		it.Outcome, it.Note, it.Commit, it.Ref, it.Spent = accepted, p.Subject, p.Commit, "", p.Spent
	case event.IterationRejected:
		it.Outcome, it.Note, it.Spent = rejected, p.Cause, p.Spent
	}
}

func (r *reader) addPause(e event.Event) {
	begin := func(kind Outcome, note string) {
		span := &Span{Outcome: kind, Box: e.Box, Note: note, Start: e.Time}
		r.pauses[pause{kind, e.Box}], r.Timeline = span, append(r.Timeline, span)
	}
	end := func(kind Outcome) {
		if span := r.pauses[pause{kind, e.Box}]; span != nil {
			span.End = e.Time
			delete(r.pauses, pause{kind, e.Box})
		}
	}
	switch p := e.Payload.(type) {
	case event.WaitStarted:
		end(waited)
		begin(waited, p.Message)
	case event.WaitFinished:
		end(waited)
	case event.VerifyStarted:
		begin(verified, fmt.Sprintf("%d of %d criteria", p.Due, p.Criteria))
	case event.VerifyFinished:
		end(verified)
	}
}

func (r *reader) addRemark(e event.Event) {
	remark := func(kind string, texts ...string) {
		for _, words := range texts {
			if remark := (Remark{Kind: kind, Feature: e.Feature, Text: words}); !r.remarked[remark] {
				r.remarked[remark], r.Review = true, append(r.Review, remark)
			}
		}
	}
	switch p := e.Payload.(type) {
	case event.IterationAccepted:
		remark("changed checks", p.Changes...)
		remark("runs on your machine", p.Review...)
		remark("still failing", p.Tolerated...)
		remark("warning", p.Warnings...)
		if p.Unchecked {
			remark("unchecked", "no gate vouches for this work")
		}
		for _, check := range p.ManualChecks {
			r.Needs = append(r.Needs, Need{Kind: "check by hand", Subject: e.Feature, Text: check})
		}
	case event.GateFlaky:
		remark("flaky", cmp.Or(text.List(p.Tests), p.Gate)+" failed, and then passed on the same files")
	case event.FeatureAdded:
		remark("added to the plan", p.ID+": "+p.Description)
	case event.Notice:
		if p.Level == event.Warning {
			remark("warning", p.Text)
		}
	case event.IgnoredDeleted:
		r.Needs = append(r.Needs, Need{Kind: "deleted", Subject: text.Count(p.Count, "ignored file"), Text: text.List(p.Files), Next: p.Restore})
	}
}
