package follow

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// WorkOnTickets follows the open requests, and then builds the tickets. It returns when the run has an ending.
func (f *Follower) WorkOnTickets(tickets *Tickets) {
	round := func() {
		f.FollowRequests(Unpushed{})
		tickets.buildAll()
	}
	round()
	if f.cmd.Config.Watch > 0 {
		f.watch(round, tickets.Counts)
	}
	f.cmd.End(cmp.Or(f.firstProblem(), tickets.ending()))
}

// WatchRequests follows the open requests until the run has an ending.
// counts are those of the run's plan.
func (f *Follower) WatchRequests(counts plan.Counts) {
	f.watch(func() { f.FollowRequests(Unpushed{}) }, func() plan.Counts { return counts })
}

// watch does a round after each interval, until the run has an ending. It sits out an outage of the forge.
func (f *Follower) watch(round func(), counts func() plan.Counts) {
	c := f.cmd.Config
	lastAnswered := awake.Now()
	var told event.WatchWaiting
	iterations := 0
	for !f.hasEnded() {
		if limit := f.builder.Limit(); limit != nil {
			f.cmd.End(limit)
			return
		}
		if !f.isCutOff {
			lastAnswered = awake.Now()
		} else if awake.Since(lastAnswered) > c.MaxWait {
			f.cmd.End(f.firstProblem())
			return
		}
		waiting := event.WatchWaiting{Interval: event.Seconds(c.Watch.Seconds()), Counts: counts()}
		if now := f.cmd.Events.Counts().Iterations; now != iterations || waiting != told {
			iterations = now
			told = waiting
			f.cmd.Emit(waiting)
		}
		if f.sleepUntil(time.Now().Add(c.Watch)) {
			round()
		}
	}
}

// firstProblem returns the ending of a round that has left work undone for an error, or nil.
func (f *Follower) firstProblem() *event.Ending {
	if len(f.problems) == 0 {
		return nil
	}
	ending := *f.problems[0]
	ending.Reason = event.NotDelivered
	ending.Fix = cmp.Or(ending.Fix, command.CarryOn)
	if others := len(f.problems) - 1; others > 0 {
		ending.Message += fmt.Sprintf(" (and %s)", text.Count(others, "more problem"))
	}
	return &ending
}
