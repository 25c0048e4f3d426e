package run

import (
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// maxTurnCost keeps the sum of what agents claim a number that JSON can hold.
const maxTurnCost = 1e6

// checkBudgetHolds refuses a cap that could not be kept.
func (r *run) checkBudgetHolds(agent link.Agent) error {
	c := r.Config
	_, priced := c.Prices.Of(agent.Model)
	switch {
	case c.MaxCost == 0 && c.MaxTokens == 0, agent.Name == link.AgentManual:
	case agent.Name == link.AgentCursor:
		return problem.Usage("Cursor's requests do not pass the gateway, so no cap on cost or tokens could be kept").
			WithFix("use --max-time or --max-iterations, or another agent")
	case c.MaxCost > 0 && !priced && agent.Model != "" && !model.IsAlias(agent.Model):
		return unpriced(agent.Model)
	case agent.Keys == nil:
		r.noticef(event.Warning, "The cap counts what passes the gateway, and the gateway has no key for the custom agent")
	}
	return nil
}

func unpriced(name string) error {
	return problem.Usage("the price of the model %q is not known, so the cost cap could not be kept", text.Line(name, 100)).
		WithFix("give it under prices: in the config, or use --max-tokens")
}

// admit lets a request through the gateway, or ends the run. A cap acts here and
// not as it is crossed, so that work whose last reply crossed it is still gated.
func (r *run) admit(request gateway.Request) error {
	if ending := r.outOfBudget(); ending != nil {
		return r.check(ending)
	}
	if _, priced := r.Config.Prices.Of(request.Model); r.Config.MaxCost > 0 && !priced {
		return r.check(unpriced(request.Model))
	}
	if r.mustYield(request.Marked) {
		return errContextFull
	}
	return nil
}

func (r *run) outOfBudget() *event.Ending {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch spent, c := r.totals.Spent, r.Config; {
	case c.MaxCost > 0 && spent.CostUSD >= c.MaxCost:
		return &event.Ending{
			Reason: event.MaxCost, Message: fmt.Sprintf("the cap of %s was reached, at %s", text.Dollars(c.MaxCost), text.Dollars(spent.CostUSD)),
			Fix: "run again, which starts from zero, or raise --max-cost",
		}
	case c.MaxTokens > 0 && spent.Tokens >= c.MaxTokens:
		return &event.Ending{
			Reason: event.MaxTokens, Message: fmt.Sprintf("the cap of %d tokens was reached, at %d", c.MaxTokens, spent.Tokens),
			Fix: "run again, which starts from zero, or raise --max-tokens",
		}
	default:
		return nil
	}
}

func (r *run) outOfTime() *event.Ending {
	return &event.Ending{
		Reason: event.MaxTime, Message: fmt.Sprintf("the time limit of %s was reached", text.Duration(r.Config.MaxTime)),
		Fix: "run again, or raise --max-time",
	}
}

// count charges a reply to the turn, the iteration and the run.
func (r *run) count(reply gateway.Reply) {
	if reply.Usage.Total() == 0 {
		return
	}
	price, priced := r.Config.Prices.Of(reply.Model)
	if !priced { // a company's proxy may answer under a name of its own
		price, priced = r.Config.Prices.Of(reply.Asked)
	}
	counted := event.ModelReplied{Model: text.Line(reply.Model, 100), Usage: reply.Usage, CostUSD: price.Cost(reply.Usage), Unpriced: !priced}
	r.mu.Lock()
	r.turn.spent.Add(event.Spent{CostUSD: counted.CostUSD, Incomplete: !priced})
	r.charge(event.Spent{Tokens: reply.Usage.Total(), CostUSD: counted.CostUSD, Estimate: r.keys[reply.Vendor].IsSubscription()})
	r.mu.Unlock()
	r.emit(counted)
}

// settleTurnCost goes by the agent's own account for what has no price here.
// The caller holds mu.
func (r *run) settleTurnCost(claimed float64) {
	if counted := r.turn.spent; counted.Incomplete {
		more := min(max(claimed-counted.CostUSD, 0), maxTurnCost)
		r.charge(event.Spent{CostUSD: more, Estimate: more > 0, Incomplete: more == 0})
	}
	r.turn.spent = event.Spent{}
}

func (r *run) charge(spent event.Spent) {
	r.totals.Add(spent)
	r.spent.Add(spent)
}

// iterationSpent returns what has been used since the last iteration was settled.
func (r *run) iterationSpent() event.Spent {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.spent
}
