package run

import (
	"cmp"
	"context"
	"sync"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/run/board"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A scheduler decides which box gets which feature, and which box commits next.
//
// Its lock makes the host answer one box's call at a time, and so guards the branch, the plan and all else
// that the workers share. Its methods need the lock held. A call that has to wait lets go of it meanwhile.
type scheduler struct {
	sync.Mutex
	cmd    *command.Command
	plan   *planstore.Active
	scope  *scope
	limits limits

	board board.Board
	// repair, unless it is nil, is to be done before any feature.
	repair *link.Repair
	// lastNumber is that of the latest iteration.
	lastNumber int
	// lastTaken is its feature.
	lastTaken plan.Feature
	// changed is closed, and replaced, whenever a waiting box may be able to go on.
	changed chan struct{}
}

func newScheduler(cmd *command.Command, p *planstore.Active, scope *scope, limits limits) *scheduler {
	return &scheduler{
		cmd:        cmd,
		plan:       p,
		scope:      scope,
		limits:     limits,
		lastNumber: cmd.Events.Counts().Iterations, // of the jobs before
		changed:    make(chan struct{}),
	}
}

// A lastCheck comes before a run ends for a reason. It returns the ending that the run gets, or nil if
// it has turned up more work.
type lastCheck func(ending *event.Ending, mayRepair bool) (*event.Ending, error)

// awaitWork returns the plan once there is an iteration for a box. If there will be none, it ends the
// run and returns nil. It ends no run while another box works.
func (s *scheduler) awaitWork(ctx context.Context, box int, check lastCheck) (*plan.Plan, error) {
	if s.cmd.Events.Counts().Iterations > 0 && ctx.Err() == nil {
		s.plan.SyncOrWarn()
	}
	for ctx.Err() == nil {
		p, err := s.plan.Read()
		if err != nil {
			return nil, err
		}
		halt := s.limits.halt()
		ending := cmp.Or(s.limits.onceIsOver(p), s.scope.outOfWork(p), halt, s.limits.outOfIterations(p))
		switch {
		case s.board.Working() > 0:
			if ending == nil && s.repair == nil && len(s.free(p)) > 0 {
				return p, nil
			}
			s.awaitChange(ctx)
		case ending == nil || s.repair != nil && halt == nil:
			return p, nil
		default:
			s.holdAllWork(box)
			ending, err = check(ending, halt == nil && s.limits.iterationsLeft() > 0 && !s.cmd.Drop)
			s.release(box)
			if err != nil {
				return nil, err
			}
			if ending != nil {
				s.cmd.End(ending)
				return nil, nil
			}
		}
	}
	return nil, nil
}

// holdAllWork keeps every other box from starting on anything until release is called, as a repair does.
func (s *scheduler) holdAllWork(box int) { s.board.Take(box, plan.RepairFeature()) }

// next returns the work that awaitWork has found: the repair if there is one, then a feature to drop, and then one to
// build. It returns nil if the user has changed their wishes since.
func (s *scheduler) next(p *plan.Plan) *iteration {
	if s.repair != nil {
		return &iteration{feature: plan.RepairFeature(), repair: s.repair}
	}
	if f, found := s.scope.nextDrop(p); found && s.board.Working() == 0 {
		return &iteration{feature: plan.DropOf(f), drop: &planstore.Drop{Feature: f}}
	}
	if free := s.free(p); len(free) > 0 {
		return &iteration{feature: free[0]}
	}
	return nil
}

// free returns the features that a box may take now.
func (s *scheduler) free(p *plan.Plan) []plan.Feature { return s.scope.free(&s.board, p) }

// assign gives a box what next has returned, and numbers its iteration.
func (s *scheduler) assign(box int, feature plan.Feature) (number int) {
	s.repair = nil
	s.board.Take(box, feature)
	s.lastNumber++
	s.lastTaken = feature
	return s.lastNumber
}

// takeBack is for an iteration whose box was lost. It is done again, and so does not count.
func (s *scheduler) takeBack(box int, it *iteration) {
	s.repair = cmp.Or(s.repair, it.repair)
	if s.cmd.Config.Parallel == 1 { // with several boxes, a later number may be in use
		s.lastNumber--
	}
	s.cmd.Events.UncountIteration()
	s.release(box)
}

// release frees a box's feature, and its place in the queue to commit.
func (s *scheduler) release(box int) {
	s.board.Release(box)
	s.wake()
}

// awaitLanding waits until a queued box is the one that may commit, and reports false if ctx ends first.
func (s *scheduler) awaitLanding(ctx context.Context, box int) bool {
	for !s.board.IsFirst(box) {
		s.awaitChange(ctx)
		if ctx.Err() != nil {
			return false
		}
	}
	return true
}

// yield takes a box out of the queue without a commit.
func (s *scheduler) yield(box int) {
	s.board.Yield(box)
	s.wake()
}

// unlocked lets the other boxes' calls be answered while wait runs.
func (s *scheduler) unlocked(wait func()) {
	s.Unlock()
	defer s.Lock()
	wait()
}

func (s *scheduler) awaitChange(ctx context.Context) {
	changed := s.changed
	s.unlocked(func() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	})
}

func (s *scheduler) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}
