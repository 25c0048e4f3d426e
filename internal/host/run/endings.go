package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// limits knows the reasons for which a run starts no further iteration. Each method returns nil unless
// its reason holds.
type limits struct {
	cmd      *command.Command
	budget   *turn.Budget
	outcomes *outcomes
	// ofJobs are the iterations that came before the plan's, which --once does not count.
	ofJobs command.Counts
}

// halt is for the reasons that rule out even a repair.
func (l limits) halt() *event.Ending {
	return cmp.Or(l.outcomes.stuck(l.cmd.Config.StuckAfter), l.budget.Exhausted(), l.cmd.PauseAsked())
}

func (l limits) onceIsOver(p *plan.Plan) *event.Ending {
	switch counts := l.cmd.Events.Counts(); {
	case !l.cmd.Config.Once || counts.Iterations == l.ofJobs.Iterations || p.Counts().IsComplete():
		return nil
	case counts.Rejected == l.ofJobs.Rejected:
		return &event.Ending{Reason: event.OnceAccepted, Message: "the iteration was accepted"}
	default:
		return &event.Ending{
			Reason:  event.Rejected,
			Message: "the iteration was rejected",
			Fix:     "read why in " + l.cmd.Config.Progress,
		}
	}
}

func (l limits) outOfIterations(p *plan.Plan) *event.Ending {
	if l.iterationsLeft() > 0 {
		return nil
	}
	limit := text.Count(maxIterations(l.cmd.Config), "iteration")
	left := text.Count(p.Counts().Remaining(), "feature")
	return &event.Ending{
		Reason:  event.MaxIterations,
		Message: fmt.Sprintf("the limit of %s was reached with %s left", limit, left),
		Fix:     "run again, or raise --max-iterations",
	}
}

func (l limits) iterationsLeft() int {
	done := l.cmd.Events.Counts().Iterations
	if l.cmd.Config.Once {
		return min(l.cmd.Config.MaxIterations, l.ofJobs.Iterations+1) - done
	}
	return l.cmd.Config.MaxIterations - done
}

func maxIterations(c config.Config) int {
	if c.Once {
		return 1
	}
	return c.MaxIterations
}

// outOfWork returns an ending if no feature can be taken. It is the only place that calls a plan complete.
func outOfWork(p *plan.Plan) *event.Ending {
	if _, ok := p.Next(); ok {
		return nil
	}
	counts := p.Counts()
	if counts.IsComplete() {
		return &event.Ending{Reason: event.Complete, Message: "every feature is done"}
	}
	if counts.Blocked == 0 {
		return &event.Ending{
			Reason:  event.Blocked,
			Message: "every feature is skipped",
			Fix:     "add one with `ralph-box plan add`, or `ralph-box plan reopen ID`",
		}
	}
	var blocked, awaited, answers []string
	for _, f := range p.Features {
		if f.Blocked() {
			blocked = append(blocked, f.ID)
			awaited = append(awaited, awaitedPaths(f)...)
			if how := howToAnswer(f); how != "" && len(answers) < maxAnswersShown {
				answers = append(answers, how)
			}
		}
	}
	message := fmt.Sprintf("%s blocked (%s)", text.Count(counts.Blocked, "feature"), text.List(blocked))
	if counts.Remaining() > 0 {
		message += fmt.Sprintf(", and %d more waiting for that", counts.Remaining())
	}
	fix := "`ralph-box plan` shows the reasons; deal with them, then `ralph-box plan unblock ID`, and run again"
	if counts.Remaining() > 0 {
		fix += "; `ralph-box plan skip ID` goes on without one"
	}
	fix = strings.Join(append(answers, fix), "\n")
	if len(awaited) > 0 {
		fix = "to build what needs a protected file, run again with " + allowFlags(awaited) + "\n" + fix
	}
	return &event.Ending{Reason: event.Blocked, Message: message, Fix: fix}
}

// taskBlocked is the ending of a run on one task in words, which has no plan that the user could look at.
func taskBlocked(task plan.Feature) *event.Ending {
	fix := "deal with that, and run it again"
	if strings.HasPrefix(task.BlockedReason, agentAsks) {
		fix = "run it again, with your answer in the task"
	}
	return &event.Ending{Reason: event.Blocked, Message: "the task is blocked: " + task.BlockedReason, Fix: fix}
}

// mustStopNow returns an ending that does not wait for the iteration to end, or nil. The time limit does
// not count until the run has lasted atLeast.
func mustStopNow(cmd *command.Command, atLeast time.Duration) *event.Ending {
	switch limit := cmd.Config.MaxTime; {
	case control.MailboxOf(cmd.State).IsStopRequested(control.StopNow):
		return &event.Ending{Reason: event.Interrupted, Message: "stopped by `ralph-box stop`", Fix: command.CarryOn}
	case limit > 0 && awake.Since(cmd.Began) >= max(limit, atLeast):
		return &event.Ending{
			Reason:  event.MaxTime,
			Message: fmt.Sprintf("the time limit of %s was reached", text.Duration(limit)),
			Fix:     "run again, or raise --max-time",
		}
	default:
		return nil
	}
}

// watchForStop ends the run at `ralph-box stop`, or when its time is up, until unwatch is called.
func watchForStop(cmd *command.Command, atLeast time.Duration) (unwatch func()) {
	ctx, cancel := context.WithCancel(cmd.Ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for command.Sleep(ctx, awake.Tick) {
			if ending := mustStopNow(cmd, atLeast); ending != nil {
				cmd.End(ending)
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}
