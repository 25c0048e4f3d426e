package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// incidental matches what differs between two runs of one failure: times, durations, addresses and
// temporary names.
var incidental = lazy.Regexp(`\d+([.:]\d+)+|\d+ ?m?s\b|0x[0-9a-f]+|/tmp/\S+|\d{5,}`)

// outcomes is how the run's latest iterations have ended. The scheduler's lock guards it.
type outcomes struct {
	// last is for the next prompt.
	last string
	// keptAttempt is the rejected work that ROLLBACK_ON_FAILURE=false brings into the checkout, or nil.
	keptAttempt *event.WorkSaved
	streak      streak
}

// A streak is the latest rejections, for as long as they have been alike.
type streak struct {
	signature string // what they have in common
	cause     string
	features  []string
}

func (o *outcomes) lastAction() string { return cmp.Or(o.last, "none yet in this run") }

func (o *outcomes) accepted(f plan.Feature) {
	o.last = wasAccepted(f.ID)
	if f.IsDrop() {
		o.last = "feature " + f.ID + " was dropped"
	}
	o.streak = streak{}
}

// sentBack keeps the next prompt from calling a feature accepted that the user wants redone.
func (o *outcomes) sentBack(feature string) {
	if o.last == wasAccepted(feature) {
		o.last = "feature " + feature + " was sent back by the user"
	}
}

func wasAccepted(feature string) string { return "feature " + feature + " was accepted" }

func (o *outcomes) rejected(feature string, why link.Rejection) {
	o.last = fmt.Sprintf("feature %s was rolled back: %s", feature, text.Line(why.Cause, maxCause))
	// Many features may wait for one file, or be built already, while nothing is wrong with the set-up.
	if why.NeedsUser() {
		return
	}
	if signature := signatureOf(why); signature != o.streak.signature {
		o.streak = streak{signature: signature, cause: text.Line(why.Cause, 600)}
	}
	if !slices.Contains(o.streak.features, feature) {
		o.streak.features = append(o.streak.features, feature)
	}
}

func signatureOf(why link.Rejection) string {
	lines := []string{why.Cause}
	for _, failed := range why.Failed {
		if failed.Failures == nil {
			lines = append(lines, incidental.ReplaceAllString(failed.Output, ""))
		}
		lines = append(lines, failed.Failures...)
	}
	return strings.Join(lines, "\n")
}

// stuck returns an ending once so many features have failed alike that the fault is likely in none of
// them. A limit of 0 never does.
func (o *outcomes) stuck(limit int) *event.Ending {
	if limit == 0 || len(o.streak.features) < limit {
		return nil
	}
	return &event.Ending{
		Reason: event.Stuck,
		Message: fmt.Sprintf("the run is stuck, since the features %s failed in the same way: %s",
			text.List(o.streak.features), o.streak.cause),
		Fix: "mend the agent's or the gates' set-up, " +
			"free those features with `ralph-box plan unblock ID`, and run again",
	}
}
