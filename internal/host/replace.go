package host

import (
	"cmp"
	"time"

	"github.com/ralph-box/ralph-box/internal/awake"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
)

const (
	// maxLosses is how many boxes in a row are replaced with no iteration settled.
	maxLosses = 5
	// enginePatience is how long an engine has to restart.
	enginePatience = 2 * time.Minute
)

// runLoop returns when the run has an ending and its last box is gone.
func (r *run) runLoop(l launch) aftermath {
	for {
		after, lost := r.runBox(l, link.JobLoop, r.handleLoop)
		if lost != nil && r.tellOfLoss(lost) && r.awaitEngine(l.name) {
			after = unsettled
			if lost = r.clearUpAfterLoss(); lost == nil {
				continue
			}
		}
		r.end(cmp.Or[error](lost, errBoxLeft))
		return after
	}
}

var errBoxLeft = problem.Failure("the box ended with work left").WithFix(carryOn)

// tellOfLoss reports whether another box is to take a lost one's place. Without a
// container, the agent may have outlived the loop.
func (r *run) tellOfLoss(lost error) bool {
	if r.losses++; r.engine == nil || !r.hadBox || r.losses > maxLosses || r.stopping.Err() != nil {
		return false
	}
	r.emit(event.BoxLost{Cause: lost.Error()})
	return true
}

// awaitEngine reports whether the lost box of this name is surely gone.
func (r *run) awaitEngine(name string) bool {
	for began, told := awake.Now(), false; r.engine.Discard(r.stopping, name) != nil; told = true {
		if !told {
			r.noticef(event.Warning, "Waiting up to %s for the engine to answer", text.Duration(enginePatience))
		}
		if awake.Since(began) > enginePatience || !sleep(r.stopping, time.Second) {
			return false
		}
	}
	return true
}

// clearUpAfterLoss saves and rolls back what a lost box left. The lease goes on,
// so the run keeps the rules that it began with.
func (r *run) clearUpAfterLoss() error {
	if err := cmp.Or(r.covers.check(), r.keepBranch()); err != nil {
		return err
	}
	r.settleSetAside(unsettled)
	if err := r.putInOrder(unsettled, event.WhyUnfinished); err != nil {
		return notInOrder(err)
	}
	if r.current != nil {
		r.forgetIteration()
	}
	r.suspect = true // the new box cannot know what the old one did to ignored files
	_, err := r.policy().Prepare()
	return err
}
