package event

import "github.com/ralph-box/ralph-box/internal/shared/evidence"

// A Claim names a criterion.
type Claim struct {
	Spec      string `json:"spec,omitempty"`
	Key       string `json:"key,omitempty"`
	Criterion string `json:"criterion,omitempty"`
}

// VerifyStarted is the first event of a tick of the verifier.
type VerifyStarted struct {
	Tick     int    `json:"tick,omitempty"` // of the project; absent in a dry run
	Project  string `json:"project,omitempty"`
	Target   string `json:"target,omitempty"` // absent for the checkout
	Version  string `json:"version,omitempty"`
	Criteria int    `json:"criteria"`
	Due      int    `json:"due"` // those of them that are to be examined
	DryRun   bool   `json:"dry_run,omitempty"`
}

// VerifyVerdict is what has been found of one criterion.
type VerifyVerdict struct {
	Claim
	Verdict evidence.Verdict `json:"verdict"`
	Reason  string           `json:"reason"`
	Judge   string           `json:"judge"`
	Tags    []string         `json:"tags,omitempty"`
	Kinds   []evidence.Kind  `json:"evidence_kinds,omitempty"`
}

// VerifyFiled says that a corrective feature is in the plan.
type VerifyFiled struct {
	Claim
	Corrective string `json:"corrective"` // its id
	Try        int    `json:"try"`
	Of         int    `json:"of"`
}

// A Concern is the reason for which a person is needed.
type Concern string

// The concerns.
const (
	ConcernTaste      Concern = "taste"
	ConcernUnclear    Concern = "unclear"
	ConcernBounced    Concern = "bounced"
	ConcernGaming     Concern = "suspected_gaming"
	ConcernSelfCheck  Concern = "self_check_failed"
	ConcernVanished   Concern = "criterion_vanished"
	ConcernUntaken    Concern = "correctives_not_taken"
	ConcernUnresolved Concern = "unresolved_escalation" // a reminder, with the id of the one that is open
	ConcernBlocked    Concern = "blocked_feature"       // in the inbox alone
)

// VerifyEscalated says that something has gone to the inbox.
type VerifyEscalated struct {
	ID      string  `json:"id"`
	Concern Concern `json:"concern"`
	Claim
	Message  string `json:"message"`
	Systemic bool   `json:"systemic,omitempty"` // gaming, from the second case on
}

// VerifyNote is for whoever operates the product. It is no fault of a feature's.
type VerifyNote struct {
	Claim
	Verdict evidence.Verdict `json:"verdict,omitempty"`
	Text    string           `json:"text"`
}

// VerifyFinished is the last event of a tick.
type VerifyFinished struct {
	// Checked counts the tick's criteria, those whose verdict still stood included.
	Checked     int             `json:"checked"`
	Confirmed   int             `json:"confirmed"`
	Unconfirmed []VerifyVerdict `json:"unconfirmed,omitempty"`
	Bare        []string        `json:"without_criteria,omitempty"` // specs
	// Vanished counts those that left their specs unconfirmed, and await a person's word.
	Vanished int `json:"vanished,omitempty"`

	Filed     int `json:"filed"`     // by this tick
	Escalated int `json:"escalated"` // by this tick
	// ToBuild counts the correctives that are open and not blocked, and Inbox the
	// open escalations, whichever tick they are from.
	ToBuild int `json:"open_correctives"`
	Inbox   int `json:"open_escalations"`

	Unchanged bool   `json:"unchanged"` // every verdict still stood
	DryRun    bool   `json:"dry_run,omitempty"`
	Halted    string `json:"halted,omitempty"` // why the tick did not reach its end
}

// AllConfirmed is false if there was nothing to confirm.
func (f VerifyFinished) AllConfirmed() bool {
	return f.Checked > 0 && f.Confirmed == f.Checked && f.Vanished == 0 && f.Halted == ""
}

func (VerifyStarted) Type() string   { return "verify.started" }
func (VerifyVerdict) Type() string   { return "verify.verdict" }
func (VerifyFiled) Type() string     { return "verify.filed" }
func (VerifyEscalated) Type() string { return "verify.escalated" }
func (VerifyNote) Type() string      { return "verify.note" }
func (VerifyFinished) Type() string  { return "verify.finished" }
