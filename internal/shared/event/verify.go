package event

import "github.com/ralph-box/ralph-box/internal/shared/evidence"

// CriterionRef identifies a criterion.
type CriterionRef struct {
	Spec      string `json:"spec,omitempty"`
	Key       string `json:"key,omitempty"`
	Criterion string `json:"criterion,omitempty"`
}

// VerifyStarted is the first event of a tick, which is one pass of the verifier over the criteria.
type VerifyStarted struct {
	Tick     int    `json:"tick,omitempty"` // counts the project's ticks; absent in a dry run
	Project  string `json:"project,omitempty"`
	Target   string `json:"target,omitempty"` // absent for the checkout
	Version  string `json:"version,omitempty"`
	Criteria int    `json:"criteria"`
	Due      int    `json:"due"` // how many of the criteria are to be examined
	DryRun   bool   `json:"dry_run,omitempty"`
}

// VerifyVerdict is the verdict on one criterion.
type VerifyVerdict struct {
	CriterionRef
	Verdict evidence.Verdict `json:"verdict"`
	Reason  string           `json:"reason"`
	Judge   string           `json:"judge"`
	Tags    []string         `json:"tags,omitempty"`
	Kinds   []evidence.Kind  `json:"evidence_kinds,omitempty"`
}

// VerifyFiled says that the verifier has added a corrective feature to the plan.
type VerifyFiled struct {
	CriterionRef
	Corrective string `json:"corrective"` // its id
	Try        int    `json:"try"`
	Of         int    `json:"of"`
}

// A Concern is the reason why the verifier needs a person.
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
	ConcernUnresolved Concern = "unresolved_escalation" // a reminder, with the id of the open escalation
	ConcernBlocked    Concern = "blocked_feature"       // shown in the inbox, and never in an event
	ConcernUnproven   Concern = "unproven"              // likewise
	ConcernLeftOpen   Concern = "left_open"             // likewise
	ConcernDrop       Concern = "waiting_drop"          // likewise
)

// VerifyEscalated says that the verifier has put a question in the inbox, for a person.
type VerifyEscalated struct {
	ID      string  `json:"id"`
	Concern Concern `json:"concern"`
	CriterionRef
	Message  string `json:"message"`
	Systemic bool   `json:"systemic,omitempty"` // gaming is suspected in more than one criterion
}

// VerifyNote is a remark for whoever operates the product, about a problem that no feature has caused.
type VerifyNote struct {
	CriterionRef
	Verdict evidence.Verdict `json:"verdict,omitempty"`
	Text    string           `json:"text"`
}

// VerifyFinished is the last event of a tick.
type VerifyFinished struct {
	// Checked counts the tick's criteria, including those whose earlier verdict still applied.
	Checked         int             `json:"checked"`
	Confirmed       int             `json:"confirmed"`
	Unconfirmed     []VerifyVerdict `json:"unconfirmed,omitempty"`
	WithoutCriteria []string        `json:"without_criteria,omitempty"` // the specs that have no criteria
	// Vanished counts the unconfirmed criteria that were removed from their specs, and wait for a person's decision.
	Vanished int `json:"vanished,omitempty"`

	Filed     int `json:"filed"`     // by this tick
	Escalated int `json:"escalated"` // by this tick
	// OpenCorrectives counts the corrective features that are open and not blocked, from any tick.
	OpenCorrectives int `json:"open_correctives"`
	// OpenEscalations counts the open escalations, from any tick.
	OpenEscalations int `json:"open_escalations"`

	Unchanged bool   `json:"unchanged"` // every earlier verdict still applied
	DryRun    bool   `json:"dry_run,omitempty"`
	Halted    string `json:"halted,omitempty"` // why the tick did not reach its end
}

// AllConfirmed reports whether the tick ran to its end and confirmed every criterion. It is false if there were none.
func (f VerifyFinished) AllConfirmed() bool {
	return f.Checked > 0 && f.Confirmed == f.Checked && f.Vanished == 0 && f.Halted == ""
}

func (VerifyStarted) Type() string   { return "verify.started" }
func (VerifyVerdict) Type() string   { return "verify.verdict" }
func (VerifyFiled) Type() string     { return "verify.filed" }
func (VerifyEscalated) Type() string { return "verify.escalated" }
func (VerifyNote) Type() string      { return "verify.note" }
func (VerifyFinished) Type() string  { return "verify.finished" }
