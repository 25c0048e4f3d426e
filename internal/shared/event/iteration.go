package event

import "github.com/ralph-box/ralph-box/internal/shared/plan"

// IterationStarted says that the box has taken a feature.
type IterationStarted struct {
	FeatureType string `json:"feature_type"`
	Description string `json:"description"`
	Model       string `json:"model,omitempty"` // absent if it is the run's own
	plan.Counts
}

// AttemptStarted says that a fresh agent starts. Attempts after the first are
// for fixes.
type AttemptStarted struct {
	Attempt int    `json:"attempt"`
	Of      int    `json:"of"`
	Cause   string `json:"cause,omitempty"` // what is to be fixed
}

// OutputKind tells the parts of an agent's output apart.
type OutputKind string

// The kinds of AgentOutput.
const (
	OutputText      OutputKind = "text"
	OutputTool      OutputKind = "tool"
	OutputToolError OutputKind = "tool_error"
	OutputStderr    OutputKind = "stderr"
)

// AgentOutput is something the agent said or did.
type AgentOutput struct {
	Kind OutputKind `json:"kind"`
	Tool string     `json:"tool,omitempty"`
	Text string     `json:"text"`
}

// AgentFinished says that the agent's process has ended.
type AgentFinished struct {
	ExitCode int     `json:"exit_code"`
	CostUSD  float64 `json:"cost_usd,omitempty"` // the agent's own figure
	Duration Seconds `json:"duration_seconds"`
}

// IterationQueued says that the work has passed, and waits for its turn to land.
type IterationQueued struct {
	Ahead int `json:"ahead"`
}

// IterationMerged says that the work has been merged with the commits that other boxes landed meanwhile.
type IterationMerged struct {
	Onto      string   `json:"onto"`
	Conflicts []string `json:"conflicts,omitempty"` // the first few files
}

// IterationAccepted says that the feature's commit is on the branch.
type IterationAccepted struct {
	Commit   string `json:"commit"`
	Subject  string `json:"subject"`
	Branch   string `json:"branch,omitempty"`
	Attempts int    `json:"attempts"`
	// Asked are the user's comments, if the commit redoes a feature.
	Asked []string `json:"asked,omitempty"`
	// Reverted are the feature's earlier commits, if this one drops the feature.
	Reverted []string `json:"reverted,omitempty"`
	// ConfiguredGates are the commands of the required gates that came from flags or settings, by name.
	ConfiguredGates map[string]string `json:"configured_gates,omitempty"`
	Checks
	Account
	Spent
}

// An Account is what the agent has said of its work. Nothing has checked that it is true.
type Account struct {
	ClosingWords string   `json:"closing_words,omitempty"` // what the agent says that it did
	LeftOpen     []string `json:"left_open,omitempty"`     // what it has left for a person to do or decide
}

// Checks says how accepted work was checked.
type Checks struct {
	Proof
	Reviewed
	Gates []string `json:"gates"` // the gates that passed
	// Tolerated are the gates that failed: optional ones, and those that showed
	// no new failure.
	Tolerated    []string `json:"tolerated_gates,omitempty"`
	Unchecked    bool     `json:"unchecked,omitempty"`     // no gate has checked the work
	Changes      []string `json:"check_changes,omitempty"` // its changes to gates and tests
	Warnings     []string `json:"warnings,omitempty"`
	ManualChecks []string `json:"manual_checks,omitempty"` // the checks that the plan leaves to a person
	Review       []string `json:"review,omitempty"`        // changes that the user's own tools may run
}

// IterationRejected says that the attempt was not committed.
type IterationRejected struct {
	Cause       string   `json:"cause"`
	FailedGates []string `json:"failed_gates"`
	Ref         string   `json:"ref,omitempty"` // absent if nothing had changed
	Rollbacks   int      `json:"rollbacks"`     // of this feature, so far
	Spent
}

// FeatureBlocked says that the loop has given up on the iteration's feature.
type FeatureBlocked struct {
	Reason string `json:"reason"`
}

// FeatureAdded says that the host took a feature that the agent proposed.
type FeatureAdded struct {
	ID          string `json:"id"`
	Description string `json:"description"`
}

// EditsDropped lists the edits that were made to the host's files in the box, and that the host has ignored.
type EditsDropped struct {
	Edits []string `json:"edits"`
}

func (IterationStarted) Type() string  { return "iteration.started" }
func (AttemptStarted) Type() string    { return "attempt.started" }
func (AgentOutput) Type() string       { return "agent.output" }
func (AgentFinished) Type() string     { return "agent.finished" }
func (IterationQueued) Type() string   { return "iteration.queued" }
func (IterationMerged) Type() string   { return "iteration.merged" }
func (IterationAccepted) Type() string { return "iteration.accepted" }
func (IterationRejected) Type() string { return "iteration.rejected" }
func (FeatureBlocked) Type() string    { return "feature.blocked" }
func (FeatureAdded) Type() string      { return "feature.added" }
func (EditsDropped) Type() string      { return "edits.dropped" }
