package main

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A refusal that is taken for the project's own fault would go uncounted, and flatter the figure.
func TestOnlyTheProjectsOwnFailuresGoUncounted(t *testing.T) {
	failure := func(stage event.Stage, exitCode int) event.GateFinished {
		return event.GateFinished{Gate: "test", Stage: stage, Command: "make test", ExitCode: exitCode}
	}
	var (
		attempt   = event.AttemptStarted{Attempt: 1}
		ownFault  = failure(event.StageAttempt, 1)
		pass      = event.GateFinished{Gate: "test", Stage: event.StageAttempt, Command: "make test", Passed: true}
		tamper    = event.GateFinished{Gate: "tamper", Stage: event.StageAttempt, ExitCode: 1}
		rejected  = event.IterationRejected{}
		accepted  = event.IterationAccepted{Checks: event.Checks{Proof: event.Proof{Grade: event.Proven}}}
		runIsOver = event.RunFinished{}
	)
	for name, c := range map[string]struct {
		events []event.Payload
		want   outcome
	}{
		"accepted":            {[]event.Payload{attempt, failure(event.StageOldCode, 1), accepted}, proven},
		"a red parent":        {[]event.Payload{failure(event.StageBaseline, 1)}, red},
		"a red commit":        {[]event.Payload{attempt, ownFault, rejected}, red},
		"a flaky gate":        {[]event.Payload{attempt, ownFault, pass, tamper, rejected}, refused},
		"red only at first":   {[]event.Payload{attempt, ownFault, attempt, tamper, rejected}, refused},
		"the old tests fail":  {[]event.Payload{attempt, failure(event.StagePinned, 1), rejected}, refused},
		"a gate that exits 0": {[]event.Payload{attempt, failure(event.StageAttempt, 0), rejected}, refused},
		"no verdict":          {[]event.Payload{attempt, ownFault}, failed},
	} {
		var lines bytes.Buffer
		for _, payload := range append(c.events, runIsOver) {
			if err := json.NewEncoder(&lines).Encode(event.Event{Payload: payload}); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := readResult(lines.Bytes(), ""); err != nil || got.outcome != c.want {
			t.Errorf("%s: got %s and the error %v, want %s", name, got.outcome, err, c.want)
		}
	}
}
