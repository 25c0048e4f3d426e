package terminal

import (
	"fmt"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
)

// logModel logs the events about the agent's model, its context and its hooks.
func (v *View) logModel(e event.Event) {
	switch p := e.Payload.(type) {
	case event.ModelReplied:
		v.log.printf(logrus.DebugLevel, "A reply of %s: %s", p.Model, p.Spent().Words())
	case event.WaitStarted:
		v.warnf("Waiting %s, until %s, since %s", duration(p.Left), p.Until.Local().Format(time.TimeOnly), p.Message)
	case event.WaitProgress:
		v.infof("Going on in %s", duration(p.Left))
	case event.WaitFinished:
		v.infof("Going on after %s, with the work so far", duration(p.Duration))
	case event.AgentSwitched:
		v.warnf("Switching to %s, since %s", strings.TrimSpace(p.Agent+" "+p.Model), p.Why)
	case event.ContextUsed:
		v.log.printf(logrus.DebugLevel, "%s", contextLine(p.Reading))
	case event.ContextAlert:
		v.warnf("%s; %s", contextLine(p.Reading), levelActions[p.Level])
	case event.CheckpointSaved:
		v.infof("Checkpoint at %d%%; a fresh agent goes on from %s", p.Percent, p.Handoff)
	case event.HookDecided:
		level := logrus.DebugLevel
		if p.Decision == event.HookBlocked {
			level = logrus.InfoLevel
		}
		line := fmt.Sprintf("The %s hook has %s: %s", p.Hook, p.Decision, p.Reason)
		v.log.printf(level, "%s", strings.TrimSuffix(line, ": "))
	case event.NoteGiven:
		v.infof("Your note is in the prompt: %s", text.Line(p.Text, 200))
	case event.PersonNeeded:
		if !v.json {
			fmt.Fprintf(v.stdout, "\n%s\n\n", strings.TrimSpace(text.Clean(p.Prompt)))
		}
		// This is not a log line, since no log level may hide it.
		if p.ToReview {
			fmt.Fprintln(v.stderr, "Type yes to pass the work, or else your objection, and press Enter.")
		} else {
			fmt.Fprintln(v.stderr, "Do that in the project, commit nothing, and press Enter to run the gates.")
		}
	}
}

var levelActions = map[gauge.Level]string{
	gauge.WrapUp:  "it is time to wrap up",
	gauge.EndTurn: "the turn ends at the next tool boundary",
	gauge.Full:    "the turn ends now",
}

func contextLine(r gauge.Reading) string {
	words := fmt.Sprintf("The context is %d%% full (%d of %d tokens", r.Percent, r.Tokens, r.Window)
	if r.SecondsToNext > 0 {
		words += ", about " + duration(event.Seconds(r.SecondsToNext)) + " from the next level"
	}
	return words + ")"
}
