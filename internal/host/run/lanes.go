package run

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const (
	// maxLosses is how many boxes in a row are replaced with no iteration settled.
	maxLosses = 5
	// enginePatience is how long an engine has to restart.
	enginePatience = 2 * time.Minute
)

var errBoxLeft = problem.Failure("the box ended with work left").WithFix(carryOn)

// work returns when the run has an ending and its last box is gone.
func (r *run) work() {
	r.warnOfSettings()
	if err := r.prepareBoxes(); err != nil {
		r.end(err)
		return
	}
	r.excludeNewProgressFile()
	r.rescueAfterCrash()
	r.files.Await = r.awaitPlan
	r.floor.Lock()
	r.widen(1)
	r.floor.Unlock()
	r.lanes.Wait()
}

// runLane replaces its box until the run ends, or no box can be had.
func (r *run) runLane() {
	var err error
	if r.workspace, err = r.State.TakeWorkspace(); r.check(err) != nil {
		r.retire(err)
		return
	}
	defer r.workspace.Release()
	for {
		name, isSettled, lost := r.runBuilder()
		replace := lost != nil && r.tellOfLoss(lost) && r.awaitEngine(name)
		if !isSettled && r.current != nil {
			r.rescue(r.workspace)
		}
		r.abandon(lost)
		if !replace {
			if lost == nil {
				r.end(errBoxLeft)
			}
			r.retire(cmp.Or[error](lost, errBoxLeft))
			return
		}
	}
}

// runBuilder runs one box that takes features, as runBox does. It returns the box's name too.
func (r *run) runBuilder() (name string, isSettled bool, lost error) {
	r.floor.Lock()
	r.boxes++
	l, err := r.lastingBox(r.workspace, fmt.Sprint(r.id, "-", r.boxes, "-build"))
	r.floor.Unlock()
	if r.check(err) != nil {
		return "", true, nil
	}
	isSettled, lost = r.runBox(l, link.JobLoop, r.handleLoop)
	r.floor.Lock()
	defer r.floor.Unlock()
	if isSettled {
		r.dropSnapshot()
	}
	r.settleSetAside(isSettled)
	return l.name, isSettled, lost
}

// abandon frees the feature of a box that has gone, for another to take.
func (r *run) abandon(lost error) {
	r.floor.Lock()
	defer r.floor.Unlock()
	it := r.current
	if it == nil {
		return
	}
	_ = r.check(r.keepSnapshot())
	if lost == nil || r.stopping.Err() != nil {
		r.end(errBoxLeft)
		r.noteStopped(r.explain(errBoxLeft).Error())
		r.setIteration(nil)
		return
	}
	r.repair = cmp.Or(r.repair, it.repair)
	r.forgetIteration()
}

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

// nameTip tells a box of the last accepted commit, which it goes on to fetch.
func (r *run) nameTip() link.Tip {
	tip := link.Tip{Commit: r.head.Commit}
	if r.base != tip.Commit {
		r.base, tip.Standing = tip.Commit, r.standing
	}
	return tip
}

// noteStopped tells the next agent of an iteration that was cut short.
func (r *run) noteStopped(why string) {
	it := r.current
	if it == nil || it.saved == nil && it.notes == "" && !r.endedFor(event.Fatal) {
		return
	}
	if err := r.files.AppendProgress(it.entry().Stopped(why)); err != nil {
		r.noticef(event.Warning, "%v", err)
	}
}

// excludeNewProgressFile keeps `git status` to the user's own changes.
func (r *run) excludeNewProgressFile() {
	name := r.Config.Progress
	if content, _ := r.files.ReadProgress(); content != nil || filepath.IsAbs(name) {
		return
	}
	if err := r.Repo.Exclude(name); err != nil {
		r.noticef(event.Debug, "%s will show in `git status`: %v", name, err)
	}
}
