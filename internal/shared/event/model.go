package event

import (
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// ModelReplied is one call of a model that the gateway has counted. Most replies are one call.
type ModelReplied struct {
	Model string `json:"model"`
	model.Usage
	CostUSD float64 `json:"cost_usd"`
	// Unpriced means that the model's price is not known, so that the cost is at its vendor's highest price.
	Unpriced   bool `json:"unpriced,omitempty"`
	ByReviewer bool `json:"by_reviewer,omitempty"`
	// ByHelper means that the call was an advisor's, or one beside a builder's own conversation, such as a subagent's.
	ByHelper bool `json:"by_helper,omitempty"`
}

// Spent returns what the call has used.
func (m ModelReplied) Spent() Spent {
	spent := Spent{Tokens: m.Total(), CostUSD: m.CostUSD}
	if m.Unpriced {
		spent = spent.OfUnknownPrice()
	}
	if m.ByReviewer {
		return spent.OnReview()
	}
	return spent
}

// Spent holds the tokens and the money that an iteration or a run has used.
type Spent struct {
	Tokens  int64   `json:"tokens"`
	CostUSD float64 `json:"cost_usd"`
	// Estimate means that the cost is not billed, as on a subscription, or that it is AtHighestPrice.
	Estimate bool `json:"cost_is_estimate,omitempty"`
	// AtHighestPrice means that some tokens are of a model with no known price, and count at its vendor's highest.
	AtHighestPrice bool `json:"cost_at_highest_price,omitempty"`
	// Incomplete means that such tokens are not in the cost. Only the runs of an earlier release have it.
	Incomplete bool `json:"cost_is_incomplete,omitempty"`
	// ReviewTokens and ReviewCostUSD are the reviewer's part of Tokens and CostUSD.
	ReviewTokens  int64   `json:"review_tokens,omitempty"`
	ReviewCostUSD float64 `json:"review_cost_usd,omitempty"`
}

// OfUnknownPrice returns s marked as the use of a model with no known price.
func (s Spent) OfUnknownPrice() Spent {
	if s.CostUSD == 0 { // an earlier release charged nothing for it
		s.Incomplete = true
		return s
	}
	s.Estimate = true
	s.AtHighestPrice = true
	return s
}

// OnReview returns s with all of it marked as the reviewer's.
func (s Spent) OnReview() Spent {
	s.ReviewTokens = s.Tokens
	s.ReviewCostUSD = s.CostUSD
	return s
}

// Add adds more to s.
func (s *Spent) Add(more Spent) {
	s.Tokens += more.Tokens
	s.CostUSD += more.CostUSD
	s.ReviewTokens += more.ReviewTokens
	s.ReviewCostUSD += more.ReviewCostUSD
	s.Estimate = s.Estimate || more.Estimate
	s.AtHighestPrice = s.AtHighestPrice || more.AtHighestPrice
	s.Incomplete = s.Incomplete || more.Incomplete
}

// Words describes the cost and the tokens for people. It returns "" if no token was counted.
func (s Spent) Words() string { return s.totalWords() + s.reviewWords() }

// reviewWords names the reviewer's part, for the end of a sentence about the total. It returns "" if there is none.
func (s Spent) reviewWords() string {
	switch {
	case s.ReviewCostUSD > 0:
		return "; the review took " + text.Dollars(s.ReviewCostUSD) + " of that"
	case s.ReviewTokens > 0:
		return "; the review took " + text.Count(int(s.ReviewTokens), "token") + " of that"
	default:
		return ""
	}
}

func (s Spent) totalWords() string {
	tokens := text.Count(int(s.Tokens), "token")
	cost := text.Dollars(s.CostUSD)
	switch {
	case s.Tokens == 0:
		return ""
	case s.Incomplete && s.CostUSD == 0:
		return tokens + " of unknown price"
	case s.Incomplete:
		return fmt.Sprintf("at least %s for %s, some of unknown price", cost, tokens)
	case s.AtHighestPrice:
		return fmt.Sprintf("%s for %s, with a model of unknown price counted at its vendor's highest", cost, tokens)
	case s.Estimate:
		return fmt.Sprintf("%s (an estimate) for %s", cost, tokens)
	default:
		return cost + " for " + tokens
	}
}

// WaitStarted says that the run waits, because no agent can use its model until a given time.
type WaitStarted struct {
	Kind    model.TroubleKind `json:"kind"`
	Agent   string            `json:"agent"`
	Message string            `json:"message"`
	Until   time.Time         `json:"until"`
	Left    Seconds           `json:"left_seconds"`
}

// WaitProgress says how much of a wait is left.
type WaitProgress struct {
	Left Seconds `json:"left_seconds"`
}

// WaitFinished says that a wait is over.
type WaitFinished struct {
	Duration Seconds `json:"duration_seconds"`
}

// AgentSwitched says that another of the run's agents takes the next turns.
type AgentSwitched struct {
	Agent string `json:"agent"`
	Model string `json:"model,omitempty"`
	Why   string `json:"why"`
}

// PersonNeeded says that the run waits for the manual agent, who is a person.
type PersonNeeded struct {
	Prompt   string `json:"prompt"`
	ToReview bool   `json:"to_review,omitempty"` // the person is to judge work, and not to do it
}

// NoteGiven says that a note from `ralph-box tell` is in the prompt.
type NoteGiven struct {
	Text string `json:"text"`
}

func (ModelReplied) Type() string  { return "model.replied" }
func (WaitStarted) Type() string   { return "wait.started" }
func (WaitProgress) Type() string  { return "wait.progress" }
func (WaitFinished) Type() string  { return "wait.finished" }
func (AgentSwitched) Type() string { return "agent.switched" }
func (PersonNeeded) Type() string  { return "person.needed" }
func (NoteGiven) Type() string     { return "note.given" }
