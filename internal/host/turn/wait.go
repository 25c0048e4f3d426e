package turn

import (
	"context"
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// waitFor counts down to the time from which an agent can work, and reports whether that time has come.
func (t *Tracker) waitFor(ctx context.Context, a availability) bool {
	left := time.Until(a.from)
	if ending := t.refuseToWait(a, left); ending != nil {
		t.cmd.End(ending)
		return false
	}
	began := time.Now()
	defer func() { t.waited += time.Since(began) }()
	t.cmd.Emit(event.WaitStarted{
		Kind:    a.trouble.Kind,
		Agent:   t.team.Agents[a.agent].Name,
		Message: t.team.describeTrouble(a),
		Until:   a.from.UTC(),
		Left:    wholeSeconds(left),
	})
	// It sleeps in short steps, since a timer stands still while the machine is suspended.
	for report := nextReport(left); left > 0; left = time.Until(a.from) {
		if ending := t.cmd.PauseAsked(); ending != nil { // rather than start an agent hours from now
			t.cmd.End(ending)
		}
		if left <= report {
			t.cmd.Emit(event.WaitProgress{Left: wholeSeconds(left)})
			report = nextReport(left)
		}
		if !command.Sleep(ctx, min(left-report, time.Second)) {
			return false
		}
	}
	t.cmd.Emit(event.WaitFinished{Duration: event.Since(began)})
	return true
}

func wholeSeconds(d time.Duration) event.Seconds {
	return event.Seconds(d.Round(time.Second).Seconds())
}

// nextReport returns the round figure at which a countdown next says how long is left.
func nextReport(left time.Duration) time.Duration {
	step := 10 * time.Second
	switch {
	case left > 10*time.Minute:
		step = 10 * time.Minute
	case left > time.Minute:
		step = time.Minute
	}
	return max(left-time.Second, 0).Truncate(step)
}

// refuseToWait returns an ending if the wait would go beyond one of the user's limits.
func (t *Tracker) refuseToWait(a availability, left time.Duration) *event.Ending {
	trouble := t.team.describeTrouble(a)
	again := "run again after " + a.from.Local().Format("2006-01-02 15:04 MST")
	switch c := t.cmd.Config; {
	case left > c.MaxWait-t.waited:
		return &event.Ending{
			Reason:  event.MaxWait,
			Message: fmt.Sprintf("the wait would go beyond --max-wait %s; %s", text.Duration(c.MaxWait), trouble),
			Fix:     again + ", or raise --max-wait, or name a --fallback-agent",
		}
	case c.MaxTime > 0 && left > c.MaxTime-awake.Since(t.cmd.Began):
		return &event.Ending{
			Reason:  event.MaxTime,
			Message: fmt.Sprintf("the wait would go beyond --max-time %s; %s", text.Duration(c.MaxTime), trouble),
			Fix:     again + ", or raise --max-time",
		}
	default:
		return nil
	}
}
