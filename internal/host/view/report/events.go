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

// maxGateOutput is how many bytes of a failed gate's output are shown. Its log has the rest.
const maxGateOutput = 3 << 10

// A collector fills in a report from a run's events. It is a status.View.
type collector struct {
	*Document
	byKey      map[string]*Feature
	iterations map[int]*Iteration
	working    map[int]*Iteration // the latest iteration of each box
	pauses     map[pause]*Span    // the waits and verifier ticks that have not ended
	models     *modelTally
	tip        string // the last accepted commit
}

type pause struct {
	Outcome
	box int
}

func newCollector() *collector {
	return &collector{
		Document: &Document{
			Scope:    oneRun,
			Runs:     []string{},
			Branches: []string{},
			State:    running,
			Needs:    []Need{},
			Timeline: []*Span{},
			Features: []*Feature{},
			Checks:   []event.GatesFinished{},
			Verdicts: []Verdict{},
			Review:   []Remark{},
			Refused:  []event.HostRefused{},
		},
		byKey:      map[string]*Feature{},
		iterations: map[int]*Iteration{},
		working:    map[int]*Iteration{},
		pauses:     map[pause]*Span{},
		models:     newModelTally(),
	}
}

func (c *collector) Show(e event.Event) error {
	c.Recall(e)
	return nil
}

func (c *collector) Recall(e event.Event) {
	c.End = e.Time
	c.models.add(e)
	if it := c.iterations[e.Iteration]; it != nil {
		it.add(e)
		it.feature.add(e)
	}
	switch p := e.Payload.(type) {
	case event.RunStarted:
		c.Run = e.Run
		c.Start = e.Time
		c.Settings = p
		c.Counts = p.Counts
	case event.RunFinished:
		c.State = finished
		c.Ending = &p
		c.Spent = p.Spent
		c.Branch = cmp.Or(p.Branch, c.Branch)
		c.Counts = p.Counts
	case event.BranchCreated:
		c.Branch = p.Branch
	case event.BranchSetBack:
		c.markSetBack(p)
	case event.RequestFinished:
		c.addRequest(e.Feature, p)
	case event.ModelReplied:
		c.Add(p.Spent())
	case event.IterationStarted:
		c.begin(e, p)
	case event.IterationAccepted:
		c.tip = p.Commit
	case event.GatesFinished:
		if p.Stage == event.StageBaseline { // each job from a forge has its own, and the latest is enough
			c.Checks = slices.DeleteFunc(c.Checks, func(old event.GatesFinished) bool { return old.Stage == p.Stage })
		}
		if p.Stage == event.StageBaseline || p.Stage == event.StageClean {
			c.Checks = append(c.Checks, p)
		}
	case event.HostRefused:
		if !slices.Contains(c.Refused, p) {
			c.Refused = append(c.Refused, p)
		}
	default:
		c.addPause(e)
		c.addRemark(e)
	}
}

// addRequest gives a ticket's request to its feature, and any other to the run.
func (c *collector) addRequest(feature string, p event.RequestFinished) {
	if p.Issue == 0 {
		c.Request = p.URL
	}
	for _, f := range c.Features {
		if f.ID == feature {
			f.Request = p.URL
		}
	}
}

// markSetBack corrects the iterations whose commits have left the branch.
func (c *collector) markSetBack(p event.BranchSetBack) {
	c.tip = p.To
	for _, taken := range p.Commits {
		for _, it := range c.iterations {
			if it.Commit == taken.Commit {
				it.Outcome = setBack
				it.Span.Note = "taken off the branch after the clean box: " + p.Cause
				it.Ref = taken.Ref
				it.feature.State = open
				it.feature.Proof = event.Proof{}
			}
		}
	}
}

func (c *collector) begin(e event.Event, p event.IterationStarted) {
	taken := plan.Feature{ID: e.Feature, Type: p.FeatureType, Description: p.Description}
	f := c.byKey[taken.Key()]
	if f == nil {
		f = newFeature(taken)
		c.byKey[taken.Key()] = f
		c.Features = append(c.Features, f)
	}
	it := newIteration(e)
	it.feature = f
	f.Iterations = append(f.Iterations, it)
	c.iterations[e.Iteration] = it
	c.working[e.Box] = it
	c.Timeline = append(c.Timeline, &it.Span)
	c.Counts = p.Counts
}

// newIteration returns an iteration that begins with an event.
func newIteration(e event.Event) *Iteration {
	return &Iteration{
		Run: e.Run,
		Span: Span{
			Outcome:   unfinished,
			Box:       e.Box,
			Iteration: e.Iteration,
			Feature:   e.Feature,
			Start:     e.Time,
			End:       e.Time,
		},
		Fixes:       []string{},
		Gates:       event.Results{},
		Experiments: event.Results{},
	}
}

