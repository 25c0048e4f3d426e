package event

import "github.com/ralph-box/ralph-box/internal/shared/gauge"

// ContextUsed says how full the agent's context window is after a request.
type ContextUsed struct{ gauge.Reading }

// ContextAlert says that the agent's context window has reached a level for the first time.
type ContextAlert struct{ gauge.Reading }

// CheckpointSaved says that the work so far is saved, and that a fresh agent takes the feature over.
type CheckpointSaved struct {
	Level   gauge.Level `json:"level"`
	Percent int         `json:"percent"`
	Ref     string      `json:"ref,omitempty"` // absent if nothing had changed
	Handoff string      `json:"handoff"`       // the path of the handoff document on the host
}

// A Decision is what a hook did.
type Decision string

// The decisions.
const (
	HookInjected  Decision = "injected"  // it added memory at the start of a session
	HookFormatted Decision = "formatted" // it formatted a file that the agent had edited
	HookAdvised   Decision = "advised"   // it warned the agent that its context is filling up
	HookEnded     Decision = "ended"     // it ended the turn for a checkpoint
	HookBlocked   Decision = "blocked"   // it kept the agent from stopping, since gates fail
	HookAllowed   Decision = "allowed"   // it let the agent stop
)

// HookDecided says what one of the agent's hooks did. It has no effect on whether the work is accepted.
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
