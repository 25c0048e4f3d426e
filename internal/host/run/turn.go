package run

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// An agent that rides out a failure by itself keeps what it has in its head. So
// it may retry for as long as Claude Code does, unless another agent stands by.
const (
	ownRetries         = 4 * time.Minute
	ownRetriesFallback = 30 * time.Second
	// longestPause is between two of an agent's own tries. After that it has gone on to other work.
	longestPause = 2 * time.Minute
	// goodSpell is how long a turn must last for its trouble to count as new.
	goodSpell = 2 * time.Minute
)

// A turnState is what the gateway has seen since an agent started.
type turnState struct {
	agent           int
	slot            turn.Slot // as it was then
	spent           event.Spent
	began, answered awake.Time     // the latter is of the latest request that succeeded
	failure         *gateway.Reply // the latest reply, if that had trouble
	failing         awake.Time     // since when they have
	load

	// For memory and a handoff.
	session, lastWords     string
	lastCalls, failedGates []string
}

// handleTurns answers the calls of any box that runs agents.
func (r *run) handleTurns(s *session) {
	handle(r, s, link.BeginTurn, func(link.None, *upload) (*link.Turn, error) { return r.beginTurn(s.alive), nil })
	handle(r, s, link.AskPerson, func(turn link.PersonsTurn, pack *upload) (string, error) {
		return r.askPerson(s.alive, turn, pack)
	})
	link.Pulse.Handle(s.Server, func(link.None) (link.Traffic, error) { return r.traffic(), nil })
	link.AskNudge.Handle(s.Server, func(link.None) (link.Nudge, error) { return r.nudge(), nil })
	link.EndTurn.Handle(s.Server, func(end link.TurnEnd) (link.Blame, error) {
		defer r.endSession(end)
		return r.blame(end), nil
	})
	handle(r, s, link.Checkpoint, r.checkpoint)
}

// beginTurn returns nil if the run or the box has ended first.
func (r *run) beginTurn(ctx context.Context) *link.Turn {
	if !r.benched { // the turn before this one, if any, went well
		r.recovered(r.lastTurn().agent)
	}
	if ending := r.outOfBudget(); ending != nil {
		r.end(ending)
		return nil
	}
	slot := r.rota.Next(time.Now())
	for ; slot.From.After(time.Now()); slot = r.rota.Next(time.Now()) { // another box may hear of more trouble
		came := false
		if r.aside(func() { came = r.waitFor(ctx, slot) }); !came {
			return nil
		}
	}
	if slot.Agent != r.lastTurn().agent {
		r.tellOfSwitch(slot.Agent)
	}
	next := turnState{agent: slot.Agent, slot: slot, began: awake.Now(), session: r.beginSession(r.agents[slot.Agent])}
	next.gauge.Levels = r.Config.ContextLevels
	r.mu.Lock()
	r.settleTurnCost(0)
	r.turn, r.benched = next, false
	r.mu.Unlock()
	return &link.Turn{Agent: slot.Agent, Notes: r.takeNotes()}
}

func (r *run) lastTurn() turnState {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turn
}

func (r *run) recovered(agent int) {
	r.rota.Worked(agent)
	r.waited = 0
}

func (r *run) tellOfSwitch(to int) {
	switched := event.AgentSwitched{Agent: r.agents[to].Name, Model: r.agents[to].Model, Why: "it may be able to work again"}
	if to > 0 {
		switched.Why = r.describeTrouble(r.rota[0])
	}
	r.emit(switched)
}

// takeNotes returns the user's notes. They stay in the mailbox until their
// iteration is settled, so that a crash loses none.
func (r *run) takeNotes() (texts []string) {
	if r.current == nil {
		return nil
	}
	given := len(r.notes)
	r.notes = r.mailbox.Notes()
	for i, note := range r.notes {
		if texts = append(texts, text.Clean(note.Text)); i >= given {
			r.emit(event.NoteGiven{Text: texts[i]})
		}
	}
	return texts
}

