package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

const (
	// planRows is how many features of a kind are listed, unless all are asked for.
	planRows = 20
	// shownReason is how much of a blocked feature's reason a list shows. An agent's question fits whole.
	shownReason = 600
)

// A Plan is the output of `ralph-box plan`.
type Plan struct {
	File   string      `json:"file"`
	Format plan.Format `json:"format,omitempty"`
	plan.Counts
	verify.Tally
	Next     *FeatureRef `json:"next"`
	Features []Feature   `json:"features"`
	Reading  []string    `json:"reading,omitempty"` // how the file was read, where it could be read another way
	Warnings []string    `json:"warnings,omitempty"`
	Problem  string      `json:"problem,omitempty"` // what would keep a run from starting

	order []plan.Feature // the features that a run would take, in its order
}

// A FeatureRef names a feature by its id and its position in the plan.
type FeatureRef struct {
	ID       string `json:"id"`
	Position int    `json:"position"`
}

// A Feature is a feature of a Plan, with its state.
type Feature struct {
	plan.Feature
	State    string   `json:"state"` // done, skipped, blocked, waiting or ready
	WaitsFor []string `json:"waits_for,omitempty"`
	// WaitsForPhase means that an earlier phase has work left.
	WaitsForPhase bool `json:"waits_for_phase,omitempty"`
	Verified      bool `json:"verified"`
	event.Proof
	control.Answer
}

// NewPlan describes a plan.
func NewPlan(file string, p *plan.Plan) Plan {
	view := Plan{File: file, Format: p.Format(), Counts: p.Counts(), Warnings: p.Warnings(), order: p.BuildOrder()}
	view.Reading = p.Choices()
	view.Tally, _ = verify.TallyOf(nil, p) // which cannot fail without a ledger
	if next, ok := p.Next(); ok {
		view.Next = &FeatureRef{ID: next.ID, Position: next.Position}
	}
	for _, f := range p.Features {
		shown := Feature{Feature: f, State: "ready"}
		if f.IsOpen() {
			shown.WaitsFor = p.UnmetDependencies(f)
			shown.WaitsForPhase = p.WaitsForPhase(f)
		}
		switch {
		case f.Done:
			shown.State = "done"
		case f.Skipped:
			shown.State = "skipped"
		case f.Blocked():
			shown.State = "blocked"
		case shown.WaitsFor != nil || shown.WaitsForPhase:
			shown.State = "waiting"
		}
		view.Features = append(view.Features, shown)
	}
	return view
}

// SetEvidence adds the grades, and what the verifier has confirmed.
func (p *Plan) SetEvidence(found status.Evidence) {
	p.Tally = found.Tally
	for i, f := range p.Features {
		p.Features[i].Verified = found.Tally.Has(f.Feature)
		p.Features[i].Proof = found.Graded[f.Position].Proof
	}
}

// SetAnswers adds what waits to be dropped or redone. A run drops a feature before it would build it.
func (p *Plan) SetAnswers(answers control.Answers) {
	for position, answer := range answers {
		p.Features[position-1].Answer = answer
	}
	p.order = slices.DeleteFunc(p.order, func(f plan.Feature) bool { return answers[f.Position].WaitsForDrop })
	if p.Next == nil || !answers[p.Next.Position].WaitsForDrop {
		return
	}
	p.Next = nil
	isReady := func(f plan.Feature) bool { return p.Features[f.Position-1].State == "ready" }
	if i := slices.IndexFunc(p.order, isReady); i >= 0 {
		p.Next = &FeatureRef{ID: p.order[i].ID, Position: p.order[i].Position}
	}
}

// Text lists the features that a run would take, in its order, and then those that it would not. With all,
// the lists are complete and include the features that are done or skipped.
func (p Plan) Text(all bool) string {
	var coming []Feature
	isComing := map[int]bool{} // by position
	for _, f := range p.order {
		shown := p.Features[f.Position-1]
		shown.WaitsForPhase = false // its place in the list says that
		coming = append(coming, shown)
		isComing[f.Position] = true
	}
	inState := func(state string) []Feature {
		return slices.DeleteFunc(slices.Clone(p.Features), func(f Feature) bool {
			return isComing[f.Position] || f.State != state || f.WaitsForDrop
		})
	}
	toDrop := slices.DeleteFunc(slices.Clone(p.Features), func(f Feature) bool { return !f.WaitsForDrop })
	var b page
	b.section("Plan", fmt.Sprintf("%s: %s", p.File, p.Progress()))
	b.section("Reading", p.Reading...)
	b.section("Verified", tallyLine(p.Tally))
	b.section("To drop", featureLines(toDrop, all)...)
	b.section("Next", featureLines(coming[:min(len(coming), 1)], all)...)
	b.section("Then", featureLines(coming[min(len(coming), 1):], all)...)
	b.section("Blocked", featureLines(inState("blocked"), all)...)
	b.section("Held up", featureLines(inState("waiting"), all)...)
	if all {
		b.section("Done", featureLines(inState("done"), all)...)
		b.section("Skipped", featureLines(inState("skipped"), all)...)
	}
	b.section("Warnings", p.Warnings...)
	return text.Clean(b.String())
}

func featureLines(features []Feature, all bool) []string {
	var lines []string
	for i, f := range features {
		if i == planRows && !all {
			return append(lines, fmt.Sprintf("and %d more; `ralph-box plan --all` lists them", len(features)-i))
		}
		line := f.ID + "  " + text.Line(f.Description, 100)
		switch {
		case f.WaitsForDrop:
			lines = append(lines, line+" (still on the branch; the next run takes it off)")
			continue
		case f.Blocked():
			line += " (" + text.Line(f.BlockedReason, shownReason) + ")"
		case f.Verified:
			line += " (verified)"
		case f.WaitsFor != nil:
			line += " (after " + text.List(f.WaitsFor) + ")"
		case f.WaitsForPhase:
			line += " (after an earlier phase)"
		}
		if f.RedoComments != nil {
			line += " (sent back: " + text.Line(strings.Join(f.RedoComments, "; "), 200) + ")"
		}
		if f.Grade != "" {
			line += " (" + text.Line(f.Describe(), 200) + ")"
		}
		lines = append(lines, line)
	}
	return lines
}
