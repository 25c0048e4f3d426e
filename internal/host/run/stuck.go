package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// incidental matches what differs between two runs of one failure: times,
// durations, addresses and temporary names.
var incidental = lazy.Regexp(`\d+([.:]\d+)+|\d+ ?m?s\b|0x[0-9a-f]+|/tmp/\S+|\d{5,}`)

// A streak is the latest rejections, for as long as they have been alike.
type streak struct {
	sign, cause string
	features    []string
}

func (s *streak) add(feature string, why link.Rejection) {
	sign := []string{why.Cause}
	for _, g := range why.Failed {
		if sign = append(sign, g.Failures...); g.Failures == nil {
			sign = append(sign, incidental.ReplaceAllString(g.Output, ""))
		}
	}
	if joined := strings.Join(sign, "\n"); joined != s.sign {
		*s = streak{sign: joined, cause: text.Line(why.Cause, 600)}
	}
	if !slices.Contains(s.features, feature) {
		s.features = append(s.features, feature)
	}
}

// isStuck returns an ending once so many features have failed alike that the
// fault is likely in none of them.
func (r *run) isStuck() *event.Ending {
	features := r.streak.features
	if r.Config.StuckAfter == 0 || len(features) < r.Config.StuckAfter {
		return nil
	}
	return &event.Ending{
		Reason:  event.Stuck,
		Message: fmt.Sprintf("the run is stuck, since the features %s failed in the same way: %s", text.List(features), r.streak.cause),
		Fix:     "mend the agent's or the gates' set-up, free those features with `ralph-box plan unblock ID`, and run again",
	}
}
