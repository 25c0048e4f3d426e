package turn

import (
	"cmp"
	"net/http"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// An agent that rides out a failure by itself keeps its context. So it may retry for as long as
// Claude Code does, unless another agent stands by.
const (
	retryAlone        = 4 * time.Minute
	retryWithFallback = 30 * time.Second
	// longestPause is the most between two of an agent's own tries. After that it has gone on to other work.
	longestPause = 2 * time.Minute
	// goodSpell is how long a turn must go well for its trouble to count as new.
	goodSpell = 2 * time.Minute
)

// replied takes the gateway's report of each reply.
func (t *Tracker) replied(reply gateway.Reply) {
	t.announceDefaultModel(reply)
	t.countCost(reply)
	t.measureContext(reply)
	isFirstFailure := false
	t.update(func(r *record) {
		switch {
		case reply.Trouble != nil:
			isFirstFailure = r.failure == nil
			if isFirstFailure {
				r.failingSince = awake.Now()
			}
			r.failure = &reply
		case reply.Status == http.StatusOK:
			r.failure = nil
			r.answered = awake.Now()
		}
	})

	switch {
	case reply.Trouble == nil, t.Interactive:
	case reply.Status == 0 && reply.Trouble.Kind == model.Outage && isFirstFailure && !t.cmd.IsStopping():
		t.cmd.Warnf("The model's endpoint did not answer: %s", reply.Trouble.Message)
	case reply.Status == http.StatusForbidden, reply.Trouble.Kind == model.NoQuota:
		// That may hold for one model only, and the agent may go on with another.
	case !reply.Trouble.Kind.IsTemporary():
		// Claude Code would try a refused key again for three minutes.
		t.cmd.End(refusedEnding(reply))
	}
}

// traffic tells the box, while an agent works, whether that agent should be ended.
func (t *Tracker) traffic() link.Traffic {
	traffic := link.Traffic{Quiet: t.Gateway.IdleTime(), ContextFull: t.stopIfFull()}
	current := t.snapshot()
	if current.context.wasStopped {
		traffic.ShouldGiveUp = true
		return traffic
	}
	isRetrying := current.failure != nil && current.failure.Trouble.Kind.IsTemporary() &&
		traffic.Quiet > 0 && traffic.Quiet <= longestPause
	if !isRetrying {
		return traffic
	}
	patience := retryAlone
	if current.hasStandIn {
		patience = retryWithFallback
	}
	untilReset := max(time.Until(current.failure.Trouble.Reset), 0)
	traffic.ShouldGiveUp = awake.Since(current.failingSince)+untilReset > min(patience, t.cmd.Config.MaxWait)
	return traffic
}

// findServiceFailure decides whether the model's service ended a turn that the agent did not finish. It goes
// by the gateway's status codes, and else by what the agent's own error events claimed, which may be nil.
func (t *Tracker) findServiceFailure(claimed *model.Trouble) link.Interruption {
	// The agent has gone, but the report of the request that it left may be on its way.
	for tries := 100; tries > 0 && t.Gateway.IdleTime() == 0; tries-- {
		time.Sleep(10 * time.Millisecond)
	}
	current := t.snapshot()
	var said model.Trouble
	if claimed != nil {
		said = *claimed
		said.Message = text.Line(said.Message, 500)
	}
	reply := gateway.Reply{Trouble: &said}
	if accounts := t.team.logins.setupOf(t.LastAgent()).Accounts; len(accounts) == 1 {
		reply.Account = accounts[0]
	}
	interruption := link.Interruption{ServiceFailed: true}
	if current.failure != nil {
		reply = *current.failure
		interruption.TimeLost = awake.Since(current.failingSince)
	}

	switch trouble := *reply.Trouble; trouble.Kind {
	case model.Limited, model.Outage:
		if time.Duration(current.answered-current.began) >= goodSpell {
			t.worked(current.chosen.agent)
		}
		t.waited += interruption.TimeLost
		t.wasCutOff = true
		trouble.Reset = cmp.Or(trouble.Reset, said.Reset)
		// Round drops the monotonic reading, since a reset is a time on the wall clock.
		t.team.fallback.failed(current.chosen, trouble, time.Now().Round(0))
	case model.Refused, model.NoCredit, model.NoQuota:
		t.cmd.End(refusedEnding(reply))
	default:
		return link.Interruption{}
	}
	return interruption
}
