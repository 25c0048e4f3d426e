package terminal

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

func (v *View) logReview(e event.Event) {
	switch p := e.Payload.(type) {
	case event.ReviewStarted:
		v.infof("Review by %s", strings.TrimSpace(p.Agent+" "+p.Model))
	case event.ReviewFinished:
		cost := ""
		if p.CostUSD > 0 {
			cost = " (" + text.Dollars(p.CostUSD) + ")"
		}
		switch p.Outcome {
		case event.ReviewPassed:
			v.log.successf("Review passed%s", cost)
		case event.ReviewObjected:
			v.warnf("The reviewer has %s%s", text.Count(len(p.Objections), "objection"), cost)
		default:
			v.warnf("The reviewer gave no readable answer%s: %s", cost, p.Cause)
		}
		for _, objection := range p.Objections {
			v.infof("  Objection: %s", objection)
		}
		for _, note := range p.Notes {
			v.infof("  Note: %s", note)
		}
	}
}

// reviewLine says who reviews a run's work.
func reviewLine(p event.RunStarted) string {
	if p.Reviewer == "" {
		return "Review: off, so no agent reads the work before it is committed"
	}
	return "Review: by " + p.Reviewer + ", before each commit; --review off skips it"
}
