package event

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/text"
)

// IterationStarted says that the box has taken a feature.
type IterationStarted struct {
	FeatureType string `json:"feature_type"`
	Description string `json:"description"`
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
	CostUSD  float64 `json:"cost_usd,omitempty"` // by the agent's own account
	Duration Seconds `json:"duration_seconds"`
}

// GateStarted says that a gate's command runs.
type GateStarted struct {
	Gate    string `json:"gate"`
	Command string `json:"command"`
}

// GateFinished is a gate's result.
type GateFinished struct {
	Gate     string  `json:"gate"`
	Command  string  `json:"command"`
	Passed   bool    `json:"passed"`
	ExitCode int     `json:"exit_code"`
	Cause    string  `json:"cause,omitempty"`  // of a failure
	Output   string  `json:"output,omitempty"` // of a failure, trimmed
	Duration Seconds `json:"duration_seconds"`
}

// GateNames returns the name of each result's gate. It is never nil, so that
// JSON has a list.
func GateNames(results []GateFinished) []string {
	names := []string{}
	for _, r := range results {
		names = append(names, r.Gate)
	}
	return names
}

// DescribeFailures is for an agent to read. The gates share budget, in bytes,
// for their output.
func DescribeFailures(failed []GateFinished, budget int) string {
	var parts []string
	for _, r := range failed {
		part := fmt.Sprintf("Gate %s (`%s`): %s", r.Gate, text.Line(r.Command, 200), r.Cause)
		if r.Output != "" {
			part += "\n" + text.Trim(text.Indent(r.Output, "    "), budget/len(failed))
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "\n")
}

// IterationAccepted says that the feature's commit is on the branch.
type IterationAccepted struct {
	Commit   string   `json:"commit"`
	Subject  string   `json:"subject"`
	Attempts int      `json:"attempts"`
	Gates    []string `json:"gates"` // that passed; none means that the work is unchecked
}

// IterationRejected says that the attempt was not committed.
type IterationRejected struct {
	Cause       string   `json:"cause"`
	FailedGates []string `json:"failed_gates"`
	Ref         string   `json:"ref,omitempty"` // absent if nothing had changed
	Rollbacks   int      `json:"rollbacks"`     // of this feature, so far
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

// EditsDropped lists what was changed in the host's files from the box, to no effect.
type EditsDropped struct {
	Edits []string `json:"edits"`
}

func (IterationStarted) Type() string  { return "iteration.started" }
func (AttemptStarted) Type() string    { return "attempt.started" }
func (AgentOutput) Type() string       { return "agent.output" }
func (AgentFinished) Type() string     { return "agent.finished" }
func (GateStarted) Type() string       { return "gate.started" }
func (GateFinished) Type() string      { return "gate.finished" }
func (IterationAccepted) Type() string { return "iteration.accepted" }
func (IterationRejected) Type() string { return "iteration.rejected" }
func (FeatureBlocked) Type() string    { return "feature.blocked" }
func (FeatureAdded) Type() string      { return "feature.added" }
func (EditsDropped) Type() string      { return "edits.dropped" }
