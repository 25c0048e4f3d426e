// Package report makes the report of a run: for a browser, as Markdown and as JSON.
// Nearly every word in it is an agent's, a gate's or a plan's, and stays text.
package report

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Report is a run, with the plan and the verdicts as they are now. Its JSON is a
// promise to other programs, and has no null for a list.
type Report struct {
	Run      string             `json:"run"`
	State    RunState           `json:"state"`
	Start    time.Time          `json:"start"`
	End      time.Time          `json:"end"` // now, while it goes on
	Settings event.RunStarted   `json:"settings"`
	Ending   *event.RunFinished `json:"ending"`
	Branch   string             `json:"branch,omitempty"`
	Request  string             `json:"pull_request,omitempty"`
	Counts   plan.Counts        `json:"plan"`
	event.Spent

	Needs    []Need     `json:"needs_a_person"`
	Timeline []*Span    `json:"timeline"`
	Features []*Feature `json:"features"`
	// Checks are the gates outside the iterations: the baseline and the clean box.
	Checks []event.GatesFinished `json:"checks"`
	// Verdicts are those of criteria that belong to no feature.
	Verdicts []Verdict           `json:"other_verdicts"`
	Review   []Remark            `json:"review"`
	Refused  []event.HostRefused `json:"refused_hosts"`
}

// A RunState says whether more is to come.
type RunState string

const (
	running  RunState = "running"
	finished RunState = "finished"
	crashed  RunState = "crashed"
)

// A Need is something that only a person can settle.
type Need struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text"`
	Next    string `json:"next,omitempty"`
}

// A Remark is something to look at before the work is merged.
type Remark struct {
	Kind    string `json:"kind"`
	Feature string `json:"feature,omitempty"`
	Text    string `json:"text"`
}

// An Outcome is how a span of time was used.
type Outcome string

const (
	accepted   Outcome = "accepted"
	rejected   Outcome = "rejected"
	unfinished Outcome = "unfinished"
	waited     Outcome = "wait"
	verified   Outcome = "verify"
)

// A Span is an iteration, a wait or a tick of the verifier.
type Span struct {
	Outcome   Outcome   `json:"outcome"`
	Box       int       `json:"box,omitempty"`
	Iteration int       `json:"iteration,omitempty"`
	Feature   string    `json:"feature,omitempty"`
	Note      string    `json:"note,omitempty"` // a commit's subject, or a cause
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
}

// Took is how long it lasted.
func (s Span) Took() time.Duration { return s.End.Sub(s.Start) }

// A FeatureState is where a feature stands.
type FeatureState string

const (
	done    FeatureState = "done"
	blocked FeatureState = "blocked"
	skipped FeatureState = "skipped"
	waiting FeatureState = "waiting" // for another
	open    FeatureState = "open"
)

// A Feature is one of the plan's, or other work of the run's, such as a repair.
type Feature struct {
	ID          string       `json:"id"`
	Type        string       `json:"type"`
	Description string       `json:"description"`
	State       FeatureState `json:"state"`
	Reason      string       `json:"blocked_reason,omitempty"`
	DependsOn   []string     `json:"depends_on"`
	event.Spent
	Iterations []*Iteration `json:"iterations"`
	Verdicts   []Verdict    `json:"verdicts"`

	Place int `json:"-"` // among the report's, since ids can repeat
}

// Took is the time of its iterations.
func (f Feature) Took() (sum time.Duration) {
	for _, it := range f.Iterations {
		sum += it.Took()
	}
	return sum
}

// An Iteration is one try at a feature.
type Iteration struct {
	Span
	event.Spent
	Fixes  []string      `json:"fixes"` // what each fix attempt was for
	Gates  event.Results `json:"gates"` // of its last attempt
	Commit string        `json:"commit,omitempty"`
	Ref    string        `json:"ref,omitempty"` // of work that is not on the branch
	Diff   string        `json:"diff,omitempty"`
	// DiffIsCut means that `git show` has more, or all of it.
	DiffIsCut bool `json:"diff_is_cut,omitempty"`

	of *Feature
}

// A Verdict is the verifier's latest word on a criterion.
type Verdict struct {
	event.VerifyVerdict
	Time        time.Time `json:"time"`
	Screenshots []string  `json:"screenshots"` // files on the host

	Pictures [][]byte `json:"-"` // those that there is room for
}

// Count counts the spans with an outcome.
func (r *Report) Count(outcome Outcome) (n int) {
	for _, span := range r.Timeline {
		if span.Outcome == outcome {
			n++
		}
	}
	return n
}

// Unconfirmed counts its other verdicts.
func (f Feature) Unconfirmed() (n int) {
	for _, v := range f.Verdicts {
		if v.Verdict != evidence.Confirmed {
			n++
		}
	}
	return n
}
