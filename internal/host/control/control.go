// Package control lets a run go on without its terminal: in the background, with the machine kept
// awake, and taking `stop` and `tell` from another shell. Those requests are files in the project's
// state folder, since a process id may be of another namespace or another process by now.
package control

import (
	"fmt"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const (
	// MaxNote bounds a note, and maxNotes all that wait, in bytes.
	MaxNote, maxNotes = 4 << 10, 16 << 10

	poll = 50 * time.Millisecond
)

// Stopped is what came of a request to stop.
type Stopped struct {
	WasRunning bool `json:"was_running"`
	Running    bool `json:"running"`
	// Finished is null unless the run has ended in order.
	Finished *ledger.Past[event.RunFinished] `json:"run_finished"`
}

// RequestStop asks the run to end. For StopNow it waits until the run has let go of the
// project, or for as long as patience, which leaves the request standing.
func RequestStop(project state.Project, gitDir string, stop Stop, patience time.Duration) (Stopped, error) {
	holder, running := project.Holder()
	if !running && project.IsLocked(gitDir) {
		return Stopped{}, problem.Usage("this project is held by another command, or by a run with another state folder").
			WithFix("press Ctrl-C where that was started, or set RALPH_STATE_DIR as it was there")
	}
	if !running {
		return Stopped{}, nil
	}
	if err := MailboxOf(project).Ask(stop); err != nil {
		return Stopped{}, problem.Failure("the request cannot be written: %v", err).WithFix("stop the run with `kill %d`", holder.PID)
	}
	if stop != StopNow {
		return Stopped{WasRunning: true, Running: true}, nil
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(poll) {
		if now, running := project.Holder(); !running || !now.Since.Equal(holder.Since) {
			return Stopped{WasRunning: true, Finished: finishedSince(project, holder.Since)}, nil
		}
		if time.Now().After(deadline) {
			return Stopped{}, problem.Failure("the run (process %d) has not stopped after %s; the request stands", holder.PID, patience).
				WithFix("if it is suspended, resume it with `kill -CONT %d`; `kill -9 %[1]d` loses nothing, since the next run recovers", holder.PID)
		}
	}
}

func finishedSince(project state.Project, since time.Time) *ledger.Past[event.RunFinished] {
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

func (s Stopped) String() string {
	switch {
	case !s.WasRunning:
		return "No run is under way.\n"
	case s.Running:
		return "The run will stop when its iteration ends.\n"
	case s.Finished == nil:
		return "The run has gone, and left no word of how it ended.\n"
	default:
		run := s.Finished.Payload
		return fmt.Sprintf("Run %s ended with exit code %d: %s\n", s.Finished.Run, run.ExitCode, text.Line(run.Message, 300))
	}
}

// Told is what came of a note.
type Told struct {
	Waiting int  `json:"waiting"` // notes, this one included
	Running bool `json:"running"`
}

// Tell leaves a note for the next prompt.
func Tell(project state.Project, note string) (Told, error) {
	if len(note) > MaxNote {
		return Told{}, problem.Usage("the note is longer than %d KB", MaxNote>>10).WithFix("put the text in the plan or in a file, and point to that")
	}
	if note = strings.TrimSpace(text.Clean(note)); note == "" {
		return Told{}, problem.Usage("the note is empty").WithFix(`write it like: ralph-box tell "use the existing parser"`)
	}
	mail := MailboxOf(project)
	waiting, size := mail.Notes(), len(note)
	for _, other := range waiting {
		size += len(other.Text)
	}
	if size > maxNotes {
		return Told{}, problem.Usage("with this one, more than %d KB of notes would wait", maxNotes>>10).
			WithFix("let a run take them, or remove some from %s", project.Path("notes"))
	}
	_, running := project.Holder()
	return Told{Waiting: len(waiting) + 1, Running: running}, mail.Tell(note)
}

func (t Told) String() string {
	if t.Running {
		return fmt.Sprintf("Noted for the next prompt (%d waiting).\n", t.Waiting)
	}
	return fmt.Sprintf("Noted for the next run (%d waiting).\n", t.Waiting)
}
