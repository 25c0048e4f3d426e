package terminal

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAProvenFeatureShowsNoFailure(t *testing.T) {
	var stdout, stderr strings.Builder
	v := New(&stdout, &stderr)
	show := func(p event.Payload) { v.Show(event.Event{Feature: "001", Payload: p}) }
	failure := func(stage event.Stage) event.GateFinished {
		return event.GateFinished{Gate: "test", Stage: stage, Tests: &event.TestCounts{Failed: 1}, Output: "want 5"}
	}
	show(event.RunStarted{})
	show(failure(event.StagePinned))
	show(failure(event.StageOldCode))
	show(failure(event.StageBroken))
	proof := event.Proof{Grade: event.Proven, Tests: []string{"TestSum"}}
	show(event.IterationAccepted{Checks: event.Checks{Proof: proof}})
	show(event.RunFinished{Grades: event.Grades{Proven: 1}})
	Contains(t, stderr.String(), "fails on the old code, as it should", "notices a line", "001 is proven by TestSum")
	Lacks(t, stderr.String(), "[WARN]", "want 5")
	Contains(t, stdout.String(), "1 proven", "001: proven by TestSum")

	show(event.NewGatesFinished(event.StageAttempt, event.Results{failure(event.StagePinned)}))
	Contains(t, stderr.String(), "[WARN] Gate test, as it was defined before, failed")
}
