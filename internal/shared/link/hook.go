package link

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A hook in a box is a child process of the agent, and has no link. It exchanges JSON with the loop over HTTP, at
// these paths below the address that it is given as an argument.
const (
	HookSettingsPath = "/settings" // GET returns HookSettings
	HookAdvicePath   = "/advice"   // POST between two tool calls returns advice on the context
	HookDecisionPath = "/decision" // POST takes an event.HookDecided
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
	// Tolerated are the gates that failed before the work.
	Tolerated []string
	// AllowStopReason, if set, is the reason why the stop hook must always let the agent stop.
	AllowStopReason string
}

// ContextAdvice is what a hook should do about the agent's context window filling up.
type ContextAdvice struct {
	Message string // a message for the agent; empty if there is nothing new
	EndTurn bool   // end the agent's turn
}
