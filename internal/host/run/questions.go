package run

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// maxAnswersShown is for how many features an ending says how to answer.
const maxAnswersShown = 3

// These start the reason of a feature that is blocked until the user has answered.
const (
	agentAsks      = "the agent asks: "
	claimsNoChange = "the gates pass, and the agent says that no change is needed: "
	// seesNoChange is for work from a forge, where the claim is put to a person with no gate run.
	seesNoChange = "the agent says that no change is needed: "
)

// whatTheUserDecides returns the reason for blocking a feature at once, or "" if the user has nothing to decide.
func whatTheUserDecides(why link.Rejection, isFromForge bool) string {
	switch {
	case why.Question != "":
		return agentAsks + text.Line(why.Question, maxQuestion)
	case why.NoChange != "" && isFromForge:
		return seesNoChange + text.Line(why.NoChange, maxQuestion)
	case why.NoChange != "":
		return claimsNoChange + text.Line(why.NoChange, maxQuestion)
	default:
		return ""
	}
}

// howToAnswer returns the command with which the user answers a blocked feature, or "" if it asks nothing.
func howToAnswer(f plan.Feature) string {
	id := gate.Quote(f.ID)
	switch {
	case strings.HasPrefix(f.BlockedReason, agentAsks):
		return "to answer the question: ralph-box plan unblock " + id + ` "your answer"`
	case strings.HasPrefix(f.BlockedReason, claimsNoChange):
		return "if no change is needed: ralph-box plan done " + id +
			"; if one is: ralph-box plan unblock " + id + ` "what is missing"`
	default:
		return ""
	}
}
