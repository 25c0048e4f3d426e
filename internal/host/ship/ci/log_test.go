package ci

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var (
	passing = event.GateFinished{Gate: "lint", Stage: event.StageAttempt, Passed: true}
	failing = event.GateFinished{Gate: "test", Stage: event.StageAttempt, Cause: "exited 1"}
)

// commandsFor returns all the commands for the events of one iteration.
func commandsFor(service Service, box int, payloads ...event.Payload) string {
	log := Log{Service: service}
	var commands strings.Builder
	for _, payload := range payloads {
		e := event.Event{Time: time.Unix(7, 0), Box: box, Iteration: 2, Feature: "001", Payload: payload}
		commands.WriteString(log.Before(e))
	}
	return commands.String()
}

func TestAnIterationIsAGroup(t *testing.T) {
	iteration := []event.Payload{event.IterationStarted{Description: "100%"}, event.IterationAccepted{}}
	Equal(t, "GitHub", commandsFor(GitHub, 0, iteration...), "::group::Iteration 2: 001 100%25\n::endgroup::\n")
	Equal(t, "GitLab", commandsFor(GitLab, 0, iteration...),
		"\x1b[0Ksection_start:7:iteration_2[collapsed=true]\r\x1b[0KIteration 2: 001 100%\n"+
			"\x1b[0Ksection_end:7:iteration_2\r\x1b[0K\n")
	Equal(t, "no service", commandsFor(None, 0, iteration...), "")
	Equal(t, "one of several boxes", commandsFor(GitHub, 1, iteration...), "")
}

func TestOnlyARejectedIterationIsAnnotated(t *testing.T) {
	gate := failing
	gate.Findings = []event.Finding{{File: "a,b.go", Line: 3, Message: "wrong"}}
	failed := event.GatesFinished{Results: event.Results{passing, gate}}
	Equal(t, "rejected", commandsFor(GitHub, 0, failed, event.IterationRejected{}),
		"::error title=Feature 001%2C gate test,file=a%2Cb.go,line=3::wrong\n")
	Equal(t, "mended", commandsFor(GitHub, 0, failed, event.IterationAccepted{}), "")
}

func TestAnnotationsAreDistinctAndBounded(t *testing.T) {
	gate := failing
	for i := range 3 * maxAnnotations {
		gate.Findings = append(gate.Findings, event.Finding{Message: fmt.Sprint("finding ", i/2)})
	}
	commands := commandsFor(GitHub, 0, event.GatesFinished{Results: event.Results{gate}}, event.IterationRejected{})
	Equal(t, "annotations", strings.Count(commands, "::error "), maxAnnotations)
	Equal(t, "the first finding", strings.Count(commands, "finding 0\n"), 1)
}

func TestOutputHoldsNoCommand(t *testing.T) {
	const output = "::error::a\n  ::group::b\nstd::vector ##[error]c\n"
	Equal(t, "GitHub", string(GitHub.Defuse([]byte(output), false)),
		": :error::a\n  : :group::b\nstd::vector ## [error]c\n")
	Equal(t, "GitLab", string(GitLab.Defuse([]byte(output), false)), output)

	line := GitHub.Defuse([]byte(`"##[error]c"`), true)
	Lacks(t, string(line), "##[")
	var decoded string
	Must(t, json.Unmarshal(line, &decoded))
	Equal(t, "the JSON's meaning", decoded, "##[error]c")
}
