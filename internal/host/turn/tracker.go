package turn

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const (
	// MaxMessage bounds what is kept of an agent's notes and final message, in bytes.
	MaxMessage = 4 << 10
	// keptCalls is how many of an agent's last tool calls a handoff names.
	keptCalls = 8
)

// A Tracker follows the turns of one box, and of those that replace it. The gateway calls it from many
// goroutines, and the link from one.
type Tracker struct {
	// Gateway is the box's way to its models. It reports to the tracker.
	Gateway *gateway.Gateway
	Meter   Meter
	// Checkout is the box's folder under --engine none. It is cut from the paths that memory keeps.
	Checkout string
	// Interactive means that a person is in the box, who sees a service's trouble for themselves.
	Interactive bool

	cmd    *command.Command
	team   *Team
	memory *Memory
	// model is the one that the current feature is to be built with, or "" for the agent's own.
	model string
	// wasCutOff means that the model's service ended the last turn.
	wasCutOff bool
	// waited is the time lost to limits and outages since an agent last worked.
	waited time.Duration
	// builder is the agent of the latest turn that was no review.
	builder int
	review  reviewState

	mu      sync.Mutex
	current record
}

// A record is what the host has seen of a turn.
type record struct {
	// chosen is the agent, and how it stood when the turn began.
	chosen availability
	// agent is that agent with the model of this turn.
	agent link.Agent
	// hasStandIn means that another agent could take the turn over.
	hasStandIn bool
	isReview   bool
	began      awake.Time
	// answered is when a request last succeeded.
	answered awake.Time
	// failure is the latest reply if that had trouble, and failingSince is when such replies began.
	failure      *gateway.Reply
	failingSince awake.Time
	context      contextUse
	Summary
}

// A Summary is what the next agent may need to know of a turn.
type Summary struct {
	// Session names the turn in memory.
	Session      string
	FinalMessage string
	LastCalls    []string
	// FailedGates are those for which a hook last kept the agent from stopping.
	FailedGates []string
}

// NewTracker returns the tracker for one box. cmd is the command as that box sees it.
func NewTracker(cmd *command.Command, team *Team, budget *Budget, memory *Memory) *Tracker {
	t := &Tracker{Meter: Meter{budget: budget}, cmd: cmd, team: team, memory: memory}
	t.Gateway = team.logins.gateway.Clone()
	if len(team.Agents) > 0 { // a person in a shell starts the first agent with no turn
		t.current.agent = team.Agents[0]
	}
	t.Gateway.MayUse = t.mayUse
	t.Gateway.Admit = t.admit
	t.Gateway.Replied = t.replied
	return t
}

// Handle answers a box's calls around its turns, for as long as alive lasts. notes, which may be nil,
// gives the user's notes for the prompt of a turn that begins.
func (t *Tracker) Handle(alive context.Context, server *link.Server, notes func() []string) {
	link.BeginTurn.Handle(server, func(link.None) (*link.Turn, error) {
		next := t.begin(alive)
		if next != nil && notes != nil {
			next.Notes = notes()
		}
		return next, nil
	})
	link.AskTraffic.Handle(server, func(link.None) (link.Traffic, error) { return t.traffic(), nil })
	link.AskContextAdvice.Handle(server, func(link.None) (link.ContextAdvice, error) {
		return t.adviseOnContext(), nil
	})
	link.EndTurn.Handle(server, func(end link.TurnEnd) (link.Interruption, error) { return t.end(end), nil })
}

// begin starts a builder's turn. It returns nil if the command or the box ends first.
func (t *Tracker) begin(ctx context.Context) *link.Turn {
	next, ok := t.choose(ctx, t.team.Builders)
	if !ok {
		return nil
	}
	t.builder = next.chosen.agent
	t.review = reviewState{} // the work is about to change
	granted := &link.Turn{Agent: t.builder, IsReviewed: t.needsReview()}
	if t.model != "" && t.builder == t.team.Builders[0] { // a fallback has its own names for models
		var err error
		if next.agent, err = t.team.withModel(t.model); err != nil {
			t.cmd.End(err)
			return nil
		}
		granted.Model = next.agent.Model
		granted.Keys = next.agent.Keys
	}
	next.Session = t.memory.beginSession(next.agent, t.cmd.Place().Feature)
	next.context.gauge.Levels = t.cmd.Config.ContextLevels
	t.start(next)
	return granted
}

