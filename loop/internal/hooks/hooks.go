// Package hooks answers Claude Code's hooks, in a box and in the user's own
// sessions. They give the agent early word of what the loop will find, and are
// never the verdict.
package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// The hooks, as the command line names them.
const (
	SessionStart = "session-start"
	PostToolUse  = "post-tool-use"
	Stop         = "stop"
)

// input is what Claude Code says of the moment.
type input struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Subagent   string `json:"agent_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`
	Context    struct {
		Size int64 `json:"context_window_size"`
	} `json:"context_window"`

	Source      string          `json:"source"` // of a session's start
	Tool        string          `json:"tool_name"`
	ToolInput   json.RawMessage `json:"tool_input"`
	LastMessage string          `json:"last_assistant_message"`
}

// An answer is what Claude Code is to do. The zero value lets it go on.
type answer struct {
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

// A backend is whoever keeps track of the session: the loop, or the state folder.
type backend interface {
	// begin notes a session's start, and returns what it should remember.
	begin(context.Context) (memory string, err error)
	// observe notes a tool call.
	observe() error
	nudge(context.Context) (link.Nudge, error)
	// excuse returns why a stop with these changes needs no gates, or "".
	excuse(changes) (string, error)
	// conclude notes how a stop was decided, and on which results.
	conclude(context.Context, event.HookDecided, event.Results) error
	record(context.Context, event.HookDecided) error
}

// A call is one run of a hook.
type call struct {
	input
	link.HookSettings
	backend
	answer answer
	// trouble is what went wrong without changing the answer.
	trouble error
	// onHost means the user's machine, which may lack what a box has.
	onHost bool
}

var handlers = map[string]func(*call, context.Context) error{
	SessionStart: (*call).start, PostToolUse: (*call).afterTool, Stop: (*call).stop,
}

// Run answers one hook, in a box if boxURL is set. Its error is for the record:
// the answer holds all that could be done, and the session is to go on.
func Run(ctx context.Context, hook, boxURL string, stdin io.Reader, stdout io.Writer) (err error) {
	handle, known := handlers[hook]
	if !known {
		return fmt.Errorf("there is no hook %q", hook)
	}
	c := &call{}
	if err := json.NewDecoder(stdin).Decode(&c.input); err != nil {
		return fmt.Errorf("read Claude Code's input: %w", err)
	}
	if boxURL != "" {
		err = c.joinBox(ctx, boxURL)
	} else {
		err = c.joinDesk(ctx)
	}
	if c.backend != nil {
		err = handle(c, ctx)
	}
	if c.answer != (answer{}) {
		err = errors.Join(err, json.NewEncoder(stdout).Encode(c.answer))
	}
	return errors.Join(err, c.trouble)
}

func (c *call) dir() folder.Dir { return folder.Dir(c.Dir) }

func (c *call) git() git.Runner { return git.Runner{Dir: c.Dir} }

// tell adds to what the agent hears.
func (c *call) tell(words string) {
	to := &c.answer.ForAgent
	if to.Event = c.Event; to.Text != "" {
		to.Text += "\n\n"
	}
	to.Text += words
}

func (c *call) decided(ctx context.Context, decision event.Decision, reason string) error {
	return c.record(ctx, event.HookDecided{Hook: c.Event, Decision: decision, Reason: reason})
}

func (c *call) start(ctx context.Context) error {
	memory, err := c.begin(ctx)
	if memory == "" {
		return err
	}
	c.tell(memory)
	return errors.Join(err, c.decided(ctx, event.HookInjected, fmt.Sprintf("%d bytes of memory, at %s", len(memory), c.Source)))
}

func (c *call) afterTool(ctx context.Context) error {
	var formatErr, observeErr error
	if c.Event != toolFailed {
		formatErr, observeErr = c.format(ctx), c.observe()
	}
	return errors.Join(formatErr, observeErr, c.watch(ctx))
}

func (c *call) watch(ctx context.Context) error {
	if c.Subagent != "" { // its context is its own, and advice is given only once
		return nil
	}
	nudge, err := c.nudge(ctx)
	if nudge.Say != "" {
		c.tell(nudge.Say)
	}
	switch {
	case nudge.End:
		c.answer.Continue, c.answer.StopReason = new(false), "the context is nearly full, and a fresh agent takes over"
		return c.decided(ctx, event.HookEnded, c.answer.StopReason)
	case nudge.Say != "":
		return errors.Join(err, c.decided(ctx, event.HookAdvised, nudge.Say))
	default:
		return err
	}
}
