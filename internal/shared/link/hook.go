package link

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A hook in a box is a child of the agent, and has no link. It speaks JSON over HTTP
// to the loop, below the address that it is given as an argument.
const (
	HookSettingsPath = "/settings" // GET: HookSettings
	HookNudgePath    = "/nudge"    // POST, at a tool boundary: Nudge
	HookDecisionPath = "/decision" // POST an event.HookDecided
)

// HookSettings are what the hooks need to know of the turn.
type HookSettings struct {
	Dir       string
	Env       []string // for gates and formatters, with their PATH
	Base      string   // the commit that the work began at
	Feature   plan.Feature
	MemoryURL string
	Reserved  []string // the paths in Dir that are not the agent's work

	Gates   []gate.Setting
	Install string
	Timeout time.Duration
	Serial  bool
	AutoFix bool
	// Tolerated are the gates that were red before the work.
	Tolerated []string
	// Waiver is why a stop is never to be blocked, if it is not.
	Waiver string
}

// A Nudge is what the agent is to hear of its context.
type Nudge struct {
	Say string // empty if there is nothing new
	End bool   // the turn
}