// choose waits until one of some agents can work, and returns the record of its turn. It reports false if the
// command or the box ends first.
func (t *Tracker) choose(ctx context.Context, among []int) (record, bool) {
	last := t.snapshot().chosen.agent
	if !t.wasCutOff {
		t.worked(last)
	}
	if ending := t.Meter.budget.Exhausted(); ending != nil {
		t.cmd.End(ending)
		return record{}, false
	}
	chosen := t.team.fallback.next(among, time.Now())
	for chosen.from.After(time.Now()) {
		if !t.waitFor(ctx, chosen) {
			return record{}, false
		}
		chosen = t.team.fallback.next(among, time.Now()) // another box may have heard of more trouble
	}
	if !slices.Contains(among, last) { // it only reviews, or only builds
		last = t.builder
	}
	if chosen.agent != last && slices.Contains(among, last) {
		t.reportSwitch(chosen.agent, among[0])
	}
	agent := t.team.Agents[chosen.agent]
	return record{chosen: chosen, agent: agent, hasStandIn: len(among) > 1, began: awake.Now()}, true
}

// start makes a turn the current one.
func (t *Tracker) start(next record) {
	t.wasCutOff = false
	t.update(func(r *record) { *r = next })
}

// end tells the box what ended the turn, if that was not the agent itself.
func (t *Tracker) end(end link.TurnEnd) link.Interruption {
	var interruption link.Interruption
	if use := t.snapshot().context; use.wasStopped || end.Finished {
		interruption.ContextFull = use.leavesWork(end.FinalMessage)
	} else {
		interruption = t.findServiceFailure(end.Trouble)
	}
	t.update(func(r *record) { r.FinalMessage = text.TrimMiddle(end.FinalMessage, MaxMessage) })
	ended := t.snapshot()
	if ended.isReview { // memory is the builders'
		return interruption
	}
	t.memory.Use(func(db *memory.DB) error {
		promptErr := db.AddPrompt(ended.Session, end.Prompt)
		return errors.Join(promptErr, db.EndSession(ended.Session, ended.FinalMessage, ended.context.gauge.Peak))
	})
	return interruption
}

func (t *Tracker) worked(agent int) {
	t.team.fallback.worked(agent)
	t.waited = 0
}

func (t *Tracker) reportSwitch(to, preferred int) {
	agent := t.team.Agents[to]
	why := "it may be able to work again"
	if to != preferred {
		why = t.team.describeTrouble(t.team.fallback.of(preferred))
	}
	t.cmd.Emit(event.AgentSwitched{Agent: agent.Name, Model: agent.Model, Why: why})
}

// HandleEvent emits an event from the box, and notes what memory or a handoff needs of it.
func (t *Tracker) HandleEvent(payload event.Payload) {
	t.cmd.Emit(payload)
	switch p := payload.(type) {
	case event.HookDecided:
		if p.Hook == "Stop" {
			t.update(func(r *record) { r.FailedGates = p.Gates })
		}
	case event.AgentOutput:
		if p.Kind == event.OutputTool && !t.snapshot().isReview {
			t.noteToolCall(p)
		}
	}
}

func (t *Tracker) noteToolCall(call event.AgentOutput) {
	t.update(func(r *record) {
		kept := r.LastCalls[max(len(r.LastCalls)-keptCalls+1, 0):]
		r.LastCalls = append(slices.Clone(kept), text.Line(call.Tool+" "+call.Text, 200))
	})
	argument := call.Text
	if t.Checkout != "" {
		argument = strings.TrimPrefix(argument, t.Checkout+"/")
	}
	if seen, isSignificant := memory.FromTool(call.Tool, argument); isSignificant {
		seen.Session = t.snapshot().Session
		seen.Feature = t.cmd.Place().Feature
		t.memory.Observe(seen)
	}
}

// ServeMemory answers a request of `ralph-box memory` in the box, and reports whether it was one.
func (t *Tracker) ServeMemory(w http.ResponseWriter, request *http.Request) bool {
	return t.memory.serve(w, request, func() string { return t.cmd.Place().Feature })
}

// LastAgent returns the agent of the latest turn.
func (t *Tracker) LastAgent() link.Agent { return t.snapshot().agent }

// LastTurn returns the summary of the latest turn, and how full its context became.
func (t *Tracker) LastTurn() (Summary, gauge.Gauge) {
	last := t.snapshot()
	return last.Summary, last.context.gauge
}

func (t *Tracker) snapshot() record {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current
}

func (t *Tracker) update(change func(*record)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.current)
}
