package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/task/scaffold"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// planRows is how many features of a kind are listed, unless all are asked for.
const planRows = 20

// A Plan is the output of `ralph-box plan`.
type Plan struct {
	File   string      `json:"file"`
	Format plan.Format `json:"format,omitempty"`
	plan.Counts
	verify.Tally
	Next     *Place    `json:"next"`
	Features []Feature `json:"features"`
	Warnings []string  `json:"warnings,omitempty"`
	Problem  string    `json:"problem,omitempty"` // that keeps a run from starting

	order []plan.Feature
}

// A Place names a feature.
type Place struct {
	ID       string `json:"id"`
	Position int    `json:"position"`
}

// A Feature is one of a Plan's, with where it stands.
type Feature struct {
	plan.Feature
	State    string   `json:"state"` // done, skipped, blocked, waiting or ready
	WaitsFor []string `json:"waits_for,omitempty"`
	Verified bool     `json:"verified"`
}

// NewPlan describes a plan.
func NewPlan(file string, p *plan.Plan) Plan {
	view := Plan{File: file, Format: p.Format(), Counts: p.Counts(), Warnings: p.Warnings(), order: p.Order()}
	view.Tally, _ = verify.TallyOf(nil, p) // which cannot fail without a ledger
	if next, ok := p.Next(); ok {
		view.Next = &Place{next.ID, next.Position}
	}
	for _, f := range p.Features {
		shown := Feature{Feature: f, State: "ready"}
		if f.IsOpen() {
			shown.WaitsFor = p.WaitsFor(f)
		}
		switch {
		case f.Done:
			shown.State = "done"
		case f.Skipped:
			shown.State = "skipped"
		case f.Blocked():
			shown.State = "blocked"
		case shown.WaitsFor != nil:
			shown.State = "waiting"
		}
		view.Features = append(view.Features, shown)
	}
	return view
}

// SetTally adds what the verifier has confirmed.
func (p *Plan) SetTally(t verify.Tally) {
	p.Tally = t
	for i, f := range p.Features {
		p.Features[i].Verified = t.Has(f.Feature)
	}
}

// Text lists what is to come in its order, and then what will not. With all,
// it leaves nothing out.
func (p Plan) Text(all bool) string {
	coming, rest := make([]Feature, len(p.order)), slices.Clone(p.Features)
	for i, f := range p.order {
		coming[i], rest[f.Position-1].State = p.Features[f.Position-1], ""
	}
	inState := func(state string) []Feature {
		return slices.DeleteFunc(slices.Clone(rest), func(f Feature) bool { return f.State != state })
	}
	var b page
	b.section("Plan", fmt.Sprintf("%s: %s", p.File, p.Progress()))
	b.section("Verified", tallyLine(p.Tally))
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

func featureLines(features []Feature, all bool) (lines []string) {
	for i, f := range features {
		if i == planRows && !all {
			return append(lines, fmt.Sprintf("and %d more; `ralph-box plan --all` lists them", len(features)-i))
		}
		line := f.ID + "  " + text.Line(f.Description, 100)
		switch {
		case f.Blocked():
			line += " (" + text.Line(f.BlockedReason, 200) + ")"
		case f.Verified:
			line += " (verified)"
		case f.WaitsFor != nil:
			line += " (after " + text.List(f.WaitsFor) + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

// Initialised is the output of `ralph-box init`.
type Initialised struct {
	Project string `json:"project"`
	scaffold.Report
	Gates   []Gate `json:"gates"`
	Plan    *Plan  `json:"plan"`
	Drafted bool   `json:"drafted"`          // by an agent
	Commit  string `json:"commit,omitempty"` // of a new project's skeleton
}

// A Gate is one that was detected.
type Gate struct {
	Name    string `json:"name"`
	Command string `json:"command"`
}

func (i Initialised) String() string {
	var head, tail page
	head.section("Project", i.Project)
	head.section("Wrote", i.Written...)
	head.section("Kept", i.Kept...)
	var gates []string
	for _, g := range i.Gates {
		gates = append(gates, g.Name+": "+g.Command)
	}
	if gates == nil {
		gates = []string{"none was detected; name one in " + scaffold.ConfigFile}
	}
	head.section("Gates", gates...)

	steps := []string{"commit .ralph, so that CI and a server have it", "ralph-box run"}
	switch {
	case i.Commit != "":
		tail.section("Commit", git.Short(i.Commit)+" has the skeleton and the plan")
		steps = []string{"read the plan, and then: ralph-box run"}
	case i.Drafted:
		steps = slices.Insert(steps, 0, "read the plan")
	case slices.Contains(i.Written, i.Plan.File):
		steps = slices.Insert(steps, 0, `write your features into the plan, or let an agent: ralph-box init "what to build"`)
	}
	tail.section("To do", steps...)
	return text.Clean(strings.Join([]string{head.String(), i.Plan.Text(i.Drafted), tail.String()}, ""))
}
