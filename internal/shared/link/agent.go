package link

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// The calls around an agent's turn.
var (
	// BeginTurn asks which agent is to work. The answer waits until one can,
	// and is nil if the run ends first.
	BeginTurn = Call[None, *Turn]{"begin-turn"}
	// Pulse asks, while an agent works, what the gateway sees of it.
	Pulse = Call[None, Traffic]{"pulse"}
	// AskPerson is the turn of the manual agent, and comes with the objects of the work so
	// far. It answers with the tree that Given then sends, or "" if the run ends first.
	AskPerson = Call[PersonsTurn, string]{"ask-person"}
	// AskNudge asks, at a tool boundary, what the agent is to hear of its context.
	AskNudge = Call[None, Nudge]{"nudge"}
	// EndTurn asks whether the model's service or a full context cut the turn short.
	EndTurn = Call[TurnEnd, Blame]{"end-turn"}
	// Checkpoint hands over the tree of an agent whose context is full. The answer
	// is the handoff for the next, or empty if the feature may have no more.
	Checkpoint = Call[string, string]{"checkpoint"}
)

// PromptMark opens each prompt. By it the gateway tells an agent's own requests
// from its subagents'.
const PromptMark = "You are one turn of an unattended loop"

// The agents that the loop can drive.
const (
	AgentClaude   = "claude"
	AgentCodex    = "codex"
	AgentGemini   = "gemini"
	AgentOpencode = "opencode"
	AgentCursor   = "cursor"
	AgentCustom   = "custom"
	AgentManual   = "manual"
)

// Agent says how an agent is started and how it reaches its model.
type Agent struct {
	Name    string
	Command string // of a custom agent
	Model   string
	Args    []string // the user's own, after ralph-box's
	Keys    []Key
	Files   []folder.File // for its home folder: Cursor's settings
}

// A Key is what an agent finds in a variable. It is a placeholder that the
// gateway swaps for the real credential, except that Cursor's is real.
type Key struct {
	Vendor          model.Vendor
	Variable, Value string
}

// A Turn is one run of an agent.
type Turn struct {
	Agent int      // its place in Settings.Agents
	Notes []string // from the user
}

// A PersonsTurn is what the manual agent starts from.
type PersonsTurn struct {
	Prompt string
	Tree   string // the work so far
}

// Traffic is what the gateway knows of the turn so far.
type Traffic struct {
	// Quiet is the time since the last request ended, and zero during one.
	Quiet time.Duration
	// Hopeless means that the requests fail, and will for longer than an agent
	// should go on trying by itself.
	Hopeless bool
	// Full means that its context is, so that it is to be ended whatever it is doing.
	Full bool
}

// A TurnEnd is how an agent has ended.
type TurnEnd struct {
	Prompt, LastWords string
	// Finished means that it has said so in an event. A custom agent has none, and
	// may exit 0 whatever it was told.
	Finished bool
	// Trouble is what the agent's own error events say of the service, if anything.
	Trouble *model.Trouble
}

// Blame is what ended a turn, if not the agent.
type Blame struct {
	Full   bool          // its context
	CutOff bool          // the service, so that the turn is to be taken again
	Lost   time.Duration // for which the agent tried in vain
}
