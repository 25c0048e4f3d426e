package run

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// planPatience is how long the user has to finish an edit of the plan.
const planPatience = 30 * time.Second

// waitFor counts down to the time from which an agent can work, and reports
// whether that has come.
func (r *run) waitFor(ctx context.Context, slot turn.Slot) bool {
	left := time.Until(slot.From)
	if ending := r.refuseToWait(slot, left); ending != nil {
		r.end(ending)
		return false
	}
	began := time.Now()
	defer func() { r.waited += time.Since(began) }()
	r.emit(event.WaitStarted{
		Kind: slot.Trouble.Kind, Agent: r.agents[slot.Agent].Name, Message: r.describeTrouble(slot),
		Until: slot.From.UTC(), Left: event.Seconds(left.Round(time.Second).Seconds()),
	})
	// In short steps, since a timer stands still while the machine sleeps.
	for mark := nextMark(left); left > 0; left = time.Until(slot.From) {
		if ending := r.isPaused(); ending != nil { // rather than start an agent hours from now
			r.end(ending)
		}
		if left <= mark {
			r.emit(event.WaitProgress{Left: event.Seconds(left.Round(time.Second).Seconds())})
			mark = nextMark(left)
		}
		if !sleep(ctx, min(left-mark, time.Second)) {
			return false
		}
	}
	r.emit(event.WaitFinished{Duration: event.Since(began)})
	return true
}

// nextMark returns the round figure at which a countdown next speaks.
func nextMark(left time.Duration) time.Duration {
	step := 10 * time.Second
	switch {
	case left > 10*time.Minute:
		step = 10 * time.Minute
	case left > time.Minute:
		step = time.Minute
	}
	return max(left-time.Second, 0).Truncate(step)
}

func (r *run) refuseToWait(slot turn.Slot, left time.Duration) *event.Ending {
	trouble, again := r.describeTrouble(slot), "run again after "+slot.From.Local().Format("2006-01-02 15:04 MST")
	switch c := r.Config; {
	case left > c.MaxWait-r.waited:
		return &event.Ending{
			Reason: event.MaxWait, Message: fmt.Sprintf("the wait would go beyond --max-wait %s; %s", text.Duration(c.MaxWait), trouble),
			Fix: again + ", or raise --max-wait, or name a --fallback-agent",
		}
	case c.MaxTime > 0 && left > c.MaxTime-awake.Since(r.began):
		return &event.Ending{
			Reason: event.MaxTime, Message: fmt.Sprintf("the wait would go beyond --max-time %s; %s", text.Duration(c.MaxTime), trouble),
			Fix: again + ", or raise --max-time",
		}
	default:
		return nil
	}
}

func (r *run) describeTrouble(slot turn.Slot) string {
	title, _ := needs(r.agents[slot.Agent])
	what := " has reached a usage limit: "
	if slot.Trouble.Kind == model.Outage {
		what = " cannot reach its model: "
	}
	return strings.TrimSuffix(title+what+slot.Trouble.Message, ": ")
}

// awaitPlan gives the user a moment to mend a plan that they are editing.
func (r *run) awaitPlan(broken error, isMended func() bool) {
	if r.stopping.Err() != nil {
		return
	}
	r.noticef(event.Warning, "Waiting %s for this to be mended: %s", text.Duration(planPatience), text.Line(broken.Error(), 400))
	for began := awake.Now(); awake.Since(began) < planPatience; {
		if !sleep(r.stopping, awake.Tick) || isMended() {
			return
		}
	}
}

// sleep reports whether it has slept its time.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
