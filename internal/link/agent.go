package link

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/model"
)

// The calls around an agent's turn.
var (
	// BeginTurn asks which agent is to work. The answer waits until one can,
	// and is nil if the run ends first.
	BeginTurn = Call[None, *Turn]{"begin-turn"}
	// Pulse asks, while an agent works, what the gateway sees of it.
	Pulse = Call[None, Traffic]{"pulse"}
	// AskPerson is the turn of the manual agent. It takes the prompt, and
	// answers false if the run ends before the person is done.
	AskPerson = Call[string, bool]{"ask-person"}
	// DoubtTurn asks whether the model's service cut a turn short.
	DoubtTurn = Call[Doubt, Blame]{"doubt-turn"}
)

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

// Traffic is what the gateway knows of the turn so far.
type Traffic struct {
	// Quiet is the time since the last request ended, and zero during one.
	Quiet time.Duration
	// Hopeless means that the requests fail, and will for longer than an agent
	// should go on trying by itself.
	Hopeless bool
}

// A Doubt is of a turn that failed, or whose agent cannot tell.
type Doubt struct {
	// Trouble is what the agent's own error events say of the service, if anything.
	Trouble *model.Trouble
}

// Blame is the service's share in that.
type Blame struct {
	CutOff bool          // so the turn is to be taken again
	Lost   time.Duration // for which the agent tried in vain
}
