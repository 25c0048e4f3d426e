package terminal

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestATickIsSummedUpOnce(t *testing.T) {
	claim := event.CriterionRef{Spec: "001", Criterion: "adds"}
	hollow := event.VerifyVerdict{
		CriterionRef: claim, Verdict: evidence.Hollow, Reason: "it prints \x1b[2Jnothing", Judge: "codex",
	}
	tick := []event.Payload{
		event.VerifyStarted{Version: "0123456789", Criteria: 2, Due: 1}, hollow,
		event.VerifyFiled{CriterionRef: claim, Corrective: "007", Try: 1, Of: 3},
		event.VerifyEscalated{ID: "abc", Concern: event.ConcernUntaken, Message: "why"},
		event.VerifyFinished{
			Checked: 2, Confirmed: 1, Unconfirmed: []event.VerifyVerdict{hollow},
			Filed: 1, OpenCorrectives: 1, OpenEscalations: 1,
		},
	}
	show := func(payloads ...event.Payload) (string, string) {
		var stdout, stderr strings.Builder
		v := New(&stdout, &stderr)
		for _, payload := range payloads {
			v.Show(event.Event{Payload: payload})
		}
		return stdout.String(), stderr.String()
	}

	stdout, stderr := show(tick...)
	Equal(t, "the summary", stdout, `
Verified: 1 of 2 criteria confirmed
  Open      HOLLOW 001: adds
  To build  1 corrective (1 new): ralph-box run
  Inbox     1 item for you: ralph-box inbox
`)
	Contains(t, stderr, "the checkout at 0123456: 1 of 2 criteria", "[WARN] HOLLOW 001: adds")
	Contains(t, stderr, "feature 007", "inbox show abc")
	Lacks(t, stderr, "\x1b")

	stdout, _ = show(append(append([]event.Payload{event.RunStarted{}}, tick...), event.RunFinished{})...)
	Contains(t, stdout, "  Verified  1 of 2 criteria confirmed\n", "1 item for you")
	Lacks(t, stdout, "To build")
}
