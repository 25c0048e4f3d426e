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

func (v *View) logModel(e event.Event) {
	switch p := e.Payload.(type) {
	case event.ModelReplied:
		v.log.printf(logrus.DebugLevel, "A reply of %s: %s", p.Model, p.Spent().Words())
	case event.WaitStarted:
		v.warnf("Waiting %s, until %s, since %s", short(p.Left), p.Until.Local().Format(time.TimeOnly), p.Message)
	case event.WaitProgress:
		v.infof("Going on in %s", short(p.Left))
	case event.WaitFinished:
		v.infof("Going on after %s, with the work so far", short(p.Duration))
	case event.AgentSwitched:
		v.warnf("Switching to %s, since %s", strings.TrimSpace(p.Agent+" "+p.Model), p.Why)
	case event.ContextUsed:
		v.log.printf(logrus.DebugLevel, "%s", context(p.Reading))
	case event.ContextAlert:
		v.warnf("%s; %s", context(p.Reading), levelActions[p.Level])
	case event.CheckpointSaved:
		v.infof("Checkpoint at %d%%; a fresh agent goes on from %s", p.Percent, p.Handoff)
	case event.HookDecided:
		level := logrus.DebugLevel
		if p.Decision == event.HookBlocked {
			level = logrus.InfoLevel
		}
		v.log.printf(level, "%s", strings.TrimSuffix(fmt.Sprintf("The %s hook has %s: %s", p.Hook, p.Decision, p.Reason), ": "))
	case event.NoteGiven:
		v.infof("Your note is in the prompt: %s", text.Line(p.Text, 200))
	case event.PersonNeeded:
		if !v.json {
			fmt.Fprintf(v.stdout, "\n%s\n\n", strings.TrimSpace(text.Clean(p.Prompt)))
		}
		// Not a log line, since no level may hide it.
		fmt.Fprintln(v.stderr, "Do that in the project, commit nothing, and press Enter to run the gates.")
	}
}

var levelActions = map[gauge.Level]string{
	gauge.WrapUp: "it is time to wrap up", gauge.Yield: "the turn ends at the next tool boundary", gauge.Full: "the turn ends now",
}

func context(r gauge.Reading) string {
	words := fmt.Sprintf("The context is %d%% full (%d of %d tokens", r.Percent, r.Tokens, r.Window)
	if r.SecondsToNext > 0 {
		words += ", about " + short(event.Seconds(r.SecondsToNext)) + " from the next level"
	}
	return words + ")"
}

// spent writes tokens and their cost, or nothing if there were none.
func limits(p event.RunStarted) string {
	all := []string{
		text.Count(p.MaxIterations, "iteration"), short(p.IterationTimeout) + " an iteration", short(p.GateTimeout) + " a gate",
		short(p.IdleTimeout) + " of silence", short(p.MaxWait) + " of waiting",
	}
	if p.Parallel > 1 {
		all = append(all, fmt.Sprint(p.Parallel, " boxes at once"))
	}
	if p.MaxTime > 0 {
		all = append(all, short(p.MaxTime)+" in all")
	}
	if p.MaxTokens > 0 {
		all = append(all, text.Count(int(p.MaxTokens), "token"))
	}
	if p.MaxCostUSD > 0 {
		return strings.Join(append(all, text.Dollars(p.MaxCostUSD)), ", ")
	}
	return strings.Join(append(all, "no cost cap"), ", ")
}