// add follows a feature's state, for the case that the plan does not list the feature.
func (f *Feature) add(e event.Event) {
	switch p := e.Payload.(type) {
	case event.IterationAccepted:
		f.State = done
		f.Proof = p.Proof
	case event.FeatureBlocked:
		f.State = blocked
		f.Reason = p.Reason
	}
}

// finish sums up the models, and gives an end to the spans that have none. In a run that goes on, that is the present.
func (c *collector) finish() {
	c.Models = c.models.finish(c.iterations)
	if c.State == running {
		c.End = time.Now().UTC()
		for _, it := range c.working {
			if it.Outcome == unfinished && it.Span.Note == "" {
				it.End = c.End
			}
		}
	}
	for _, span := range c.pauses {
		span.End = c.End
	}
}

func (it *Iteration) add(e event.Event) {
	if it.Outcome != unfinished {
		return
	}
	it.End = e.Time
	switch p := e.Payload.(type) {
	case event.AttemptStarted:
		it.Gates = it.Gates[:0]
		it.Experiments = it.Experiments[:0]
		if p.Cause != "" {
			it.Fixes = append(it.Fixes, p.Cause)
		}
	case event.GateFinished:
		p.Output = text.TrimMiddle(p.Output, maxGateOutput)
		if p.Passed {
			p.Output = ""
		}
		if p.Stage.IsExperiment() {
			it.Experiments = append(it.Experiments, p)
		} else {
			it.setGate(p)
		}
	case event.GatesFinished:
		for _, g := range p.Results.Blocking() {
			if g.Stage.IsExperiment() {
				it.countAgainst(g)
			}
		}
	case event.ModelReplied:
		it.Add(p.Spent())
	case event.WorkSaved:
		if p.Why == event.SaveRejected || p.Why == event.SaveUnfinished {
			it.Commit = p.Commit
			it.Ref = p.Ref
		}
	case event.GateFlaky:
		it.remarks = append(it.remarks, remarksOn(e)...)
	case event.BoxLost:
		it.Span.Note = p.Cause
	case event.IterationAccepted:
		it.Outcome = accepted
		it.Span.Note = p.Subject
		it.Proof = p.Proof
		it.Reviewed = p.Reviewed
		it.Account = p.Account
		it.Asked = p.Asked
		it.Reverted = p.Reverted
		it.remarks = append(it.remarks, remarksOn(e)...)
		it.manualChecks = p.ManualChecks
		it.Commit = p.Commit
		it.Ref = ""
		it.Spent = p.Spent
	case event.IterationRejected:
		it.Outcome = rejected
		it.Span.Note = p.Cause
		it.Spent = p.Spent
	}
}

// Observations say what the experiments have shown, each thing once. They leave out the install steps.
func (it *Iteration) Observations() (sentences []string) {
	for _, result := range it.Experiments.Filter(event.GateFinished.IsExperiment) {
		if !slices.Contains(sentences, result.Observation()) {
			sentences = append(sentences, result.Observation())
		}
	}
	return sentences
}

func (it *Iteration) setGate(result event.GateFinished) {
	it.Gates = slices.DeleteFunc(it.Gates, func(g event.GateFinished) bool { return g.Label() == result.Label() })
	it.Gates = append(it.Gates, result)
}

// countAgainst moves an experiment among the gates, since its failure has sent the work back.
func (it *Iteration) countAgainst(result event.GateFinished) {
	isSame := func(g event.GateFinished) bool { return g.Label() == result.Label() }
	for _, run := range it.Experiments.Filter(isSame) {
		result.Output = run.Output
	}
	it.Experiments = slices.DeleteFunc(it.Experiments, isSame)
	it.setGate(result)
}

// addPause puts waits and the verifier's ticks on the timeline.
func (c *collector) addPause(e event.Event) {
	begin := func(kind Outcome, note string) {
		span := &Span{Outcome: kind, Box: e.Box, Note: note, Start: e.Time}
		c.pauses[pause{kind, e.Box}] = span
		c.Timeline = append(c.Timeline, span)
	}
	end := func(kind Outcome) {
		if span := c.pauses[pause{kind, e.Box}]; span != nil {
			span.End = e.Time
			delete(c.pauses, pause{kind, e.Box})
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

// addRemark collects what a person should review or do about the run itself.
func (c *collector) addRemark(e event.Event) {
	switch p := e.Payload.(type) {
	case event.GateFlaky:
		if c.iterations[e.Iteration] == nil { // an iteration keeps its own
			c.addRemarks(remarksOn(e)...)
		}
	case event.IgnoredDeleted:
		c.Needs = append(c.Needs, Need{
			Kind:    "deleted",
			Subject: text.Count(p.Count, "ignored file"),
			Text:    text.List(p.Files),
			Next:    p.Restore,
		})
	default:
		c.addRemarks(remarksOn(e)...)
	}
}
