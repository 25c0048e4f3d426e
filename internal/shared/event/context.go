package event

import "github.com/ralph-box/ralph-box/internal/shared/gauge"

// ContextUsed is how full the agent's context is after a request.
type ContextUsed struct{ gauge.Reading }

// ContextAlert says that it has reached a level for the first time.
type ContextAlert struct{ gauge.Reading }

// CheckpointSaved says that a fresh agent takes the feature over.
type CheckpointSaved struct {
	Level   gauge.Level `json:"level"`
	Percent int         `json:"percent"`
	Ref     string      `json:"ref,omitempty"` // absent if nothing had changed
	Handoff string      `json:"handoff"`       // the document, on the host
}

// A Decision is what a hook did.
type Decision string

// The decisions.
const (
	HookInjected  Decision = "injected"  // memory, at the start of a session
	HookFormatted Decision = "formatted" // a file that the agent had edited
	HookAdvised   Decision = "advised"   // the agent of its context
	HookEnded     Decision = "ended"     // the turn, for a checkpoint
	HookBlocked   Decision = "blocked"   // a stop, since gates fail
	HookAllowed   Decision = "allowed"   // a stop
)

// HookDecided is the word of one of the agent's hooks. It is no verdict.
type HookDecided struct {
	Hook     string   `json:"hook"` // as Claude Code names it
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason,omitempty"`
	Gates    []string `json:"failed_gates,omitempty"`
}

func (ContextUsed) Type() string     { return "context.used" }
func (ContextAlert) Type() string    { return "context.alert" }
func (CheckpointSaved) Type() string { return "checkpoint.saved" }
func (HookDecided) Type() string     { return "hook.decided" }
