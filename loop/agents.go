package loop

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/agent"
	"github.com/ralph-box/ralph-box/loop/internal/hooks"
)

// An agentPool is the agents that the host may choose from: the user's first choice, any
// fallback, and any reviewer.
type agentPool struct {
	host      *link.Client
	runners   []agent.Runner // in the order of link.Settings.Agents
	hooks     *hooks.Server  // nil if no agent uses hooks
	memoryURL string         // empty if there is no memory
}

// newAgentPool takes the URL that leads to the host's gateway.
func (b *box) newAgentPool(ctx context.Context, gateway string) (*agentPool, error) {
	s := b.settings
	pool := &agentPool{host: b.host}
	if s.MemoryPath != "" {
		pool.memoryURL = gateway + s.MemoryPath
	}
	runner := agent.Runner{
		Supervisor:  b.supervisor,
		Dir:         s.Dir,
		Env:         b.env.variables,
		ModelURL:    gateway,
		MemoryURL:   pool.memoryURL,
		IdleTimeout: s.IdleTimeout,
		Pulse:       pool.traffic,
		Emit:        b.host.Emit,
	}
	if s.Job == link.JobLoop {
		runner.OnInterval = func() { b.checkout.BackUp(ctx) }
		runner.Interval = s.SnapshotInterval
	}
	editsCode := s.Job == link.JobLoop || s.FixFailures
	if editsCode && slices.ContainsFunc(s.Agents, usesHooks) {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		if pool.hooks, err = hooks.NewServer(pool.advice, b.host.Emit); err != nil {
			return nil, err
		}
		runner.Hooks = hooks.Settings(self, pool.hooks.URL)
	}
	for _, a := range s.Agents {
		runner.Agent = a
		pool.runners = append(pool.runners, runner)
	}
	return pool, nil
}

func usesHooks(a link.Agent) bool { return agents.Named(a.Name).UsesHooks }

// check returns an error if an agent is not installed.
func (p *agentPool) check() error {
	for _, runner := range p.runners {
		if err := runner.Check(); err != nil {
			return err
		}
	}
	return nil
}

// next waits until the host names an agent that can work, and returns it with what the host says of
// its turn. begin is link.BeginTurn or link.BeginReview. If the run ends first, it returns
// context.Canceled.
func (p *agentPool) next(begin link.Call[link.None, *link.Turn]) (agent.Runner, link.Turn, error) {
	turn, err := begin.Do(p.host, link.None{})
	if err != nil || turn == nil {
		return agent.Runner{}, link.Turn{}, cmp.Or(err, context.Canceled)
	}
	runner := p.runners[turn.Agent]
	if turn.Model != "" {
		runner.Agent.Model = turn.Model
		runner.Agent.Keys = turn.Keys
	}
	return runner, *turn, nil
}

// traffic asks what the gateway sees of the agent. An error is dropped, since a link that fails ends
// the turn anyway.
func (p *agentPool) traffic() link.Traffic {
	traffic, _ := link.AskTraffic.Do(p.host, link.None{})
	return traffic
}

// advice asks what the agent is to hear about its context. It drops an error as traffic does.
func (p *agentPool) advice() link.ContextAdvice {
	advice, _ := link.AskContextAdvice.Do(p.host, link.None{})
	return advice
}

func (p *agentPool) close() {
	if p.hooks != nil {
		_ = p.hooks.Close()
	}
}

// saidFinished reports whether an agent said in an event that its turn was over. A custom agent has
// no events, and may exit 0 whatever its model's service answered.
func saidFinished(name string, outcome agent.Outcome) bool {
	return !outcome.Failed && name != link.AgentCustom
}
