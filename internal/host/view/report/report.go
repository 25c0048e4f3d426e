// Package report makes the report of the work that is not merged yet, or of one run, as HTML, Markdown or JSON. Nearly
// every word in it comes from an agent, a gate or a plan, and so is escaped and never treated as markup.
//
// The files in templates/ reach this package's fields and methods by name, which the compiler does not
// check.
package report

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Document is the content of a report: a run, with the plan and the verdicts as they are now. In the scope
// "unmerged" that run is the latest, and the features have the unmerged commits of all runs. Other programs rely on its
// JSON, in which an empty list is never null.
type Document struct {
	Scope Scope `json:"scope"`
	// Runs and Branches are those of the unmerged commits, the oldest first.
	Runs     []string `json:"runs"`
	Branches []string `json:"branches"`

	Run      string             `json:"run"`
	State    RunState           `json:"state"`
	Start    time.Time          `json:"start"`
	End      time.Time          `json:"end"` // the present, while the run goes on
	Settings event.RunStarted   `json:"settings"`
	Ending   *event.RunFinished `json:"ending"`
	Branch   string             `json:"branch,omitempty"`
	Request  string             `json:"pull_request,omitempty"`
	Counts   plan.Counts        `json:"plan"`
	event.Spent

	// ReadFirst has the needs and the weightier remarks, the most urgent first.
	ReadFirst []Need     `json:"read_first"`
	Needs     []Need     `json:"needs_a_person"`
	Timeline  []*Span    `json:"timeline"`
	Features  []*Feature `json:"features"`
	Models    []ModelUse `json:"models"`
	// Checks are the gates outside the iterations: the baseline and the clean box.
	Checks []event.GatesFinished `json:"checks"`
	// Verdicts are those of criteria that belong to no feature.
	Verdicts []Verdict           `json:"other_verdicts"`
	Review   []Remark            `json:"review"`
	Refused  []event.HostRefused `json:"refused_hosts"`
}

// A Scope says which work a report covers.
type Scope string

const (
	oneRun      Scope = "run"
	allUnmerged Scope = "unmerged"
)

// A RunState says whether the run goes on, or how it ended.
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
	// Commands answer the feature that it is about.
	Commands []string `json:"commands,omitempty"`

	About *Feature `json:"-"` // nil if it is about none in the report
}

// A Remark is something to look at before the work is merged.
type Remark struct {
	Kind    string `json:"kind"`
	Feature string `json:"feature,omitempty"`
	Text    string `json:"text"`

	about *Feature
}

// An Outcome is how a span of time was used.
type Outcome string

const (
	accepted   Outcome = "accepted"
	rejected   Outcome = "rejected"
	setBack    Outcome = "set-back" // accepted, and then taken off the branch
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

// A Feature is a feature of the plan, or other work that the run did, such as a repair.
type Feature struct {
	ID          string       `json:"id"`
	Type        string       `json:"type"`
	Description string       `json:"description"`
	State       FeatureState `json:"state"`
	Reason      string       `json:"blocked_reason,omitempty"`
	DependsOn   []string     `json:"depends_on"`
	Request     string       `json:"pull_request,omitempty"` // if it is a ticket
	// IsDropped means that a commit has reverted the feature.
	IsDropped bool `json:"dropped,omitempty"`
	control.Answer
	// Commands are those with which a person answers the feature, quoted for a shell.
	Commands    []string `json:"commands"`
	event.Proof          // if it is done
	event.Spent
	Iterations []*Iteration `json:"iterations"`
	Verdicts   []Verdict    `json:"verdicts"`

	Place int `json:"-"` // its number in the report, for links, since ids can repeat

	isInPlan bool
}

// Label is the feature's state for people.
func (f Feature) Label() string {
	if f.IsDropped {
		return "dropped"
	}
	return string(f.State)
}

// Took is the total time of the feature's iterations.
func (f Feature) Took() time.Duration {
	var sum time.Duration
	for _, it := range f.Iterations {
		sum += it.Took()
	}
	return sum
}

// An Iteration is one try at a feature.
type Iteration struct {
	Run string `json:"run"`
	Span
	event.Spent
	// These three are set if it was accepted.
	event.Proof
	event.Reviewed
	event.Account

	// Asked are the user's comments, if it redoes the feature.
	Asked []string `json:"asked,omitempty"`
	Model string   `json:"model,omitempty"` // that built it
	// Experiments are the last attempt's runs of gates on other files than the work's, where failing may be right.
	Experiments event.Results `json:"experiments"`
	Fixes       []string      `json:"fixes"` // what each fix attempt was for
	Gates       event.Results `json:"gates"` // the results of its last attempt
	Commit      string        `json:"commit,omitempty"`
	Ref         string        `json:"ref,omitempty"` // holds the commit if it is not on the branch
	Diff        string        `json:"diff,omitempty"`
	// DiffIsCut means that Diff is incomplete or left out.
	DiffIsCut bool `json:"diff_is_cut,omitempty"`
	// Reverted are the feature's earlier commits, if this one drops the feature.
	Reverted []string `json:"reverted,omitempty"`
	// IsDropped means that its work has been reverted, or that it is the revert. It then has no Diff.
	IsDropped bool `json:"dropped,omitempty"`

	feature *Feature
	remarks []Remark
	// manualChecks are those that the plan leaves to a person.
	manualChecks []string
}

// A Verdict is the verifier's latest verdict on a criterion.
type Verdict struct {
	event.VerifyVerdict
	Time        time.Time `json:"time"`
	Screenshots []string  `json:"screenshots"` // files on the host

	Pictures [][]byte `json:"-"` // the content of the screenshots for which the page has room
}

// Count counts the spans with an outcome.
func (d *Document) Count(outcome Outcome) int {
	n := 0
	for _, span := range d.Timeline {
		if span.Outcome == outcome {
			n++
		}
	}
	return n
}

// Grades counts the features by the grade of their last commit in the report.
func (d *Document) Grades() (grades event.Grades) {
	for _, f := range d.Built() {
		grades.Add(f.lastCommit().Grade, 1)
	}
	return grades
}

// Unconfirmed counts the feature's verdicts that are not CONFIRMED.
func (f Feature) Unconfirmed() int {
	n := 0
	for _, v := range f.Verdicts {
		if v.Verdict != evidence.Confirmed {
			n++
		}
	}
	return n
}
