package verifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

var errTickOver = &event.Ending{Reason: event.Complete, Message: "the tick is over"}

// boxes starts the boxes of one tick, and removes them all at its end.
type boxes struct {
	// cmd can end without ending the run that the tick may be part of.
	cmd    *command.Command
	runner *box.Runner
	// name tells this tick's containers from all others.
	name string
	// scratch holds the boxes' folders under --engine none.
	scratch folder.Dir
	running sync.WaitGroup
}

// close returns when every box is gone.
func (b *boxes) close() {
	b.cmd.End(errTickOver)
	b.running.Wait()
	b.runner.Close()
	_ = b.scratch.Remove()
}

// place returns the container's name and the scratch folder of a role's box.
func (b *boxes) place(role event.Role) (name string, scratch folder.Dir) {
	return fmt.Sprint(b.name, "-", role), folder.Dir(b.scratch.Path(string(role)))
}

// blindJob describes a box that knows nothing of the project. Its image has only what the recipe asks for.
func (b *boxes) blindJob(role event.Role, job link.Job, recipe images.Recipe) (box.Job, error) {
	if err := b.runner.Engine.ConnectForVerifier(); err != nil {
		return box.Job{}, err
	}
	name, scratch := b.place(role)
	launch, err := b.runner.Engine.Blind(role, name, scratch, recipe)
	return box.Job{Launch: launch, Settings: b.runner.BlindSettings(launch, job)}, err
}

// productJob describes a box with a clean checkout of the commit, in the project's image.
func (b *boxes) productJob() (box.Job, error) {
	source := b.runner.Source
	err := command.InOrder(
		source.Position.FetchMissing, source.SurveyHead, b.runner.Engine.ConnectForVerifier, source.CopyExtras)
	if err == nil && b.cmd.IsSealed() {
		err = b.runner.PrepareContainers(nil)
	}
	if err != nil {
		return box.Job{}, err
	}
	name, scratch := b.place(event.RoleProduct)
	launch, err := b.runner.Engine.Throwaway(event.RoleProduct, name, scratch)
	if err != nil {
		return box.Job{}, err
	}
	settings, err := b.runner.Settings(launch, link.JobServe)
	return box.Job{Launch: launch, Settings: settings}, err
}

// A taskBox stays up for the rest of a tick, and does one task after another.
type taskBox struct {
	*box.Session
	cmd     *command.Command
	tasks   chan link.VerifierTask
	results chan link.VerifierResult
	gone    chan struct{}
	lost    error // may be read once gone is closed
}

// start returns when a box is up, with its first report. job.Handle may be nil.
func (b *boxes) start(job box.Job) (*taskBox, link.VerifierResult, error) {
	s := &taskBox{
		cmd:     b.cmd,
		tasks:   make(chan link.VerifierTask),
		results: make(chan link.VerifierResult),
		gone:    make(chan struct{}),
	}
	handleMore := job.Handle
	job.Handle = func(session *box.Session) {
		s.Session = session
		link.NextVerifierTask.Handle(session.Server, s.nextTask)
		if handleMore != nil {
			handleMore(session)
		}
	}
	b.running.Go(func() {
		defer close(s.gone)
		s.lost = b.runner.Run(b.cmd, job).Lost
	})
	first, err := s.awaitResult()
	return s, first, err
}

// nextTask takes the box's result, and waits for its next task. Nil tells the box to end.
func (s *taskBox) nextTask(done link.VerifierResult) (*link.VerifierTask, error) {
	select {
	case s.results <- done:
	case <-s.Alive.Done():
	}
	select {
	case task := <-s.tasks:
		return &task, nil
	case <-s.Alive.Done():
		return nil, nil
	}
}

// do has the box do a task, and returns its result.
func (s *taskBox) do(task link.VerifierTask) (link.VerifierResult, error) {
	select {
	case s.tasks <- task:
	case <-s.gone:
	}
	return s.awaitResult()
}

func (s *taskBox) awaitResult() (link.VerifierResult, error) {
	select {
	case done := <-s.results:
		return done, nil
	case <-s.gone:
		cause := cmp.Or(s.lost, context.Cause(s.cmd.Ctx), errors.New("a box of the verifier's ended early"))
		return link.VerifierResult{}, s.cmd.Explain(cause)
	}
}
