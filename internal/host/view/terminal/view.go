package terminal

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/ship/ci"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// buildPulse is how often a build step's own output shows that it is alive.
const buildPulse = 5 * time.Second

// A View shows events. It is not safe for concurrent use.
type View struct {
	stdout, stderr   *outlet
	json, fullOutput bool
	log              log
	summary          summary
	job              ci.Log
	pulse            time.Time
	missed           int // events that a slow reader has not been told of yet

	header *header
	screen *screen // nil without a header

	file   *View // for the log file
	stored event.Allowance
}

// New returns a view that logs at level INFO.
func New(stdout, stderr io.Writer) *View { return newView(stdout, stderr, ci.Detect()) }

func newView(stdout, stderr io.Writer, service ci.Service) *View {
	v := &View{stdout: &outlet{to: stdout, service: service}, stderr: &outlet{to: stderr, service: service}, job: ci.Log{Service: service}}
	v.log = newLog(v.stderr)
	return v
}

// Options are the user's choices about output.
type Options struct {
	Level      string
	File       io.Writer // a log file, or nil
	JSON       bool      // events in place of the summary
	FullOutput bool      // of the gates
	Header     bool      // on a terminal
}

// Configure applies them, and from then on waits for no reader. Close must follow.
func (v *View) Configure(o Options) error {
	level, err := logrus.ParseLevel(o.Level)
	if err != nil {
		return err
	}
	v.log.SetLevel(level)
	if v.json, v.fullOutput = o.JSON, o.FullOutput; o.JSON && level == logrus.InfoLevel { // the events say it all
		v.log.SetLevel(logrus.ErrorLevel)
	}
	if v.stdout.isJSON = o.JSON; o.File != nil {
		v.file = newView(io.Discard, o.File, ci.None)
		v.file.log.SetLevel(level)
		v.file.fullOutput = o.FullOutput
	}
	v.stdout.spool, v.stderr.spool = newSpool(), newSpool()
	if isSameFile(v.stdout.to, v.stderr.to) { // so that their lines stay in order
		v.stderr.spool = v.stdout.spool
	}
	if o.Header && !o.JSON && v.log.IsLevelEnabled(logrus.InfoLevel) {
		v.goLive()
	}
	return nil
}

func isSameFile(a, b io.Writer) bool {
	stat := func(w io.Writer) (info os.FileInfo) {
		if f, ok := w.(*os.File); ok {
			info, _ = f.Stat()
		}
		return info
	}
	return os.SameFile(stat(a), stat(b))
}

// Close waits for the readers for as long as they read, and less once hurry is closed.
func (v *View) Close(hurry <-chan struct{}) {
	if v.screen != nil {
		v.stderr.inTurn(v.screen.end)
	}
	if v.stderr.spool != nil {
		v.stderr.spool.drain(hurry)
	}
	if v.stdout.spool != v.stderr.spool {
		v.stdout.spool.drain(hurry)
	}
}

// Problem reports an error.
func (v *View) Problem(cause, fix string) {
	v.stderr.prepare(false, true)
	v.log.at, v.log.source = time.Time{}, ""
	if v.log.problem(cause, fix); v.file != nil {
		v.file.Problem(cause, fix)
	}
}

// Show reports an event.
func (v *View) Show(e event.Event) {
	if stored, ok := v.stored.Admit(e); ok && v.file != nil {
		v.file.Show(stored)
	}
	v.follow(e)
	_, spare := e.Output()
	_, last := e.Payload.(event.RunFinished)
	if v.missed > 0 && !spare {
		notice := e
		notice.Payload = event.Noticef(event.Warning, "The output was read too slowly, and lacks %s; see `ralph-box logs`", text.Count(v.missed, "event"))
		if v.write(notice, false, last) {
			v.missed = 0
		}
	}
	if !v.write(e, spare, last) {
		v.missed++
	}
}

