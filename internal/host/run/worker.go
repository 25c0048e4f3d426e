package run

import (
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A worker keeps one box building features, and answers its calls. A run has one for each box that it
// may have at a time.
type worker struct {
	*slot

	// All the workers share these, under the scheduler's lock.
	pool        *pool
	scheduler   *scheduler
	branch      *branch.Branch
	home        *branch.Homecoming
	plan        *planstore.Active
	memory      *turn.Memory
	gates       *baseline
	outcomes    *outcomes
	checkpoints *checkpoints
	proposals   *proposals
	lastChecks  *lastChecks

	// current is nil between iterations.
	current *iteration
	// hostFiles are the plan, the progress file and the rest of .ralph, as the box last got them.
	hostFiles []folder.File
	// notes are those from `ralph-box tell` that the current iteration's prompts have had.
	notes []control.Note
}

// run replaces its box until the run ends or no box can be had, and returns why it has none.
func (w *worker) run() error {
	workspace, err := w.cmd.State.TakeWorkspace()
	if err != nil {
		return w.cmd.EndOn(err)
	}
	defer workspace.Release()
	w.turns.Checkout = box.UnsealedCheckout(workspace)

	for {
		job, err := w.nextJob(workspace)
		if err != nil {
			return w.cmd.EndOn(err)
		}
		outcome := w.runBox(job)
		w.scheduler.Lock()
		w.saver.BoxEnded(outcome.AllSaved)
		w.scheduler.Unlock()
		replace := w.mayReplace(job, outcome)
		if w.current != nil {
			if !outcome.AllSaved {
				w.boxes.Rescue(workspace, w.saver, w.scheduler)
			}
			w.abandon(outcome.Lost)
		}
		switch {
		case outcome.Lost == nil:
			return w.cmd.EndOn(box.ErrLeft) // unless the run has an ending already, as it should
		case !replace:
			return outcome.Lost
		}
	}
}

// nextJob describes a box that builds features in a workspace.
func (w *worker) nextJob(workspace *state.Workspace) (box.Job, error) {
	w.scheduler.Lock()
	defer w.scheduler.Unlock()
	launch, err := w.boxes.Engine.Persistent(workspace, w.pool.nextBoxName())
	if err != nil {
		return box.Job{}, err
	}
	settings, err := w.boxes.Settings(launch, link.JobLoop)
	if err != nil {
		return box.Job{}, err
	}
	settings.Agents = w.team.Agents
	settings.MemoryPath = w.memory.Path()
	settings.Parallel = w.cmd.Config.Parallel > 1
	settings.SnapshotInterval = w.cmd.Config.SnapshotInterval
	settings.GateBaseline = w.gates.reports
	w.gates.applyTo(&settings.Checks)
	w.hostFiles = settings.Files
	w.saver.Base = settings.Base
	return box.Job{
		Launch:   launch,
		Settings: settings,
		Saver:    w.saver,
		Lock:     w.scheduler,
		Handle:   w.serveIterations,
	}, nil
}

// abandon closes the iteration of a box that has gone. If the run goes on, another box takes its feature.
func (w *worker) abandon(lost error) {
	w.scheduler.Lock()
	defer w.scheduler.Unlock()
	_ = w.cmd.EndOn(w.saver.KeepSnapshot())
	if lost == nil || w.cmd.IsStopping() {
		w.cmd.End(box.ErrLeft)
		w.noteStopped(w.cmd.Ending().Error())
	} else {
		w.noteStopped("the box was lost")
		w.scheduler.takeBack(w.number(), w.current)
	}
	w.leaveIteration()
}

// noteStopped tells the next agent, in the progress file, of an iteration that was cut short.
func (w *worker) noteStopped(why string) {
	entry := w.progressEntry()
	if entry.Saved == nil && entry.Notes == "" && !w.cmd.EndedFor(event.Fatal) {
		return
	}
	if err := w.cmd.Files.AppendProgress(entry.Stopped(why)); err != nil {
		w.cmd.Warnf("%v", err)
	}
}
