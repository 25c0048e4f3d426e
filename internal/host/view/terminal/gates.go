package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const (
	// shownFailure is how much of a failed gate's output is shown, in bytes.
	shownFailure = 2500
	// listedFailures is how many of a gate's failures are listed below its line.
	listedFailures = 5
)

var stagePrefixes = map[event.Stage]string{event.StageBaseline: "Baseline: gate", event.StageClean: "Clean box: gate"}

func (v *View) logGates(e event.Event) {
	switch p := e.Payload.(type) {
	case event.GateStarted:
		level := logrus.DebugLevel
		if p.Gate == gate.Install { // which the user did not ask for, and which can take minutes
			level = logrus.InfoLevel
		}
		v.log.printf(level, "Gate %s: running %s", p.Gate, text.Line(p.Command, 200))
	case event.GateFinished:
		if p.IsExperiment() {
			v.logExperiment(p)
		} else {
			v.logGate(p)
		}
	case event.GateFlaky:
		v.warnf("Flaky: %s", flakyLine(p))
	case event.GatesFinished:
		// Only now is it known which experiments count against the work.
		for _, g := range p.Results.Blocking().Filter(event.GateFinished.IsExperiment) {
			v.logGate(g)
		}
		if p.Stage == event.StageCheck && !v.json {
			fmt.Fprint(v.stdout, text.Clean(strings.Join(append(gateLines(p.Results), ""), "\n")))
		}
	}
}

// logExperiment leaves out the gate's output, which would look like a failure of the work.
func (v *View) logExperiment(g event.GateFinished) {
	level := logrus.InfoLevel
	if g.Skipped || g.Rerun {
		level = logrus.DebugLevel
	}
	v.log.printf(level, "Gate %s", g.Observation())
}

func (v *View) logGate(g event.GateFinished) {
	lead := cmp.Or(stagePrefixes[g.Stage], "Gate") + " " + g.Label()
	switch {
	case g.Skipped:
		v.log.printf(logrus.DebugLevel, "%s has nothing to do: %s", lead, g.Summary)
	case g.Passed:
		line := fmt.Sprintf("%s passed in %s: %s", lead, duration(g.Duration), g.Summary)
		v.log.successf("%s", strings.TrimSuffix(line, ": "))
	case g.Rerun:
		v.warnf("%s failed again when run alone: %s", lead, g.Outcome())
		return
	default:
		v.warnf("%s failed in %s: %s", lead, duration(g.Duration), g.Outcome())
	}
	if output := g.Output; output != "" && !g.Known {
		if !v.fullOutput {
			output = text.TrimMiddle(output, shownFailure)
		}
		v.infof("%s", text.Indent(output, "  "+g.Gate+" | "))
	}
	isAllShown := g.Summary == "" && len(g.Output) < shownFailure
	if g.Blocks() && g.Log != "" && !isAllShown {
		v.infof("  The whole output is in %s", g.Log)
	}
	if g.Blocks() && g.Fix != "" {
		v.warnf("  Fix: %s", g.Fix)
	}
}

func flakyLine(p event.GateFlaky) string {
	if len(p.Tests) == 0 {
		return "the gate " + p.Gate + " failed, and then passed on the same files"
	}
	return text.List(p.Tests) + " failed, and then passed on the same files"
}

// gateLines returns a line for each gate, with its first failures below it.
func gateLines(results event.Results) []string {
	width := 0
	for _, g := range results {
		width = max(width, len(strings.TrimSuffix(g.Label(), ",")))
	}
	var lines []string
	for _, g := range results {
		label := strings.TrimSuffix(g.Label(), ",")
		outcome := text.Line(g.Outcome(), 200)
		line := fmt.Sprintf("%s %-*s %6s  %s", g.Mark(), width, label, duration(g.Duration), outcome)
		lines = append(lines, strings.TrimSpace(line))
		for i, failure := range g.Failures {
			if i == listedFailures {
				lines = append(lines, "    and more")
				break
			}
			lines = append(lines, "    "+text.Line(failure, 160))
		}
		if !g.Passed && g.Log != "" {
			lines = append(lines, "    log: "+g.Log)
		}
	}
	return lines
}
