package turn

import (
	"fmt"
	"slices"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// A Budget is what a command has spent on models, and its caps on that. It is safe for concurrent use.
type Budget struct {
	maxCost   float64 // 0 for no cap
	maxTokens int64   // 0 for no cap

	mu       sync.Mutex
	spent    event.Spent
	unpriced map[string]bool // the models of which the user has been told that they have no price
}

// NewBudget returns a budget with the configured caps, of which nothing is spent.
func NewBudget(c config.Config) *Budget {
	return &Budget{maxCost: c.MaxCost, maxTokens: c.MaxTokens, unpriced: map[string]bool{}}
}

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

// noteUnpriced notes that a model has no price, and reports whether that is news.
func (b *Budget) noteUnpriced(name string) (isNew bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isNew = !b.unpriced[name]
	b.unpriced[name] = true
	return isNew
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
	if t.stopIfNearlyFull(request.Marked) {
		return errContextFull
	}
	return nil
}

// countCost charges a reply to the budget, with an event for each call of a model that is behind it.
func (t *Tracker) countCost(reply gateway.Reply) {
	bill := model.Bill{
		Vendor: reply.Account.Vendor.Maker(),
		Asked:  reply.Asked,
		Model:  reply.Model,
		Usage:  reply.Usage,
		Extras: reply.Extras,
	}
	prices := t.cmd.Config.Prices
	hasOwnPrice := bill.Extras.StatedCost != nil || prices.Names(reply.Asked, reply.Model)
	if reply.Account.Billing == gateway.Free && !hasOwnPrice {
		bill.Extras.StatedCost = new(0.0)
	}
	for _, charge := range prices.Charges(bill) {
		if charge.Usage.Total() > 0 || charge.CostUSD > 0 {
			t.countCharge(charge, reply)
		}
	}
}

func (t *Tracker) countCharge(charge model.Charge, reply gateway.Reply) {
	replied := event.ModelReplied{
		Model:      text.Line(charge.Model, 100),
		Usage:      charge.Usage,
		CostUSD:    charge.CostUSD,
		Unpriced:   charge.IsUnpriced,
		ByReviewer: t.snapshot().isReview,
		ByHelper:   charge.IsAdvice || t.isBuilding() && !t.isAgentsOwn(reply.Marked),
	}
	spent := replied.Spent()
	if reply.Account.Billing == gateway.ByMonth {
		spent.Estimate = true
	}
	t.Meter.charge(spent)
	if replied.Unpriced && t.Meter.budget.noteUnpriced(replied.Model) {
		t.cmd.Warnf("The price of the model %q is not known, so it is counted at its vendor's highest price; "+
			"to count it exactly, give it under prices: in the config", replied.Model)
	}
	t.cmd.Emit(replied)
}

// warnOfCaps says if a cap on cost or tokens may miss what an agent spends.
func (t *Team) warnOfCaps(agent link.Agent) {
	c := t.cmd.Config
	isFree := func(a *gateway.Account) bool { return a.Billing == gateway.Free }
	switch {
	case c.MaxCost == 0 && c.MaxTokens == 0, agent.Name == link.AgentManual:
	case agent.Keys == nil:
		t.cmd.Warnf("The cap counts what passes the gateway, and the gateway has no key for the custom agent")
	case c.MaxCost > 0 && slices.ContainsFunc(t.logins.setupOf(agent).Accounts, isFree):
		t.cmd.Warnf("A local server with no key counts as free, so --max-cost may never be reached; " +
			"if it passes requests on to a paid service, set any key for it")
	}
}

// A Meter charges one box's spending to the budget, and keeps the sum for its iteration. It is safe for concurrent
// use.
type Meter struct {
	budget *Budget

	mu        sync.Mutex
	iteration event.Spent
}

func (m *Meter) charge(spent event.Spent) {
	m.mu.Lock()
	defer m.mu.Unlock()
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
