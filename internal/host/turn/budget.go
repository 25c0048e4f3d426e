package turn

import (
	"fmt"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// maxTurnCost keeps the sum of what agents claim to have spent a number that JSON can hold.
const maxTurnCost = 1e6

// A Budget is what a command has spent on models, and its caps on that. It is safe for concurrent use.
type Budget struct {
	maxCost   float64 // 0 for no cap
	maxTokens int64   // 0 for no cap

	mu    sync.Mutex
	spent event.Spent
}

// NewBudget returns a budget with the configured caps, of which nothing is spent.
func NewBudget(c config.Config) *Budget { return &Budget{maxCost: c.MaxCost, maxTokens: c.MaxTokens} }

// Spent returns the total so far.
func (b *Budget) Spent() event.Spent {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent
}

func (b *Budget) charge(spent event.Spent) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent.Add(spent)
}

// Exhausted returns an ending once a cap is reached, and nil until then.
func (b *Budget) Exhausted() *event.Ending {
	switch spent := b.Spent(); {
	case b.maxCost > 0 && spent.CostUSD >= b.maxCost:
		limit, cost := text.Dollars(b.maxCost), text.Dollars(spent.CostUSD)
		return &event.Ending{
			Reason:  event.MaxCost,
			Message: fmt.Sprintf("the cap of %s was reached, at %s", limit, cost),
			Fix:     "run again, which starts from zero, or raise --max-cost",
		}
	case b.maxTokens > 0 && spent.Tokens >= b.maxTokens:
		return &event.Ending{
			Reason:  event.MaxTokens,
			Message: fmt.Sprintf("the cap of %d tokens was reached, at %d", b.maxTokens, spent.Tokens),
			Fix:     "run again, which starts from zero, or raise --max-tokens",
		}
	default:
		return nil
	}
}

// admit lets a request through the gateway, or ends the command. A cap acts here and not at the moment
// that it is crossed, so that work whose last reply crossed it still gets its gates.
func (t *Tracker) admit(request gateway.Request) error {
	if ending := t.Meter.budget.Exhausted(); ending != nil {
		return t.cmd.EndOn(ending)
	}
	if _, isPriced := t.cmd.Config.Prices.Of(request.Model); t.cmd.Config.MaxCost > 0 && !isPriced {
		return t.cmd.EndOn(errUnpriced(request.Model))
	}
	if t.stopIfNearlyFull(request.Marked) {
		return errContextFull
	}
	return nil
}

// countCost charges a reply to the budget.
func (t *Tracker) countCost(reply gateway.Reply) {
	if reply.Usage.Total() == 0 {
		return
	}
	price, isPriced := t.cmd.Config.Prices.Of(reply.Model)
	if !isPriced { // a company's proxy may answer under a name of its own
		price, isPriced = t.cmd.Config.Prices.Of(reply.Asked)
	}
	cost := price.Cost(reply.Usage)
	isEstimate := t.team.keys[reply.Vendor].IsSubscription()
	t.Meter.chargeReply(event.Spent{Tokens: reply.Usage.Total(), CostUSD: cost, Estimate: isEstimate}, isPriced)
	t.cmd.Emit(event.ModelReplied{
		Model:      text.Line(reply.Model, 100),
		Usage:      reply.Usage,
		CostUSD:    cost,
		Unpriced:   !isPriced,
		ByReviewer: t.snapshot().isReview,
	})
}

// checkCapsHold refuses a cap that could not be kept with this agent.
func checkCapsHold(cmd *command.Command, agent link.Agent) error {
	c, entry := cmd.Config, agents.Named(agent.Name)
	_, isPriced := c.Prices.Of(agent.Model)
	switch {
	case c.MaxCost == 0 && c.MaxTokens == 0, agent.Name == link.AgentManual:
	case entry.Direct != nil:
		return problem.Usage("%s's requests do not pass the gateway, so no cap on cost or tokens could be kept",
			entry.Title).
			WithFix("use --max-time or --max-iterations, or another agent")
	case c.MaxCost > 0 && !isPriced && agent.Model != "" && !model.IsAlias(agent.Model):
		return errUnpriced(agent.Model)
	case agent.Keys == nil:
		cmd.Warnf("The cap counts what passes the gateway, and the gateway has no key for the custom agent")
	}
	return nil
}

func errUnpriced(name string) error {
	return problem.Usage("the price of the model %q is not known, so the cost cap could not be kept",
		text.Line(name, 100)).
		WithFix("give it under prices: in the config, or use --max-tokens")
}

// A Meter charges one box's spending to the budget, and keeps the sums for its turn and its iteration.
// It is safe for concurrent use.
type Meter struct {
	budget *Budget

	mu        sync.Mutex
	turn      event.Spent // is Incomplete if a reply had no price
	isReview  bool        // the turn is a reviewer's
	iteration event.Spent
}

// beginTurn closes the last turn, if its agent has not.
func (m *Meter) beginTurn(isReview bool) {
	m.CloseTurn(0)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.isReview = isReview
}

// chargeReply counts one reply of a model.
func (m *Meter) chargeReply(spent event.Spent, isPriced bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turn.Add(event.Spent{CostUSD: spent.CostUSD, Incomplete: !isPriced})
	m.charge(spent)
}

// CloseTurn goes by the cost that the agent claims for its turn, if some of that has no known price.
// Without a claim, the total is marked as incomplete.
func (m *Meter) CloseTurn(claimed float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.turn.Incomplete {
		more := min(max(claimed-m.turn.CostUSD, 0), maxTurnCost)
		m.charge(event.Spent{CostUSD: more, Estimate: more > 0, Incomplete: more == 0})
	}
	m.turn = event.Spent{}
}

func (m *Meter) charge(spent event.Spent) {
	if m.isReview {
		spent = spent.OnReview()
	}
	m.iteration.Add(spent)
	m.budget.charge(spent)
}

// Iteration returns what has been spent since CloseIteration.
func (m *Meter) Iteration() event.Spent {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.iteration
}

// CloseIteration starts the sum for the next iteration.
func (m *Meter) CloseIteration() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.iteration = event.Spent{}
}
