package ci

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// recordOfARun has a feature that is accepted at its second iteration, one that is blocked and one that is unfinished.
func recordOfARun() *Record {
	var r Record
	now := time.Unix(0, 0)
	add := func(feature string, payloads ...event.Payload) {
		for _, payload := range payloads {
			now = now.Add(time.Second)
			r.Handle(event.Event{Time: now, Feature: feature, Payload: payload})
		}
	}
	withOutput := failing
	withOutput.Output = "got <3>"
	failed := event.GatesFinished{Results: event.Results{failing}}
	cost := event.Spent{CostUSD: 1}

	add("1", event.IterationStarted{}, failed, event.IterationRejected{Cause: "red", Spent: cost})
	add("1", event.IterationStarted{Description: "a|b"}, event.GatesFinished{Results: event.Results{passing}})
	add("1", event.IterationAccepted{Commit: strings.Repeat("a", 40), Spent: cost})
	add("2", event.IterationStarted{}, withOutput, failed, event.FeatureBlocked{Reason: "no key"})
	add("2", event.IterationRejected{Cause: "red"})
	add("3", event.IterationStarted{})
	add("", event.RequestFinished{URL: "https://forge.test/1"})
	add("", event.RunFinished{ExitCode: 3, Branch: "work", Ending: event.Ending{Message: "stopped"}})
	return &r
}

func TestJUnitHasASuiteForEachFeature(t *testing.T) {
	var all testSuites
	Must(t, xml.Unmarshal(recordOfARun().JUnit(), &all))
	var counts []string
	for _, s := range all.Suites {
		counts = append(counts, fmt.Sprintf("%s: %d/%d/%d", s.Name, s.Tests, s.Failures, s.Skipped))
	}
	Equal(t, "tests, failures and skips", strings.Join(counts, ", "),
		"ralph-box: 1/1/0, feature 1: 2/0/0, feature 2: 2/2/0, feature 3: 1/0/1")
	Equal(t, "the time of both iterations", all.Suites[1].Cases[0].Seconds, "4.000")
	blocked := all.Suites[2].Cases
	Equal(t, "the cause", blocked[0].Failure.Message, "blocked: no key")
	Equal(t, "the gate's output", blocked[1].Failure.Text, "got <3>")
}

func TestGitHubStepGetsOutputsAndASummary(t *testing.T) {
	dir := t.TempDir()
	Files{"output": "earlier=1\n"}.Write(t, dir)
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_OUTPUT", filepath.Join(dir, "output"))
	t.Setenv("GITHUB_STEP_SUMMARY", filepath.Join(dir, "summary"))
	Must(t, recordOfARun().WriteGitHubStep())
	Contains(t, Sh(t, dir, "cat output"),
		"earlier=1\n", "exit-code=3\nbranch=work\npull-request=https://forge.test/1\n")
	Contains(t, Sh(t, dir, "cat summary"),
		"- Exit code 3: `stopped`\n",
		"| `1 a¦b` | accepted as aaaaaaa",
		"| ✓ `lint` | $2.00 |\n",
		"| `2` | `blocked: no key` | ✗ `test` |",
		"| `3` | unfinished |")
}
