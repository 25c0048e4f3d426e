package link

import (
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// The calls around an agent's turn.
var (
	// BeginTurn asks which agent is to work. The response waits until one can, and is nil if the run ends first.
	BeginTurn = Call[None, *Turn]{"begin-turn"}
	// AskTraffic asks, while an agent works, what the gateway sees of its requests.
	AskTraffic = Call[None, Traffic]{"pulse"}
	// AskManualAgent runs a turn of the manual agent, who is a person on the host, and uploads the work so far. The
	// response is the id of the person's tree, which the box then downloads. It is empty if the run ends first.
	AskManualAgent = Call[ManualTurn, string]{"ask-person"}
	// AskContextAdvice asks, between two tool calls, whether the agent's context window is filling up.
	AskContextAdvice = Call[None, ContextAdvice]{"context-advice"}
	// EndTurn asks whether the model's service or a full context window cut the turn short.
	EndTurn = Call[TurnEnd, Interruption]{"end-turn"}
	// Checkpoint uploads the tree of an agent whose context window is full. The response is the handoff for the
	// next agent, or empty if the feature has used up its checkpoints.
	Checkpoint = Call[string, string]{"checkpoint"}
)

// The calls around a review. A reviewer's turn ends with EndTurn, like any other.
var (
	// BeginReview is BeginTurn for a reviewer. The notes in the response are those that the builder was given.
	BeginReview = Call[None, *Turn]{"begin-review"}
	// AskManualReviewer shows a prompt to a person on the host. The response is the line that they type, or nil if the
	// run ends first.
	AskManualReviewer = Call[string, *string]{"ask-person-to-review"}
	// EndReview reports the reviewer's answer. The host adds what it has cost.
	EndReview = Call[event.ReviewFinished, None]{"end-review"}
)

// PromptPrefix is the start of every builder's prompt. The gateway uses it to tell an agent's own requests from
// those of its subagents.
const PromptPrefix = "You are one turn of an unattended loop"

// The two agents that are no vendor's program. The package agents has the table of all.
const (
	AgentCustom = "custom"
	AgentManual = "manual"
)

// Agent says how an agent is started and how it reaches its model.
type Agent struct {
	Name    string
	Command string // of a custom agent
	Model   string
	Args    []string // the user's own, after ralph-box's
	Env     []string // the user's own settings for it, as NAME=value; none is secret
	Keys    []Key
	// UserFiles are copies of the user's own instructions and skills. They are in its home folder while it builds.
	UserFiles []folder.File
}

// String returns the agent's name, and its model if one is named.
func (a Agent) String() string { return strings.TrimSpace(a.Name + " " + a.Model) }

// A Key is what an agent finds in a variable. It is a placeholder that the
// gateway swaps for the real credential, unless the agent cannot use the gateway.
type Key struct {
	Vendor          model.Vendor
	Variable, Value string
	// IsCompatible means that it leads to another service than the vendor's, which speaks the same API.
	IsCompatible bool
}

// A Turn is one run of an agent.
type Turn struct {
	Agent int // an index into Settings.Agents
	// Model, if set, replaces the agent's own for this turn, and Keys then replace its keys.
	Model string
	Keys  []Key
	Notes []string // from `ralph-box tell`
	// IsReviewed means that the host commits this builder's work only after a reviewer has passed it.
	IsReviewed bool
}

// ManualTurn is what the manual agent starts from.
type ManualTurn struct {
	Prompt string
	Tree   string // the work so far
}

// Traffic is what the gateway knows of the turn so far.
type Traffic struct {
	// Quiet is the time since the last request ended. It is zero during a request.
	Quiet time.Duration
	// ShouldGiveUp means that the requests fail, and will go on failing for longer than an agent should retry by
	// itself.
	ShouldGiveUp bool
	// ContextFull means that the agent's context window is full, so it must be ended whatever it is doing.
	ContextFull bool
}

// A TurnEnd describes how an agent's turn has ended.
type TurnEnd struct {
	Prompt       string
	FinalMessage string // the agent's final message
	// Finished means that the agent sent an event that says so. A custom agent sends no events, and may exit with 0
	// even if its requests failed.
	Finished bool
	// Trouble is what the agent's own error events say of the service, if anything.
	Trouble *model.Trouble
}

// Interruption says what cut a turn short. The zero value means that the agent ended the turn itself.
type Interruption struct {
	ContextFull   bool          // the agent's context window was full
	ServiceFailed bool          // the model's service failed, so the turn is to be repeated
	TimeLost      time.Duration // how long the agent retried in vain
}
