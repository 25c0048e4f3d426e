package run

import (
	"fmt"
	"sync"

	"github.com/ralph-box/ralph-box/internal/host/command"
)

// A pool is the run's workers. It starts with one, and grows as far as --parallel and the plan allow.
// The scheduler's lock guards it.
type pool struct {
	cmd       *command.Command
	scheduler *scheduler
	newWorker func(*command.Command) *worker

	running       sync.WaitGroup
	started, live int
	// isFull means that the engine has failed to keep up one more box.
	isFull bool
	// boxes counts those that have been started, replacements too.
	boxes int
}

// run returns when the last worker has retired.
func (p *pool) run() {
	p.scheduler.Lock()
	p.grow(1)
	p.scheduler.Unlock()
	p.running.Wait()
}

// grow starts workers until there is an idle one for each of so many free features. So a plan that is
// one chain gets one box, however many it may have.
func (p *pool) grow(free int) {
	parallel := p.cmd.Config.Parallel
	for p.live-p.scheduler.board.Working() < free && p.live < parallel && !p.isFull {
		p.started++
		p.live++
		cmd := p.cmd
		if parallel > 1 {
			cmd = cmd.ForBox(p.started)
		}
		w := p.newWorker(cmd)
		p.running.Go(func() { p.retire(w, w.run()) })
	}
}

// retire takes out a worker that has no box any more. The last one ends the run.
func (p *pool) retire(w *worker, cause error) {
	p.scheduler.Lock()
	defer p.scheduler.Unlock()
	p.live--
	if p.live == 0 || p.cmd.IsStopping() {
		p.cmd.End(cause)
		return
	}
	if !p.isFull || w.hadBox { // a cluster that has no room says so for many boxes at once
		w.cmd.Warnf("Going on with fewer boxes, since %v", cause)
	}
	p.isFull = true
}

// nextBoxName returns a name that no other box has had.
func (p *pool) nextBoxName() string {
	p.boxes++
	return fmt.Sprint(p.cmd.BoxPrefix, "-", p.boxes, "-build")
}
