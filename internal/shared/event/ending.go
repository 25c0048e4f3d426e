package event

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Reason is why a run ended.
type Reason string

// The reasons for a run to end.
const (
	Complete      Reason = "complete"      // every feature is done
	OnceAccepted  Reason = "accepted"      // the one iteration or feature that was asked for was accepted
	Rejected      Reason = "rejected"      // an iteration was rejected under --once, or with rollback off
	Blocked       Reason = "blocked"       // every open feature is blocked, or depends on one that is
	GatesPassed   Reason = "gates_passed"  // for `ralph-box gates`
	GatesFailed   Reason = "gates_failed"  // at the baseline, in the clean box, or for `ralph-box gates`
	NoTestGate    Reason = "no_test_gate"  // the project has source, and no agent could bring a gate that tests it
	Unverified    Reason = "unverified"    // a criterion is not confirmed, or the verifier cannot work
	NotDelivered  Reason = "not_delivered" // the push or the pull request failed
	Fatal         Reason = "fatal"         // the agent said <fatal>
	AgentFailed   Reason = "agent_failed"  // the agent could not use its model, or the reviewer gave no answer
	Disturbed     Reason = "disturbed"     // the checkout changed under `commit` or the manual agent
	Stuck         Reason = "stuck"         // one feature after another fails in the same way
	MaxIterations Reason = "max_iterations"
	MaxCost       Reason = "max_cost"
	MaxTokens     Reason = "max_tokens"
	MaxTime       Reason = "max_time"
	MaxWait       Reason = "max_wait"    // a usage limit or an outage lasts too long
	Paused        Reason = "paused"      // by `ralph-box stop --after-iteration`
	Interrupted   Reason = "interrupted" // by a signal, or by `ralph-box stop`
	WrongUse      Reason = "wrong_use"   // a flag, the config, the plan or the project is wrong
	Failed        Reason = "failed"      // ralph-box or its engine failed
)

// IsLimit reports whether a run was cut short with work left, and nothing wrong.
func (r Reason) IsLimit() bool {
	return slices.Contains([]Reason{MaxIterations, MaxCost, MaxTokens, MaxTime, MaxWait, Paused}, r)
}

// An Ending is why a run ends and what a person can do next.
type Ending struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// EndingOf returns the ending of a run that stopped with an error.
func EndingOf(p *problem.Error) *Ending {
	reason := Failed
	if p.Kind == problem.KindUsage {
		reason = WrongUse
	}
	return &Ending{Reason: reason, Message: p.Cause, Fix: p.Fix}
}

// Error lets a function return an Ending as an error.
func (e *Ending) Error() string { return e.Message }