// replied is the gateway's word of each reply.
func (r *run) replied(reply gateway.Reply) {
	r.count(reply)
	r.measure(reply)
	r.mu.Lock()
	first := r.turn.failure == nil
	switch {
	case reply.Trouble != nil:
		if r.turn.failure = &reply; first {
			r.turn.failing = awake.Now()
		}
	case reply.Status == http.StatusOK:
		r.turn.failure, r.turn.answered = nil, awake.Now()
	}
	r.mu.Unlock()

	switch {
	case reply.Trouble == nil, r.interactive: // a person sees that for themselves
	case reply.Status == 0 && first && r.stopping.Err() == nil:
		r.noticef(event.Warning, "The model's endpoint did not answer: %s", reply.Trouble.Message)
	case !reply.Trouble.Kind.Passes() && reply.Status != http.StatusForbidden: // which may be of one model only
		// Claude Code would try a refused key again for three minutes.
		r.end(r.cannotGoOn(reply))
	}
}

func (r *run) traffic() link.Traffic {
	traffic, t := link.Traffic{Quiet: r.gateway.Quiet(), Full: r.isFull()}, r.lastTurn()
	if traffic.Hopeless = t.yielded; t.yielded || t.failure == nil || !t.failure.Trouble.Kind.Passes() || traffic.Quiet == 0 || traffic.Quiet > longestPause {
		return traffic
	}
	patience := ownRetries
	if len(r.agents) > 1 {
		patience = ownRetriesFallback
	}
	patience = min(patience, r.Config.MaxWait)
	traffic.Hopeless = awake.Since(t.failing)+max(time.Until(t.failure.Trouble.Reset), 0) > patience
	return traffic
}

// blame sorts a failure by the gateway's status codes and the agent's error events.
func (r *run) blame(f link.TurnEnd) (blame link.Blame) {
	if t := r.lastTurn(); t.yielded || f.Finished {
		return link.Blame{Full: t.leavesWork(f.LastWords)}
	}
	// The agent has gone, but word of the request that it left may be on its way.
	for tries := 100; tries > 0 && r.gateway.Quiet() == 0; tries-- {
		time.Sleep(10 * time.Millisecond)
	}
	r.floor.Lock()
	defer r.floor.Unlock()
	t := r.lastTurn()
	var said model.Trouble
	if f.Trouble != nil {
		said = *f.Trouble
		said.Message = text.Line(said.Message, 500)
	}
	reply := gateway.Reply{Trouble: &said}
	if _, vendors := needs(r.agents[t.agent]); len(vendors) == 1 {
		reply.Vendor = vendors[0]
	}
	if t.failure != nil {
		reply, blame.Lost = *t.failure, awake.Since(t.failing)
	}
	switch trouble := *reply.Trouble; trouble.Kind {
	case model.Limited, model.Outage:
		if time.Duration(t.answered-t.began) >= goodSpell {
			r.recovered(t.agent)
		}
		r.waited += blame.Lost
		trouble.Reset = cmp.Or(trouble.Reset, said.Reset)
		if r.rota.IsNews(t.slot, trouble) {
			r.rota.Bench(t.agent, trouble, time.Now().Round(0)) // by the wall, where a reset is
		}
		r.benched = true
	case model.Refused, model.NoCredit:
		r.end(r.cannotGoOn(reply))
	default:
		return link.Blame{}
	}
	blame.CutOff = true
	return blame
}

// cannotGoOn is the ending for trouble that only a person can lift.
func (r *run) cannotGoOn(reply gateway.Reply) *event.Ending {
	service, key, status := "the model's service", cmp.Or(r.keys[reply.Vendor].Source, "the agent's key"), ""
	if reply.Status != 0 {
		service, status = r.gateway.Host(reply.Vendor), fmt.Sprintf(" (HTTP %d)", reply.Status)
	}
	ending := &event.Ending{Reason: event.AgentFailed, Message: service + " refused " + key, Fix: credential.FixFor(reply.Vendor)}
	if reply.Trouble.Kind == model.NoCredit {
		ending.Message, ending.Fix = service+" has no credit left for "+key, "add credit to the account, or raise its spending limit, then run again"
	}
	ending.Message = strings.TrimSuffix(ending.Message+status+": "+reply.Trouble.Message, ": ")
	return ending
}
