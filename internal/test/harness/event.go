package harness

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// An Event has those fields of the --json output that tests look at. It is written apart from the
// program's own types, so that a change of the format fails a test.
type Event struct {
	Type, Run, Feature, Kind, Tool, Text string
	Gate, Cause, Reason, Message, Fix    string
	Container, Image, Commit, Ref, Why   string
	Time                                 time.Time
	Iteration, Attempts, Box             int
	Branch, Workspace, Merge             string
	Stage, Summary, Output, Log, Host    string
	Handoff, Hook, Decision              string
	Prompt                               string
	Passed, Rerun, Known, Clean          bool
	Edits, Gates, Failures, Warnings     []string
	Changes                              []string `json:"check_changes"`
	Tolerated                            []string `json:"tolerated_gates"`
	Tests                                json.RawMessage
	CostUSD                              float64 `json:"cost_usd"`

	ExitCode   int `json:"exit_code"`
	Proof      string
	ProofTests []string `json:"proof_tests"`
	ProofNote  string   `json:"proof_note"`
}

// Last returns the event that was read last.
func (s *Session) Last() Event { return s.Events[len(s.Events)-1] }

// All returns the events of a type.
func (s *Session) All(eventType string) []Event {
	return slices.DeleteFunc(slices.Clone(s.Events), func(e Event) bool { return e.Type != eventType })
}

// One returns the event of a type. There must be exactly one.
func (s *Session) One(eventType string) Event {
	s.Helper()
	found := s.All(eventType)
	if len(found) != 1 {
		s.Fatalf("want one %s event, got %d", eventType, len(found))
	}
	return found[0]
}

// Text returns the texts of all events of a type, one a line.
func (s *Session) Text(eventType string) string {
	var lines []string
	for _, e := range s.All(eventType) {
		lines = append(lines, e.Text)
	}
	return strings.Join(lines, "\n")
}

// Reason returns why the run finished.
func (s *Session) Reason() string {
	s.Helper()
	return s.One("run.finished").Reason
}

// Gates lists the gates that ran at a stage, with "!" after each that failed, as in "lint test!".
func (s *Session) Gates(stage string) string {
	var names []string
	for _, e := range s.All("gate.finished") {
		switch {
		case e.Stage != stage:
		case e.Passed:
			names = append(names, e.Gate)
		default:
			names = append(names, e.Gate+"!")
		}
	}
	return strings.Join(names, " ")
}

// LastFailure returns the last failure of a gate. There must be one.
func (s *Session) LastFailure(gate string) Event {
	s.Helper()
	for _, e := range slices.Backward(s.All("gate.finished")) {
		if e.Gate == gate && !e.Passed {
			return e
		}
	}
	s.Fatalf("the gate %s did not fail", gate)
	return Event{}
}

// Handoff returns the handoff document of the first checkpoint.
func (s *Session) Handoff() string {
	s.Helper()
	document, err := os.ReadFile(s.All("checkpoint.saved")[0].Handoff)
	Must(s, err)
	return string(document)
}
