package control

import (
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const pollInterval = 50 * time.Millisecond

// StopResult is the output of `ralph-box stop`.
type StopResult struct {
	WasRunning bool `json:"was_running"`
	Running    bool `json:"running"`
	// Finished is null unless the run has ended in order.
	Finished *ledger.TypedEvent[event.RunFinished] `json:"run_finished"`
}

// RequestStop asks the run to end. For StopNow it waits until the run has released the project's lock. If
// that takes longer than timeout it returns an error, and the request still stands.
func RequestStop(project state.Project, gitDir string, stop Stop, timeout time.Duration) (StopResult, error) {
	holder, running := project.LockHolder()
	if !running && project.IsLocked(gitDir) {
		return StopResult{}, problem.Usage(
			"this project is held by another command, or by a run with another state folder").
			WithFix("press Ctrl-C where that was started, or set RALPH_STATE_DIR as it was there")
	}
	if !running {
		return StopResult{}, nil
	}
	if err := MailboxOf(project).requestStop(stop); err != nil {
		return StopResult{}, problem.Failure("the request cannot be written: %v", err).
			WithFix("stop the run with `kill %d`", holder.PID)
	}
	if stop != StopNow {
		return StopResult{WasRunning: true, Running: true}, nil
	}
	deadline := time.Now().Add(timeout)
	for {
		now, running := project.LockHolder()
		if !running || !now.Since.Equal(holder.Since) {
			return StopResult{WasRunning: true, Finished: finishedSince(project, holder.Since)}, nil
		}
		if time.Now().After(deadline) {
			const fix = "if it is suspended, resume it with `kill -CONT %d`; " +
				"`kill -9 %[1]d` loses nothing, since the next run recovers"
			return StopResult{}, problem.Failure("the run (process %d) has not stopped after %s; the request stands",
				holder.PID, timeout).WithFix(fix, holder.PID)
		}
		time.Sleep(pollInterval)
	}
}

func finishedSince(project state.Project, since time.Time) *ledger.TypedEvent[event.RunFinished] {
	l, err := ledger.OpenExisting(project.Ledger())
	if err != nil {
		return nil
	}
	defer l.Close()
	if finished, _ := ledger.Last[event.RunFinished](l); finished != nil && finished.Time.After(since) {
		return finished
	}
	return nil
}

func (s StopResult) String() string {
	switch {
	case !s.WasRunning:
		return "No run is under way.\n"
	case s.Running:
		return "The run will stop when its iteration ends.\n"
	case s.Finished == nil:
		return "The run has gone, and left no word of how it ended.\n"
	default:
		run := s.Finished.Payload
		return fmt.Sprintf("Run %s ended with exit code %d: %s\n",
			s.Finished.Run, run.ExitCode, text.Line(run.Message, 300))
	}
}
