// Package task has the commands that do one job in one box: gates, lint-fix, shell, init, learn and the
// steps of doctor --fix. The box gets a snapshot of the user's working tree. A task does not hold the project, so a run
// may go on beside it.
package task

import (
	"context"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/userfiles"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A Task is one job in a box.
type Task struct {
	Cmd      *command.Command
	Source   *box.Source
	Position *branch.Position

	boxes  *box.Runner
	team   *turn.Team
	memory *turn.Memory
	saver  *branch.Saver
	// result is what the box has changed in the working tree.
	result returnedTree
}

// New returns a task that has touched nothing yet. Close must follow.
func New(ctx context.Context, o command.Options) *Task {
	cmd := command.New(ctx, o)
	boxes := box.NewRunner(cmd)
	t := &Task{Cmd: cmd, Source: boxes.Source, Position: boxes.Source.Position, boxes: boxes}
	t.memory = turn.NewMemory(cmd)
	t.saver = branch.NewSaver(cmd, t.Position)
	t.result = returnedTree{cmd: cmd, source: t.Source, saver: t.saver}
	return t
}

// Close frees what the task holds.
func (t *Task) Close() {
	t.Cmd.Close()
	t.memory.Close()
	t.boxes.Close()
	if hasBegun := t.Cmd.Ledger != nil; hasBegun {
		t.Cmd.CloseLedger()
		t.Cmd.Repo.RestoreOwner()
	}
}

// A job is what a task's box is to do.
type job struct {
	kind link.Job
	// isClean asks for a box that has nothing from earlier ones.
	isClean bool
	// prepare makes further checks before the box starts. It may be nil.
	prepare func() error
	// configure adds to the box's settings. It may be nil.
	configure func(*link.Settings)
	// handle registers the calls that are particular to the job.
	handle func(*box.Session)
	// isDone reports whether a box that has ended in order has done its job. It is nil if handle ends the command.
	isDone func() bool
}

// do runs a job from the snapshot to the box's removal. It returns nil if the job went well. Once there
// was a box, any other result is an *event.Ending.
func (t *Task) do(j job) error {
	cmd := t.Cmd
	cmd.Events.Start(nil)
	if err := box.CheckPlaces(cmd); err != nil {
		return err
	}
	workspace, err := cmd.State.TakeWorkspace()
	if err != nil {
		return err
	}
	defer workspace.Release()
	if err := cmd.OpenLedger(); err != nil {
		return err
	}
	if err := t.prepare(j, workspace); err != nil {
		return cmd.Explain(err)
	}
	defer func() { _ = workspace.Dir.Delete(cleanFolder) }()
	boxJob, err := t.describe(j, workspace)
	if err != nil {
		return err
	}
	cmd.WarnIfUnsealed()

	outcome := t.boxes.Run(cmd, boxJob)
	if !outcome.AllSaved && outcome.Answered && !j.isClean {
		t.boxes.Rescue(workspace, t.saver, new(sync.Mutex))
	}
	switch {
	case outcome.Lost != nil:
		cmd.End(outcome.Lost)
	case j.isDone != nil && j.isDone():
		cmd.End(&event.Ending{Reason: event.Complete, Message: "the box has done its job"})
	default:
		cmd.End(box.ErrLeft) // unless the job has given the command its ending
	}
	t.saver.BoxEnded(outcome.AllSaved)
	if cmd.EndedFor(event.GatesPassed) || cmd.EndedFor(event.Complete) {
		return nil
	}
	return cmd.Ending()
}

func (t *Task) prepare(j job, workspace *state.Workspace) (err error) {
	if err := t.Source.TakeWorkingTree(); err != nil {
		return err
	}
	if t.team, err = turn.OpenBuilders(t.Cmd); err != nil {
		return err
	}
	if j.prepare != nil {
		if err := j.prepare(); err != nil {
			return err
		}
	}
	if err := t.boxes.Engine.ConnectFor(workspace); err != nil {
		return err
	}
	t.memory.Open()
	return t.boxes.Prepare(t.team)
}

// describe returns the box for a job, with the answers to the calls that any task's box makes.
func (t *Task) describe(j job, workspace *state.Workspace) (box.Job, error) {
	launch, err := t.launch(j, workspace)
	if err != nil {
		return box.Job{}, err
	}
	settings, err := t.boxes.Settings(launch, j.kind)
	if err != nil {
		return box.Job{}, err
	}
	hostFiles := settings.Files
	settings.Agents = t.team.Agents
	settings.MemoryPath = t.memory.Path()
	if j.configure != nil {
		j.configure(&settings)
	}
	t.saver.Base = settings.Base
	turns := turn.NewTracker(t.Cmd, t.team, turn.NewBudget(t.Cmd.Config), t.memory)
	turns.Checkout = box.UnsealedCheckout(workspace)
	turns.Interactive = j.kind == link.JobShell
	t.result.isPersons = j.kind == link.JobShell

	handle := func(s *box.Session) {
		turns.Handle(s.Alive, s.Server, nil)
		box.AnswerUpload(s, link.AskManualAgent, func(ask link.ManualTurn, pack *branch.Pack) (string, error) {
			return t.askPerson(s.Alive, ask, pack)
		})
		box.Answer(s, link.ReportEdits, func(edits link.Edits) (result link.EditsResult, err error) {
			if err := box.ReviewEdits(t.Cmd, hostFiles, edits, nil); err != nil {
				return result, err
			}
			hostFiles, err = t.Source.HostFiles()
			return link.EditsResult{Files: hostFiles}, err
		})
		box.ReceiveUpload(s, link.Save, func(request link.SaveRequest, pack *branch.Pack) error {
			isUsersOwn := request.Why == event.SaveGateWrites || request.Why == event.SaveSetAside
			if isUsersOwn && !settings.FixFailures { // no agent has worked, so the user still has these files
				return nil
			}
			return t.saver.Save(request, pack)
		})
		box.ReceiveUpload(s, link.ReturnTree, t.result.take)
		j.handle(s)
	}
	return box.Job{Launch: launch, Settings: settings, Turns: turns, Handle: handle}, nil
}

// cleanFolder, in a workspace, is where a clean box works under --engine none.
const cleanFolder = "clean"

func (t *Task) launch(j job, workspace *state.Workspace) (box.Launch, error) {
	if !j.isClean {
		return t.boxes.Engine.Persistent(workspace, t.Cmd.ID)
	}
	if err := workspace.Dir.Delete(cleanFolder); err != nil { // after a crash
		return box.Launch{}, err
	}
	return t.boxes.Engine.Throwaway(event.RoleClean, t.Cmd.ID, folder.Dir(workspace.Dir.Path(cleanFolder)))
}

// checkAgents is for a job's prepare, if agents are to work. It also gives them the user's own files.
func (t *Task) checkAgents() error {
	if err := t.team.CheckBuilders(); err != nil {
		return err
	}
	userfiles.Share(t.Cmd, t.team)
	return nil
}

// askPerson is the manual agent's turn. It returns the working tree as the person leaves it, or "" if
// the command has ended first.
func (t *Task) askPerson(ctx context.Context, ask link.ManualTurn, pack *branch.Pack) (string, error) {
	if err := t.Cmd.Repo.ReceiveStrict(t.Cmd.LastingCtx, ask.Tree, pack); err != nil {
		return "", err
	}
	if err := t.Source.LayOutForPerson(t.Source.UserTree.Tree, ask.Tree); err != nil {
		return "", err
	}
	if finished, err := box.AwaitPerson(ctx, t.Cmd, ask.Prompt); !finished {
		return "", err
	}
	if err := t.Position.CheckUnmoved(); err != nil {
		return "", err
	}
	return t.Source.TakePersonsWork()
}
