package event

// ReviewStarted says that a fresh agent reads work that has passed its gates.
type ReviewStarted struct {
	Agent string `json:"agent"`
	Model string `json:"model,omitempty"`
}

// A ReviewOutcome is what has come of asking a reviewer once.
type ReviewOutcome string

// The outcomes. Only the first lets work be committed.
const (
	ReviewPassed     ReviewOutcome = "passed"
	ReviewObjected   ReviewOutcome = "objected"
	ReviewUnreadable ReviewOutcome = "unreadable"
)

// ReviewFinished is a reviewer's answer. One that is unreadable is asked for again.
type ReviewFinished struct {
	Outcome    ReviewOutcome `json:"outcome"`
	Cause      string        `json:"cause,omitempty"` // why the answer is unreadable
	Objections []string      `json:"objections,omitempty"`
	Notes      []string      `json:"reviewer_notes,omitempty"` // remarks that hold nothing up
	Tokens     int64         `json:"review_tokens"`
	CostUSD    float64       `json:"review_cost_usd"`
}

// Reviewed says who has passed accepted work. It is empty if the work had no review.
type Reviewed struct {
	Reviewer      string   `json:"reviewer,omitempty"` // the agent, and its model if one was named
	ReviewerNotes []string `json:"reviewer_notes,omitempty"`
}

func (ReviewStarted) Type() string  { return "review.started" }
func (ReviewFinished) Type() string { return "review.finished" }
