// Package hooks answers Claude Code's hooks, in a box and in the user's own sessions. They give
// the agent memory, format the files that it edits, watch its context, and run the gates before it
// stops. That tells it early what the loop will find, but no verdict rests on a hook.
package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/claudehook"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// The hooks, as the command line names them.
const (
	SessionStart = "session-start"
	PostToolUse  = "post-tool-use"
	Stop         = "stop"
)

// Options say where a hook runs, and give it the host's code that this package may not link.
type Options struct {
	// BoxURL is the address of the loop's Server. It is empty in the user's own sessions.
	BoxURL string
	// Recall asks the memory service at url for text to give the agent. It is used in a box.
	Recall func(url string, query MemoryQuery) (string, error)
	// OpenTracker is used in the user's own sessions. It returns nil where the hooks are off.
	OpenTracker func(context.Context, *claudehook.Call) (claudehook.Tracker, error)
}

// A hook is one call, with what it needs to be answered.
type hook struct {
	*claudehook.Call
	tracker  claudehook.Tracker
	settings link.HookSettings
	// onHost means the user's machine, which may lack the tools that a box has.
	onHost bool
}

var handlers = map[string]func(*hook, context.Context) error{
	SessionStart: (*hook).startSession,
	PostToolUse:  (*hook).afterTool,
	Stop:         (*hook).stop,
}

// Run answers the named hook. Its error is only to be reported: the answer holds all that could be
// done, and the session should go on.
func Run(ctx context.Context, name string, options Options, stdin io.Reader, stdout io.Writer) error {
	handle, known := handlers[name]
	if !known {
		return fmt.Errorf("there is no hook %q", name)
	}
	call := &claudehook.Call{}
	if err := json.NewDecoder(stdin).Decode(&call.Input); err != nil {
		return fmt.Errorf("read Claude Code's input: %w", err)
	}
	tracker, err := options.tracker(ctx, call)
	if tracker != nil {
		h := &hook{Call: call, tracker: tracker, settings: tracker.Settings(), onHost: options.BoxURL == ""}
		err = handle(h, ctx)
	}
	if call.Answer != (claudehook.Answer{}) {
		err = errors.Join(err, json.NewEncoder(stdout).Encode(call.Answer))
	}
	return errors.Join(err, call.Warning)
}

func (o Options) tracker(ctx context.Context, call *claudehook.Call) (claudehook.Tracker, error) {
	if o.BoxURL == "" {
		return o.OpenTracker(ctx, call)
	}
	return openBoxTracker(ctx, call.Input, o)
}

func (h *hook) dir() folder.Dir { return folder.Dir(h.settings.Dir) }

func (h *hook) git() git.Runner { return git.Runner{Dir: h.settings.Dir} }

func (h *hook) isReserved(name string) bool {
	return worktree.Rules{Reserved: h.settings.Reserved}.IsReserved(name)
}

// tellAgent adds a paragraph to what the agent reads after the hook.
func (h *hook) tellAgent(paragraph string) {
	to := &h.Answer.ForAgent
	to.Event = h.Event
	if to.Text != "" {
		to.Text += "\n\n"
	}
	to.Text += paragraph
}

func (h *hook) record(ctx context.Context, decision event.Decision, reason string) error {
	return h.tracker.Record(ctx, event.HookDecided{Hook: h.Event, Decision: decision, Reason: reason})
}

// startSession gives the agent the project's memory.
func (h *hook) startSession(ctx context.Context) error {
	memory, err := h.tracker.BeginSession(ctx)
	if memory == "" {
		return err
	}
	h.tellAgent(memory)
	recordErr := h.record(ctx, event.HookInjected, fmt.Sprintf("%d bytes of memory, at %s", len(memory), h.Source))
	return errors.Join(err, recordErr)
}

// afterTool formats an edited file, notes the tool call, and watches the context.
func (h *hook) afterTool(ctx context.Context) error {
	var formatErr, observeErr error
	if h.Event != toolFailed {
		formatErr = h.format(ctx)
		observeErr = h.tracker.ObserveTool()
	}
	watchErr := h.watchContext(ctx)
	return errors.Join(formatErr, observeErr, watchErr)
}

// watchContext passes on advice about a context that is filling up, or ends the turn.
func (h *hook) watchContext(ctx context.Context) error {
	if h.Subagent != "" { // a subagent has its own context, and each piece of advice is given only once
		return nil
	}
	advice, err := h.tracker.ContextAdvice(ctx)
	if advice.Message != "" {
		h.tellAgent(advice.Message)
	}
	switch {
	case advice.EndTurn:
		h.Answer.Continue = new(false)
		h.Answer.StopReason = "the context is nearly full, and a fresh agent takes over"
		return h.record(ctx, event.HookEnded, h.Answer.StopReason)
	case advice.Message != "":
		return errors.Join(err, h.record(ctx, event.HookAdvised, advice.Message))
	default:
		return err
	}
}
