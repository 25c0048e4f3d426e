package cli

import (
	"cmp"
	"errors"
	"syscall"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const (
	exitDone        = 0
	exitFailed      = 1 // ralph-box or its engine failed
	exitWrongUse    = 2
	exitNeedsPerson = 3
	exitLimit       = 4
	exitSignal      = 128 // plus the signal's number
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
	case event.Rejected, event.Blocked, event.GatesFailed, event.Fatal, event.AgentFailed,
		event.Disturbed, event.Stuck, event.Unverified, event.NotDelivered, event.NoTestGate:
		return exitNeedsPerson
	case event.Interrupted:
		// Without a signal, it was `ralph-box stop`, which counts as SIGTERM.
		return exitSignal + int(cmp.Or(a.signals.first(), syscall.SIGTERM))
	default:
		return exitFailed
	}
}

// showError shows an error and returns its exit code.
func (a *app) showError(err error) int {
	ending := a.endingOf(err)
	a.view.Problem(ending.Message, ending.Fix)
	return a.exitCodeFor(ending.Reason)
}

func (a *app) endingOf(err error) *event.Ending {
	// After a signal, whatever failed did so because of the signal.
	if sig := a.signals.first(); sig != 0 {
		return &event.Ending{Reason: event.Interrupted, Message: stoppedBy(sig).Error()}
	}
	if ending, ok := errors.AsType[*event.Ending](err); ok {
		return ending
	}
	return event.EndingOf(problem.From(err))
}
