package turn

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	"github.com/ralph-box/ralph-box/internal/test/commandtest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const pricedModel = "claude-sonnet-4-5"

var account = &gateway.Account{
	Credential: credential.Credential{Vendor: model.Anthropic, Source: "the key"},
	Endpoint:   &url.URL{Host: "service"},
}

// newTracker returns one for the custom agent in an iteration, whose first turn has begun.
func newTracker(t *testing.T, flags ...string) (*Tracker, *commandtest.Project) {
	t.Helper()
	p := commandtest.New(t, nil, append([]string{"--agent-cmd", "true"}, flags...)...)
	p.Options.Config.ContextWindow = 1000
	p.Options.Config.ContextLevels = gauge.Levels{50, 70, 90}
	p.Options.Config.Prices = model.Prices{pricedModel: {Input: 1e6}} // a dollar a token
	cmd := p.Start()
	cmd.SetIteration(1, "001")
	team, err := OpenForRun(cmd)
	Must(t, err)
	tracker := NewTracker(cmd, team, NewBudget(cmd.Config), NewMemory(cmd))
	Equal(t, "a turn has begun", tracker.begin(t.Context()) != nil, true)
	return tracker, p
}

func replyOf(modelName string, inputTokens int64) gateway.Reply {
	usage := model.Usage{Input: inputTokens}
	return gateway.Reply{Account: account, Model: modelName, Status: http.StatusOK, Usage: usage}
}

func TestCapActsAtTheRequestAfterTheOneThatCrossesIt(t *testing.T) {
	tracker, _ := newTracker(t, "--max-cost", "10")
	request := gateway.Request{Model: pricedModel}
	tracker.replied(replyOf(pricedModel, 6))
	Must(t, tracker.admit(request))
	tracker.replied(replyOf(pricedModel, 6))
	Equal(t, "stopping before another request", tracker.cmd.IsStopping(), false)
	Equal(t, "refusal", tracker.admit(request).Error(), "the cap of $10.00 was reached, at $12.00")
	Equal(t, "ended for the cap", tracker.cmd.EndedFor(event.MaxCost), true)
}

func TestUnknownModelIsChargedUnderACapAndToldOfOnce(t *testing.T) {
	tracker, p := newTracker(t, "--max-cost", "100")
	before := len(commandtest.All[event.Notice](p))
	reply := gateway.Reply{Account: account, Model: "unheard-of", Usage: model.Usage{Output: 1e6}}
	for range 2 {
		Must(t, tracker.admit(gateway.Request{Model: reply.Model}))
		tracker.replied(reply)
	}
	want := event.Spent{Tokens: 2e6, CostUSD: 150, Estimate: true, AtHighestPrice: true}
	Equal(t, "the iteration's total", tracker.Meter.Iteration(), want)
	notices := commandtest.All[event.Notice](p)[before:]
	Equal(t, "notices", len(notices), 1)
	Contains(t, notices[0].Text, `"unheard-of" is not known`, "highest price")
	Contains(t, tracker.admit(gateway.Request{}).Error(), "the cap of $100.00 was reached")
}

func TestAdvisorIsChargedAndFillsNoContext(t *testing.T) {
	tracker, p := newTracker(t)
	reply := replyOf(pricedModel, 100)
	reply.Extras.OtherCalls = []model.Call{{Model: "claude-opus-5", Usage: model.Usage{Input: 1e6}, IsAdvice: true}}
	tracker.replied(reply)
	Equal(t, "the total", tracker.Meter.Iteration(), event.Spent{Tokens: 1e6 + 100, CostUSD: 105})
	Equal(t, "the advisor's event", commandtest.All[event.ModelReplied](p)[0],
		event.ModelReplied{Model: "claude-opus-5", Usage: model.Usage{Input: 1e6}, CostUSD: 5, ByHelper: true})
	Equal(t, "the context", commandtest.All[event.ContextUsed](p)[0].Tokens, 100)
}

func TestWindowIsTheOneThatTheRequestAskedFor(t *testing.T) {
	tracker, p := newTracker(t)
	tracker.cmd.Config.ContextWindow = 0
	reply := replyOf("claude-opus-4-6", 100_000)
	tracker.replied(reply)
	reply.HasLongContext = true
	tracker.replied(reply)
	readings := commandtest.All[event.ContextUsed](p)
	Equal(t, "percentages", [2]int{readings[0].Percent, readings[1].Percent}, [2]int{50, 10})
}

func TestQuotaOfZeroEndsTheRunOnceTheAgentGivesUp(t *testing.T) {
	tracker, p := newTracker(t)
	trouble := &model.Trouble{Kind: model.NoQuota, Message: "limit: 0"}
	tracker.replied(gateway.Reply{Account: account, Status: http.StatusTooManyRequests, Trouble: trouble})
	Equal(t, "stopping while the agent may try another model", tracker.cmd.IsStopping(), false)
	Equal(t, "the service is to blame", tracker.end(link.TurnEnd{}).ServiceFailed, true)
	Contains(t, tracker.cmd.Ending().Message+tracker.cmd.Ending().Fix, "a quota of zero", "billing", "--model")
	Equal(t, "waits", len(commandtest.All[event.WaitStarted](p)), 0)
}

