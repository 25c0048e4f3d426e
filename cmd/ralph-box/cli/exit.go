package cli

import (
	"cmp"
	"errors"
	"syscall"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const (
	exitDone     = 0
	exitFailed   = 1 // ralph-box or its engine
	exitWrongUse = 2
	exitPerson   = 3 // is needed
	exitLimit    = 4
	exitSignal   = 128 // plus its number
)

func (a *app) exitCodeFor(reason event.Reason) int {
	if reason.IsLimit() {
		return exitLimit
	}
	switch reason {
	case event.Complete, event.OnceAccepted, event.GatesPassed:
		return exitDone
	case event.WrongUse:
		return exitWrongUse
	case event.Rejected, event.Blocked, event.GatesFailed, event.Fatal, event.AgentFailed, event.Disturbed, event.Stuck, event.Unverified, event.NotDelivered:
		return exitPerson
	case event.Interrupted:
		return exitSignal + int(cmp.Or(a.signals.first(), syscall.SIGTERM)) // for which `ralph-box stop` stands
	default:
		return exitFailed
	}
}

// report shows an error and returns its exit code.
func (a *app) report(err error) int {
	ending, ok := errors.AsType[*event.Ending](err)
	if sig := a.signals.first(); sig != 0 { // which is the cause of whatever failed after it
		ending = &event.Ending{Reason: event.Interrupted, Message: stoppedBy(sig).Error()}
	} else if !ok {
		ending = event.EndingOf(problem.From(err))
	}
	a.view.Problem(ending.Message, ending.Fix)
	return a.exitCodeFor(ending.Reason)
}
