package task

import (
	"fmt"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAgentsPlanMayNotExcuseOrMarkItself(t *testing.T) {
	const good = `{"id": "a", "description": "First", "passes": false}`
	for feature, want := range map[string]string{
		`{"id": "b", "description": "B", "passes": false}`:                           "<nil>",
		`{"id": "b", "description": "B", "passes": true}`:                            "feature b is not open",
		`{"id": "b", "description": "B", "passes": false, "regression_test": false}`: "excuses itself",
		`{"id": "b", "description": "B", "passes": false, "allow_changes": ["x"]}`:   "excuses itself",
		`{"id": "a", "description": "B", "passes": false}`:                           "two features have the id a",
	} {
		_, err := checkDraft([]byte(`{"features": [` + good + ", " + feature + `]}`))
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestGatesThatCheckedNothingHaveNotPassed(t *testing.T) {
	skipped := event.Results{{Gate: "test", Passed: true, Skipped: true}}
	Equal(t, "for `gates`", gateRun{}.ending(nil, skipped).Reason, event.GatesFailed)
	Equal(t, "for a new skeleton", gateRun{mayHaveNone: true}.ending(nil, skipped).Reason, event.GatesPassed)
	ran := event.Results{{Gate: "test", Passed: true}}
	Equal(t, "once one has run", gateRun{}.ending(nil, ran).Reason, event.GatesPassed)
}