// write reports whether the readers had room for the event.
func (v *View) write(e event.Event, spare, last bool) bool {
	droppedOut, droppedErr := v.stdout.prepare(spare, last), v.stderr.prepare(spare, last)
	if v.json && !droppedOut {
		if line, err := e.MarshalJSON(); err == nil {
			_, _ = v.stdout.Write(append(line, '\n'))
		}
	}
	if commands := v.job.Before(e); commands != "" && v.log.IsLevelEnabled(logrus.InfoLevel) {
		v.stderr.pass([]byte(commands))
	}
	if v.log.at, v.log.source = e.Time, ""; e.Box > 0 {
		v.log.source = cmp.Or(text.Line(e.Feature, 20), fmt.Sprint("box ", e.Box))
	}
	v.summary.add(e)
	v.logRun(e)
	v.logIteration(e)
	v.logModel(e)
	v.logGates(e)
	v.logVerify(e)
	v.showShipping(e)
	if finished, ok := e.Payload.(event.RunFinished); ok && !v.json {
		fmt.Fprint(v.stdout, text.Clean(v.summary.format(finished, sizeOf(v.stdout.to))))
	}
	return !droppedOut && !droppedErr
}

func (v *View) infof(format string, args ...any) { v.log.printf(logrus.InfoLevel, format, args...) }
func (v *View) warnf(format string, args ...any) { v.log.printf(logrus.WarnLevel, format, args...) }

var noticeLevels = map[event.Level]logrus.Level{event.Debug: logrus.DebugLevel, event.Warning: logrus.WarnLevel}

func (v *View) logRun(e event.Event) {
	switch p := e.Payload.(type) {
	case event.RunStarted:
		v.infof("ralph-box %s: run %s in %s", p.Version, e.Run, p.Project)
		v.infof("Plan from %s: %s; agent: %s", cmp.Or(p.PlanStore, p.Plan), p.Progress(), strings.TrimSpace(p.Agent+" "+p.Model))
		if p.Fallback != "" {
			v.infof("Fallback agent: %s", p.Fallback)
		}
		v.infof("Limits: %s", limits(p))
	case event.ImageProgress:
		switch {
		case !p.Detail:
			v.pulse = e.Time
			v.infof("%s", p.Text)
		case e.Time.Sub(v.pulse) >= buildPulse:
			v.pulse = e.Time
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
		v.warnf("%s", strings.Join(deleted(p), "; "))
	case event.BranchCreated:
		v.infof("Working on the new branch %s, since %s", p.Branch, p.Why)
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
	name, processes := p.Container, "" // a pod's, which has no such limit
	if p.Processes > 0 {
		name, processes = fmt.Sprintf("%.12s", name), fmt.Sprintf(", %d processes", p.Processes)
	}
	return fmt.Sprintf("Box %s from %s: user %d, network: %s, %.1f GB of memory%s",
		strings.TrimSuffix(fmt.Sprintf("%s (%s)", name, p.Role), " ()"), p.Image, p.UID, p.Network, float64(p.MemoryBytes)/(1<<30), processes)
}

func (v *View) logIteration(e event.Event) {
	switch p := e.Payload.(type) {
	case event.IterationStarted:
		v.infof("Iteration %d: %s %s, %s (%s)", e.Iteration, text.Line(p.FeatureType, 20), e.Feature, text.Line(p.Description, 200), p.Progress())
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
		v.log.printf(level, "The agent exited %d after %s", p.ExitCode, short(p.Duration))
	case event.IterationQueued:
		v.infof("Waiting to land, behind %d", p.Ahead)
	case event.IterationMerged:
		if len(p.Conflicts) == 0 {
			v.infof("Merged with %s, so the gates run again", git.Short(p.Onto))
		}
	case event.IterationAccepted:
		v.log.successf("Accepted as %s %s%s", git.Short(p.Commit), p.Subject, uncheckedMark(p))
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
