package terminal

import (
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

var stagePlaces = map[event.Stage]string{
	event.StageBaseline: "before the first iteration",
	event.StageAttempt:  "on an attempt",
	event.StageRestore:  "after a rollback",
	event.StageClean:    "in a clean box",
	event.StageCheck:    "on the working tree",
}

var stopWords = map[control.Stop]string{
	control.StopNow:            "has been asked for",
	control.StopAfterIteration: "when this iteration ends",
}

// Status writes out what `ralph-box status` found.
func Status(s status.Status) string {
	var p page
	p.section("Project", s.Project)
	p.section("Problem", text.Line(s.Problem, 300))
	if s.Plan != nil {
		p.section("Plan", s.Plan.Progress()+", in "+s.PlanFile)
		p.section("Proof", proofLines(s)...)
		p.section("Verified", tallyLine(s.Tally))
	} else {
		p.section("Plan", text.Line(s.PlanProblem, 300))
	}
	p.section("Inbox", inboxLine(s.Inbox))

	p.section("Run", runState(s))
	if s.Started != nil {
		p.section("Branch", s.Branch, s.BranchProblem)
	}
	if s.Finished != nil {
		p.section("Unchecked", uncheckedLine(s.Finished.Payload))
		p.section("Cost", s.Finished.Payload.Words())
	}
	if s.Live != nil {
		p.section("Now", liveLines(*s.Live)...)
		p.section("Cost", s.Live.Words())
	}
	p.section("Stop", stopWords[s.Stop])
	var notes recentLines
	for _, note := range s.Notes {
		notes.addf("%s", note)
	}
	p.section("Notes", notes.lines(maxRows)...)
	if s.Finished == nil && s.Started != nil && s.Started.Payload.GatesSkipped {
		p.section("Unchecked", gatesSkipped)
	}

	if s.Gates == nil {
		p.section("Gates", "no result yet")
	} else {
		gates := s.Gates.Payload
		verdict := "failed"
		if gates.Passed {
			verdict = "passed"
		}
		headline := fmt.Sprintf("%s %s, %s", verdict, stagePlaces[gates.Stage], dateTime(s.Gates.Time))
		if s.Gates.Feature != "" {
			headline += ", for " + s.Gates.Feature
		}
		p.section("Gates", append([]string{headline}, gateLines(gates.Results)...)...)
	}
	if s.OwesCleanRun {
		p.section("Clean box", "has not passed the accepted work yet")
	}
	return text.Clean(p.String())
}

// Statuses writes out what `ralph-box status --all` found.
func Statuses(all []status.Status) string {
	if len(all) == 0 {
		return "No project has been run yet.\n"
	}
	var p page
	for _, s := range all {
		fmt.Fprintln(&p, text.Line(s.Project, 500))
		if s.Gone {
			p.section("Folder", "is gone")
		}
		if s.Problem != "" {
			p.section("Problem", text.Line(s.Problem, 300))
			continue
		}
		if s.Plan != nil {
			p.section("Plan", s.Plan.Progress())
			p.section("Proof", s.Grades.String())
			p.section("Verified", tallyLine(s.Tally))
		}
		p.section("Inbox", inboxLine(s.Inbox))
		p.section("Run", runState(s))
		if s.Live != nil {
			p.section("Now", liveLines(*s.Live)...)
		}
	}
	return text.Clean(p.String())
}

// proofLines returns the counts of the grades, and then the last few features with theirs.
func proofLines(s status.Status) []string {
	var features recentLines
	for _, work := range s.Graded {
		features.addf("%s: %s", work.Feature, work.Describe())
	}
	return append([]string{s.Grades.String()}, features.lines(maxRows)...)
}

func dateTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func runState(s status.Status) string {
	switch {
	case s.Live != nil:
		return s.Started.Run + ", running since " + dateTime(s.Started.Time)
	case s.Running:
		return "starting or ending"
	case s.Started == nil:
		return "none yet"
	case s.Finished != nil:
		run := s.Finished.Payload
		return fmt.Sprintf("ended %s with exit code %d: %s",
			dateTime(s.Finished.Time), run.ExitCode, text.Line(run.Message, 300))
	default:
		return "started " + dateTime(s.Started.Time) + ", and did not end in order; the next run clears up after it"
	}
}

func liveLines(live status.Live) []string {
	var lines []string
	for _, it := range live.Iterations {
		since := dateTime(it.Since)
		line := fmt.Sprintf("iteration %d since %s: %s, %s", it.Iteration, since, it.Feature, it.Description)
		lines = append(lines, text.Line(line, 200))
	}
	return append(lines, waitLine(live))
}

func waitLine(live status.Live) string {
	switch {
	case live.Wait != nil:
		return text.Line(fmt.Sprintf("waiting until %s, since %s", dateTime(live.Wait.Until), live.Wait.Message), 300)
	case live.NeedsPerson:
		return "waiting for you, in the run's own terminal"
	default:
		return ""
	}
}
