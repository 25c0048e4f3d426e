package run

import (
	"sync"

	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/follow"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// runTickets is a run with --issues, which does nothing but jobs.
func (r *run) runTickets() (event.RunFinished, error) {
	follower, tickets, err := r.preflightTickets()
	if err != nil {
		r.cmd.Events.Start(nil)
		return event.RunFinished{}, r.cmd.Secrets.MaskError(r.cmd.Explain(err))
	}
	started := r.startEvent(tickets.Name(), tickets.Counts())
	started.Plan = ""
	started.Parallel = 1
	r.begin(started)

	follower.WorkOnTickets(tickets)
	return r.finishEvent(tickets.Counts()), nil
}

// preflightTickets finds the reasons not to start that would hold for every ticket.
func (r *run) preflightTickets() (*follow.Follower, *follow.Tickets, error) {
	if _, err := branch.Recover(r.cmd); err != nil {
		return nil, nil, err
	}
	position := r.boxes.Source.Position
	if err := command.InOrder(position.AtCheckout, r.openTeam, r.boxes.Engine.Connect); err != nil {
		return nil, nil, err
	}
	follower, err := follow.Open(r.cmd, &jobBuilder{whole: r}, position.Checkout.Branch)
	if err != nil {
		return nil, nil, err
	}
	tickets, err := follower.OpenTickets()
	return follower, tickets, err
}

// followsRequests reports whether a run on a plan begins with its open requests.
func (r *run) followsRequests() bool {
	return r.cmd.Config.PR && r.cmd.Feature == "" && !HasManualAgent(r.cmd.Config)
}

// followRequests comes before the plan's features. A job may push to the plan's own branch, so after any the run starts
// afresh from what the remote has. It returns the run that goes on, and its plan.
func (r *run) followRequests(p *plan.Plan) (*run, *plan.Plan) {
	hasLeft := false
	builder := &jobBuilder{whole: r, precedesPlan: true, beforeJob: sync.OnceFunc(func() {
		hasLeft = true
		r.comeHome() // since the ledger has one open branch at a time
	})}
	follower, err := follow.Open(r.cmd, builder, r.branch.Name())
	if r.cmd.EndOn(err) != nil {
		return r, p
	}
	follower.FollowRequests(follow.Unpushed{Branch: r.branch.Name(), Commit: r.branch.Head.Commit})
	if !hasLeft || r.cmd.IsStopping() {
		return r, p
	}
	next := r.next(r.cmd)
	now, err := next.preflight()
	if r.cmd.EndOn(err) != nil {
		next.close()
		return r, p
	}
	r.close()
	return next, now
}

// watchRequests is --watch for a run on a plan. It follows the requests once the plan has nothing more to build.
func (r *run) watchRequests(counts plan.Counts) {
	if !r.cmd.EndedFor(event.Complete) && !r.cmd.EndedFor(event.Blocked) {
		return
	}
	r.cmd.Infof("The plan has no more work for this run: %s", r.cmd.Resume().Message)
	unwatch := watchForStop(r.cmd, 0)
	defer unwatch()
	if follower, err := follow.Open(r.cmd, &jobBuilder{whole: r}, r.branch.Name()); r.cmd.EndOn(err) == nil {
		follower.WatchRequests(counts)
	}
}
