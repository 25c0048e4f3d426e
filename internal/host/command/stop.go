package command

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// CarryOn is the fix for an ending that needs nothing mended.
const CarryOn = "run again to carry on"

// A Stopper ends a command, and keeps the first reason that it was given. It is safe for concurrent use.
type Stopper struct {
	// Ctx ends when the command is to wind down.
	Ctx context.Context
	// LastingCtx never ends. It is for writes that no signal may cut short, and for winding down.
	LastingCtx context.Context
	// UntilSignal outlasts Ctx. It is for a last step that only a signal may cut short.
	UntilSignal context.Context

	cancel context.CancelFunc
	mu     sync.Mutex
	ending *event.Ending
}

func newStopper(ctx context.Context) *Stopper {
	s := &Stopper{LastingCtx: context.WithoutCancel(ctx), UntilSignal: ctx}
	s.Ctx, s.cancel = context.WithCancel(ctx)
	return s
}

// Close ends Ctx without giving a reason.
func (s *Stopper) Close() { s.cancel() }

// IsStopping reports whether the command is winding down.
func (s *Stopper) IsStopping() bool { return s.Ctx.Err() != nil }

// End stops the command. The cause becomes its ending, unless it has one or a signal came first.
func (s *Stopper) End(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ending != nil:
		return
	case s.IsStopping(): // only a signal stops a command that has no ending
		s.ending = &event.Ending{Reason: event.Interrupted, Message: context.Cause(s.Ctx).Error(), Fix: CarryOn}
	default:
		s.ending = AsEnding(cause)
	}
	s.cancel()
}

// EndOn ends the command if err is not nil, and returns err.
func (s *Stopper) EndOn(err error) error {
	if err != nil {
		s.End(err)
	}
	return err
}

// Ending returns why the command has ended, or nil if it has not.
func (s *Stopper) Ending() *event.Ending {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ending
}

// ReplaceEnding is for a step of winding down whose outcome matters more than the first reason.
func (s *Stopper) ReplaceEnding(ending *event.Ending) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ending = ending
}

// Resume takes the command's ending back and returns it, so that a last step can run boxes. A signal still stops that
// step. Nothing else may be using Ctx.
func (s *Stopper) Resume() *event.Ending {
	s.mu.Lock()
	defer s.mu.Unlock()
	ending := s.ending
	s.ending = nil
	s.cancel()
	s.Ctx, s.cancel = context.WithCancel(s.UntilSignal)
	return ending
}

// EndedFor reports whether the command has ended for this reason.
func (s *Stopper) EndedFor(reason event.Reason) bool {
	ending := s.Ending()
	return ending != nil && ending.Reason == reason
}

// Explain returns the command's ending in place of an error that only follows from it.
func (s *Stopper) Explain(err error) error {
	if ending := s.Ending(); err != nil && ending != nil {
		return ending
	}
	return err
}

// AsEnding returns the ending that an error is, or else one that describes it as a failure.
func AsEnding(err error) *event.Ending {
	if ending, ok := errors.AsType[*event.Ending](err); ok {
		return ending
	}
	return event.EndingOf(problem.From(err))
}

// InOrder takes the steps one after another, and stops at the first error.
func InOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// Sleep waits for d, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