func TestAgentsClaimOfItsCostIsIgnored(t *testing.T) {
	tracker, _ := newTracker(t)
	tracker.replied(replyOf(pricedModel, 2))
	tracker.HandleEvent(event.AgentFinished{CostUSD: 99})
	tracker.Meter.CloseIteration()
	Equal(t, "the run's total", tracker.Meter.budget.Spent(), event.Spent{Tokens: 2, CostUSD: 2})
	Equal(t, "the next iteration's", tracker.Meter.Iteration(), event.Spent{})
}

func TestFillingContextIsAdvisedOnceAndThenStopped(t *testing.T) {
	tracker, _ := newTracker(t)
	tracker.replied(replyOf(pricedModel, 400))
	Equal(t, "at 40%", tracker.adviseOnContext(), link.ContextAdvice{})

	tracker.replied(replyOf(pricedModel, 600))
	Contains(t, tracker.adviseOnContext().Message, "60% full, and at 70%")
	Equal(t, "the second time", tracker.adviseOnContext(), link.ContextAdvice{})
	Must(t, tracker.admit(gateway.Request{}))

	tracker.replied(replyOf(pricedModel, 750))
	Equal(t, "ended in the middle of a tool call", tracker.traffic().ContextFull, false)
	Equal(t, "its next request", tracker.admit(gateway.Request{}), errContextFull)
	Equal(t, "handed over", tracker.end(link.TurnEnd{FinalMessage: "The feature is finished."}).ContextFull, true)
}

func TestAdvisedAgentCountsAsUnfinishedUnlessItPlainlySaysOtherwise(t *testing.T) {
	for words, leavesWork := range map[string]bool{
		"Tests remain green. **The feature is finished.**": false,
		"All done.":                          false,
		"The parser is done; next, the CLI.": true,
		"It isn't quite finished.":           true,
		"":                                   true,
	} {
		Equal(t, words, contextUse{wasAdvised: true}.leavesWork(words), leavesWork)
		Equal(t, words+", with no advice", contextUse{}.leavesWork(words), false)
	}
}

func TestLimitBeyondMaxWaitEndsTheRunAtOnce(t *testing.T) {
	tracker, p := newTracker(t, "--max-wait", "1h")
	limit := &model.Trouble{Kind: model.Limited, Message: "come back later", Reset: time.Now().Add(5 * time.Hour)}
	tracker.replied(gateway.Reply{Account: account, Status: http.StatusTooManyRequests, Trouble: limit})
	Equal(t, "the service is to blame", tracker.end(link.TurnEnd{}).ServiceFailed, true)
	Equal(t, "another turn begins", tracker.begin(t.Context()) != nil, false)
	Equal(t, "ended for the wait", tracker.cmd.EndedFor(event.MaxWait), true)
	Contains(t, tracker.cmd.Ending().Message, "the custom agent has reached a usage limit: come back later")
	Equal(t, "waits", len(commandtest.All[event.WaitStarted](p)), 0)
}

func TestAgentThatFailsByItselfIsToBlame(t *testing.T) {
	tracker, _ := newTracker(t)
	outage := &model.Trouble{Kind: model.Outage}
	tracker.replied(gateway.Reply{Account: account, Status: http.StatusBadGateway, Trouble: outage})
	tracker.replied(replyOf(pricedModel, 1)) // it has ridden the outage out
	Equal(t, "blame", tracker.end(link.TurnEnd{}), link.Interruption{})
}

func TestWorkLacksItsReviewUntilAPassAndAgainAfterABuildersTurn(t *testing.T) {
	tracker, _ := newTracker(t, "--review", "on")
	passed := event.ReviewFinished{Outcome: event.ReviewPassed}
	tracker.EndReview(passed)
	Equal(t, "after a pass that no reviewer's turn came before", tracker.LacksReview(), true)

	tracker.BeginReview(t.Context())
	tracker.replied(replyOf(pricedModel, 990))
	Must(t, tracker.admit(gateway.Request{Marked: true})) // a reviewer is not stopped for a checkpoint
	tracker.EndReview(event.ReviewFinished{Outcome: event.ReviewObjected})
	Equal(t, "after an objection", tracker.LacksReview(), true)

	tracker.BeginReview(t.Context())
	tracker.EndReview(passed)
	Equal(t, "after a pass", tracker.LacksReview(), false)
	tracker.begin(t.Context())
	Equal(t, "after a builder's turn", tracker.LacksReview(), true)
}

func TestLocalServerIsFreeUnlessAPriceIsKnown(t *testing.T) {
	tracker, _ := newTracker(t)
	local := *account
	local.Billing = gateway.Free
	for _, c := range []struct {
		model  string
		stated *float64
		want   float64
	}{{"claude-opus-4-5", nil, 0}, {"qwen3", nil, 0}, {"qwen3", new(2.0), 2}, {pricedModel, nil, 5}} {
		tracker.Meter.CloseIteration()
		reply := replyOf(c.model, 5)
		reply.Account = &local
		reply.Extras.StatedCost = c.stated
		tracker.replied(reply)
		Equal(t, "the cost of "+c.model, tracker.Meter.Iteration().CostUSD, c.want)
	}
}
