package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// buildLineInterval is how often a line of an image build's own output is shown, as a sign that it is alive.
const buildLineInterval = 5 * time.Second

var noticeLevels = map[event.Level]logrus.Level{event.Debug: logrus.DebugLevel, event.Warning: logrus.WarnLevel}

func (v *View) logRun(e event.Event) {
	switch p := e.Payload.(type) {
	case event.RunStarted:
		v.infof("ralph-box %s: run %s in %s", p.Version, e.Run, p.Project)
		agent := strings.TrimSpace(p.Agent + " " + p.Model)
		v.infof("Plan from %s: %s; agent: %s", cmp.Or(p.PlanStore, p.Plan), p.Progress(), agent)
		if p.Login != "" {
			v.infof("The agent uses %s; login: %s", p.DescribeModel(), p.Login)
		}
		if p.EscalateModel != "" {
			v.infof("After a feature's first rollback, %s takes over", p.EscalateModel)
		}
		if p.Fallback != "" {
			v.infof("Fallback agent: %s", p.Fallback)
		}
		v.infof("%s", reviewLine(p))
		v.infof("Limits: %s", limitsLine(p))
	case event.ImageProgress:
		switch {
		case !p.Detail:
			v.lastBuildLine = e.Time
			v.infof("%s", p.Text)
		case e.Time.Sub(v.lastBuildLine) >= buildLineInterval:
			v.lastBuildLine = e.Time
			v.infof("  %s", text.Head(p.Text, 120))
		default:
			v.log.printf(logrus.DebugLevel, "  %s", p.Text)
		}
	case event.BoxStarted:
		v.infof("%s", describeBox(p))
	case event.BoxLost:
		v.warnf("Replacing the box, since %s", p.Cause)
	case event.HostRefused:
		v.warnf("The box was refused %s: %s", p.Host, p.Why)
	case event.IgnoredDeleted:
		v.warnf("%s", strings.Join(deletedLines(p), "; "))
	case event.BranchCreated:
		v.infof("Working on the new branch %s, since %s", p.Branch, p.Why)
	case event.BranchSetBack:
		v.warnf("Set %s back to %s, the last commit that passes in a clean box", p.Branch, git.Short(p.To))
	case event.Notice:
		v.log.printf(cmp.Or(noticeLevels[p.Level], logrus.InfoLevel), "%s", p.Text)
	case event.InitOutput:
		v.infof("  init.sh | %s", p.Text)
	case event.WorkSaved:
		v.infof("Saved as %s; to get it back: %s", git.Short(p.Commit), p.RestoreCommand())
	case event.RunFinished:
		switch {
		case p.ExitCode == 0:
			v.log.successf("Finished: %s", p.Message)
		case p.Reason == event.Interrupted || p.Reason.IsLimit():
			v.warnf("Finished: %s", p.Message)
		default:
			v.log.problem(p.Message, p.Fix)
		}
	}
}

func describeBox(p event.BoxStarted) string {
	name := p.Container
	processes := ""
	if p.Processes > 0 { // a container; a pod has no such limit, and its name is not shortened
		name = fmt.Sprintf("%.12s", name)
		processes = fmt.Sprintf(", %d processes", p.Processes)
	}
	if p.Role != "" {
		name = fmt.Sprintf("%s (%s)", name, p.Role)
	}
	gigabytes := float64(p.MemoryBytes) / (1 << 30)
	return fmt.Sprintf("Box %s from %s: user %d, network: %s, %.1f GB of memory%s",
		name, p.Image, p.UID, p.Network, gigabytes, processes)
}

func (v *View) logIteration(e event.Event) {
	switch p := e.Payload.(type) {
	case event.IterationStarted:
		v.infof("Iteration %d: %s %s, %s (%s)",
			e.Iteration, text.Line(p.FeatureType, 20), e.Feature, text.Line(p.Description, 200), p.Progress())
		if p.Model != "" {
			v.infof("It is built with %s", p.Model)
		}
	case event.AttemptStarted:
		if p.Attempt > 1 {
			v.infof("Fix attempt %d of %d: %s", p.Attempt-1, p.Of-1, p.Cause)
		}
	case event.AgentOutput:
		if p.Kind == event.OutputTool {
			v.log.entry().WithField(briefField, true).Info("  agent > ", text.Line(p.Tool+" "+p.Text, 300))
		} else if v.log.IsLevelEnabled(logrus.InfoLevel) {
			v.infof("%s", agentLines(p))
		}
	case event.AgentFinished:
		level := logrus.DebugLevel
		if p.ExitCode != 0 {
			level = logrus.WarnLevel
		}
		v.log.printf(level, "The agent exited %d after %s", p.ExitCode, duration(p.Duration))
	case event.IterationQueued:
		v.infof("Waiting to land, behind %d", p.Ahead)
	case event.IterationMerged:
		if len(p.Conflicts) == 0 {
			v.infof("Merged with %s, so the gates run again", git.Short(p.Onto))
		}
	case event.IterationAccepted:
		v.log.successf("Accepted as %s %s%s", git.Short(p.Commit), p.Subject, uncheckedMark(p))
		switch {
		case p.Grade == event.Unproven:
			v.warnf("Feature %s is %s", e.Feature, p.Describe())
		case p.Reverted != nil:
			v.infof("Feature %s is off the branch, and skipped in the plan", e.Feature)
		case p.Grade != "":
			v.infof("Feature %s is %s", e.Feature, p.Describe())
		}
		for _, change := range p.Changes {
			v.infof("Checks: %s", change)
		}
		for _, warning := range p.Warnings {
			v.warnf("Feature %s: %s", e.Feature, warning)
		}
		for _, check := range p.ManualChecks {
			v.infof("To check by hand: %s", check)
		}
	case event.IterationRejected:
		v.warnf("Rejected, and not committed: %s", p.Cause)
	case event.FeatureBlocked:
		v.warnf("Feature %s is blocked: %s", e.Feature, p.Reason)
	case event.FeatureAdded:
		v.infof("The agent added feature %s to the plan: %s", p.ID, p.Description)
	case event.EditsDropped:
		v.warnf("Dropped these edits of ralph-box's own files: %s", text.List(p.Edits))
	}
}

func agentLines(output event.AgentOutput) string {
	if output.Kind == event.OutputText {
		return text.Indent(output.Text, "  agent | ")
	}
	return text.Indent(output.Text, "  agent ! ")
}

// limitsLine lists a run's limits and budgets.
func limitsLine(p event.RunStarted) string {
	all := []string{
		text.Count(p.MaxIterations, "iteration"),
		duration(p.IterationTimeout) + " an iteration",
		duration(p.GateTimeout) + " a gate",
		duration(p.IdleTimeout) + " of silence",
		duration(p.MaxWait) + " of waiting",
	}
	if p.Parallel > 1 {
		all = append(all, fmt.Sprint(p.Parallel, " boxes at once"))
	}
	if p.MaxTime > 0 {
		all = append(all, duration(p.MaxTime)+" in all")
	}
	if p.MaxTokens > 0 {
		all = append(all, text.Count(int(p.MaxTokens), "token"))
	}
	if p.MaxCostUSD > 0 {
		return strings.Join(append(all, text.Dollars(p.MaxCostUSD)), ", ")
	}
	return strings.Join(append(all, "no cost cap"), ", ")
}
