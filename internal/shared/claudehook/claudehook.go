// Package claudehook describes one call of a Claude Code hook.
//
// The hooks themselves are in loop/internal/hooks. They run both in a box and in the user's own
// sessions, and only the host may keep the state of the latter. Tracker is where the two meet.
package claudehook

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const (
	// MemoryBudget is how many tokens of memory a session starts with.
	MemoryBudget = 1000
	// MaxBlocks is how many times the Stop hook may send an agent back to work.
	MaxBlocks = 3
)

// Input is what Claude Code sends to a hook on standard input.
type Input struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Subagent   string `json:"agent_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`
	Context    struct {
		Size int64 `json:"context_window_size"`
	} `json:"context_window"`

	Source      string          `json:"source"` // why a session starts
	Tool        string          `json:"tool_name"`
	ToolInput   json.RawMessage `json:"tool_input"`
	LastMessage string          `json:"last_assistant_message"`
}

// IsAfterCompaction reports whether the session that starts goes on from a summary of itself.
func (in Input) IsAfterCompaction() bool { return in.Source == "compact" }

// NameIn returns the name within a project of a file that a tool has named, or "" if the file is
// outside it. The path to the project may go through symbolic links.
func (in Input) NameIn(projectDir, file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(in.Cwd, file)
	}
	project, _ := os.Stat(projectDir)
	name := ""
	for file = filepath.Clean(file); file != filepath.Dir(file); file = filepath.Dir(file) {
		if info, err := os.Stat(file); err == nil && os.SameFile(info, project) {
			return name
		}
		name = path.Join(filepath.Base(file), name)
	}
	return ""
}

// An Answer is what a hook tells Claude Code to do. The zero value lets it go on.
type Answer struct {
	Continue   *bool  `json:"continue,omitempty"`
	StopReason string `json:"stopReason,omitempty"`
	Decision   string `json:"decision,omitempty"`
	Reason     string `json:"reason,omitempty"`
	ForUser    string `json:"systemMessage,omitempty"`
	ForAgent   struct {
		Event string `json:"hookEventName"`
		Text  string `json:"additionalContext"`
	} `json:"hookSpecificOutput,omitzero"`
}

// A Call is one run of a hook.
type Call struct {
	Input
	Answer Answer
	// Warning is an error that is reported at the end, and does not change the answer.
	Warning error
}

// A Tracker keeps what must last from one call of a session to the next. In a box it asks the
// loop. In the user's own sessions it uses the project's state folder. It serves one Call.
type Tracker interface {
	// Settings returns the project's folder, its gates, and the rest that the hooks act on.
	Settings() link.HookSettings
	// BeginSession notes that a session starts, and returns the memory to tell the agent.
	BeginSession(context.Context) (memory string, err error)
	// ObserveTool notes that a tool has run.
	ObserveTool() error
	// ContextAdvice returns what the agent should hear about how full its context is.
	ContextAdvice(context.Context) (link.ContextAdvice, error)
	// ReasonToSkipGates returns why a stop with these changes needs no gates, or "" if it does.
	ReasonToSkipGates(Changes) (string, error)
	// RecordStop notes whether a stop was blocked, and the results that decided it.
	RecordStop(context.Context, event.HookDecided, event.Results) error
	// Record notes any other decision of a hook.
	Record(context.Context, event.HookDecided) error
}
