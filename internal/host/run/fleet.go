package run

import (
	"context"
	"errors"
	"sync"

	"github.com/ralph-box/ralph-box/internal/shared/dispatch"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A fleet is the boxes that build, and how they take turns.
type fleet struct {
	// floor is held by whoever answers a box's call, and guards all that boxes
	// share. A call that has to wait steps aside.
	floor   sync.Mutex
	board   dispatch.Board
	changed chan struct{} // closed and replaced when a box may stop waiting

	lanes        sync.WaitGroup
	opened, live int  // lanes
	full         bool // the engine has failed to start one more
	boxes        int  // that have been started
}

// aside lets the other boxes have the floor meanwhile.
func (r *run) aside(wait func()) {
	r.floor.Unlock()
	defer r.floor.Lock()
	wait()
}

// awaitChange reports whether the box is to go on.
func (r *run) awaitChange(ctx context.Context) bool {
	changed := r.changed
	r.aside(func() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	})
	return ctx.Err() == nil
}

func (r *run) wake() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// release frees the lane's feature, and its turn to land.
func (r *run) release() {
	r.board.Release(r.place.Box)
	r.wake()
}

// widen opens lanes until there is a box for each of so many free features. So a
// plan that is one chain gets one box, however many it may have.
func (r *run) widen(free int) {
	for r.live-r.board.Working() < free && r.live < r.Config.Parallel && !r.full {
		r.opened++
		r.live++
		other := r
		if r.Config.Parallel > 1 {
			other = &run{shared: r.shared, lane: lane{gateway: r.gateway.Another(), place: event.Event{Run: r.id, Box: r.opened}}}
			other.hookGateway()
		}
		r.lanes.Go(other.runLane)
	}
}

// retire closes a lane that has no box. The last one ends the run.
func (r *run) retire(cause error) {
	r.floor.Lock()
	defer r.floor.Unlock()
	r.mu.Lock()
	r.settleTurnCost(0)
	r.mu.Unlock()
	if r.live--; r.live == 0 || r.stopping.Err() != nil {
		r.end(cause)
		return
	}
	if !r.full || r.hadBox { // a cluster that has no room says so for many at once
		r.noticef(event.Warning, "Going on with fewer boxes, since %v", cause)
	}
	r.full = true
}

// awaitTurn returns nil if the run or the box has ended first.
func (r *run) awaitTurn(ctx context.Context) (*link.Tip, error) {
	if r.current == nil {
		return nil, errNoIteration
	}
	if ahead := r.board.Queue(r.place.Box); ahead > 0 {
		r.emit(event.IterationQueued{Ahead: ahead})
	}
	for !r.board.HasTurn(r.place.Box) {
		if !r.awaitChange(ctx) {
			return nil, nil
		}
	}
	return new(r.nameTip()), nil
}

func (r *run) yield() {
	r.board.Yield(r.place.Box)
	r.wake()
}

// checkTurn is a second lock on the door: the gates have run on top of the tip.
func (r *run) checkTurn(s link.Submission) error {
	if s.Base != r.head.Commit || r.Config.Parallel > 1 && !r.board.HasTurn(r.place.Box) {
		return errors.New("the box submitted work out of turn")
	}
	return nil
}
