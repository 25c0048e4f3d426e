package ui

import (
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/status"
	"github.com/ralph-box/ralph-box/internal/text"
)

var stagePlaces = map[event.Stage]string{
	event.StageBaseline: "before the first iteration",
	event.StageAttempt:  "on an attempt",
	event.StageRestore:  "after a rollback",
	event.StageClean:    "in a clean box",
	event.StageCheck:    "on the working tree",
}

// Status writes out what `ralph-box status` found.
func Status(s status.Status) string {
	var p page
	when := func(t time.Time) string { return t.Local().Format(time.DateTime) }
	p.section("Project", s.Project)
	if s.Plan != nil {
		p.section("Plan", counts(*s.Plan))
	} else {
		p.section("Plan", text.Line(s.PlanProblem, 300))
	}

	switch {
	case s.Started == nil:
		p.section("Run", "none yet")
	case s.Finished != nil:
		run := s.Finished.Payload
		p.section("Run", fmt.Sprintf("ended %s with exit code %d: %s", when(s.Finished.Time), run.ExitCode, text.Line(run.Message, 300)))
		p.section("Branch", run.Branch)
		p.section("Unchecked", unchecked(run))
	case s.Running:
		p.section("Run", "running since "+when(s.Started.Time))
	default:
		p.section("Run", "started "+when(s.Started.Time)+", and did not end in order; the next run clears up after it")
	}
	if s.Finished == nil && s.Started != nil && s.Started.Payload.GatesSkipped {
		p.section("Unchecked", gatesSkipped)
	}

	if s.Gates == nil {
		p.section("Gates", "no result yet")
	} else {
		gates, verdict := s.Gates.Payload, "failed"
		if gates.Passed {
			verdict = "passed"
		}
		headline := fmt.Sprintf("%s %s, %s", verdict, stagePlaces[gates.Stage], when(s.Gates.Time))
		if s.Gates.Feature != "" {
			headline += ", for " + s.Gates.Feature
		}
		p.section("Gates", append([]string{headline}, marks(gates.Results)...)...)
	}
	if s.OwesCleanRun {
		p.section("Clean box", "has not passed the accepted work yet")
	}
	return text.Clean(p.String())
}
