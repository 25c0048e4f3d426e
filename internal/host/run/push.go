package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// hurriedPush is the time for accepted work to reach the remote after a signal. A
// cancelled CI job has some seconds, and then its disk is gone.
const hurriedPush = 2500 * time.Millisecond

// deliver follows every ending. In a CI job, work that stays here is lost, so a
// failure becomes the ending.
func (r *run) deliver(ctx context.Context) {
	if r.delivery.tips == nil {
		return
	}
	interrupted := r.endedFor(event.Interrupted)
	if interrupted {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(r.lasting, hurriedPush)
		defer cancel()
	}
	succeeded := r.endedFor(event.Complete) || r.endedFor(event.OnceAccepted)
	switch failure, failed := errors.AsType[*event.Ending](r.masked(r.pushWork(ctx, !succeeded))); {
	case failed && interrupted:
		r.noticef(event.Warning, "The remote lacks some of this run: %s", failure.Message)
	case failed:
		r.noticef(event.Info, "The run had ended: %s", r.ending.Message)
		r.ending = &event.Ending{Reason: event.NotDelivered, Message: failure.Message, Fix: cmp.Or(failure.Fix, "run again, which pushes")}
	}
}

func (r *run) pushWork(ctx context.Context, unfinished bool) error {
	d := r.delivery
	isPushed := d.tips[r.branchName()] == r.head.Commit
	isEmpty := !r.mayCommitHere() || r.branchName() != d.from.Branch && r.head.Commit == d.from.Commit
	switch {
	case d.forge == nil && (isEmpty || isPushed):
		return nil
	case d.forge != nil && (isEmpty || r.Repo.Reaches(r.lasting, d.tip, r.head.Commit)):
		r.emit(event.RequestFinished{Branch: r.branchName(), Base: d.base})
		return nil
	case !isPushed && !r.isAccepted() && (len(d.results) == 0 || d.results.Blocking() != nil):
		r.noticef(event.Warning, "%s is not pushed, since no gates have passed on its commit %s; `ralph-box pr` runs them", r.branchName(), git.Short(r.head.Commit))
		return nil
	case d.forge == nil:
		return r.push(ctx, d.remote)
	case isPushed && d.results == nil: // so there is nothing new to say
		open, err := d.forge.Find(ctx, r.branchName())
		if open.Number != 0 {
			r.emit(event.RequestFinished{URL: open.URL, Number: open.Number, Branch: r.branchName(), Base: open.Base, Draft: open.Draft})
		}
		if open.Number != 0 || err != nil {
			return err
		}
	}
	return r.ship(ctx, d.destination, Request{Draft: unfinished, series: d.series}, d.results)
}

// isAccepted reports whether the run's commit is the last accepted one, but for the plan.
func (r *run) isAccepted() bool {
	accepted, _ := r.ledger.LastAccepted()
	if accepted == "" {
		return false
	}
	changed, err := r.Repo.Changed(r.lasting, accepted, r.head.Commit)
	return err == nil && len(slices.DeleteFunc(changed, r.files.IsReserved)) == 0
}
