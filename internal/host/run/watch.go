package run

import (
	"context"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// watch ends the run at `ralph-box stop` or when its time is up, until unwatch
// is called.
func (r *run) watch() (unwatch func()) {
	ctx, cancel := context.WithCancel(r.stopping)
	var watching sync.WaitGroup
	watching.Go(func() {
		for sleep(ctx, awake.Tick) {
			switch {
			case r.mailbox.IsAsked(control.StopNow):
				r.end(&event.Ending{Reason: event.Interrupted, Message: "stopped by `ralph-box stop`", Fix: carryOn})
			case r.Config.MaxTime > 0 && awake.Since(r.began) >= r.Config.MaxTime:
				r.end(r.outOfTime())
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// isPaused returns an ending once the user has asked for no further iteration.
func (r *run) isPaused() *event.Ending {
	if !r.mailbox.IsAsked(control.StopAfterIteration) {
		return nil
	}
	return &event.Ending{Reason: event.Paused, Message: "stopped by `ralph-box stop --after-iteration`", Fix: carryOn}
}

// explain returns the run's ending in place of an error that only follows from it.
func (r *run) explain(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && r.ending != nil {
		return r.ending
	}
	return err
}

func (r *run) endedFor(reason event.Reason) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ending != nil && r.ending.Reason == reason
}
