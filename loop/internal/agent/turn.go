package agent

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// A turn is one run of an agent, in the terms that all of them share. Its cli
// translates into these.
type turn struct {
	Runner
	parser parser

	mu            sync.Mutex // for all below, while the agent runs
	stdout        io.Writer  // prose, or events before it
	prose, stderr *plain
	activity

	started bool // it has printed an event
	replied bool // its model has said or done something
	message string
	costUSD float64
	failure *failure
}

// A failure is an error event that ended the agent's work.
type failure struct {
	message string
	trouble *model.Trouble
}

func newTurn(r Runner) *turn {
	t := &turn{Runner: r, activity: newActivity(awake.Now())}
	t.prose, t.stderr = newPlain(event.OutputText, t.say), newPlain(event.OutputStderr, t.say)
	t.parser = parsers[r.Agent.Name](t)
	t.stdout = t.prose
	if cli, ok := t.parser.(eventParser); ok {
		t.stdout = &events{
			other: t.prose,
			each: func(e gjson.Result) {
				t.started, t.progressed = true, awake.Now()
				cli.read(e)
			},
			// It may have been the end of any call.
			skipped: func() { clear(t.running) },
		}
	}
	return t
}

func (t *turn) say(output event.AgentOutput) {
	output.Tool = text.Line(output.Tool, 100)
	if output.Text = text.Clean(text.Head(output.Text, maxOutput)); strings.TrimSpace(output.Text) != "" || output.Tool != "" {
		t.Emit(output)
	}
}

func (t *turn) reply(message string) {
	t.replied, t.message = true, message
	t.say(event.AgentOutput{Kind: event.OutputText, Text: message})
}

// call shows a tool call by the part of its input that says what it is about.
func (t *turn) call(tool string, input gjson.Result) {
	var subject string
	for _, key := range []string{"command", "file_path", "filePath", "pattern", "path", "url", "query", "description", "tool"} {
		if subject = input.Get(key).Str; subject != "" {
			break
		}
	}
	t.replied = true
	t.say(event.AgentOutput{Kind: event.OutputTool, Tool: tool, Text: brief(subject, 300)})
}

func (t *turn) callFailed(why string) {
	t.say(event.AgentOutput{Kind: event.OutputToolError, Text: brief(why, 300)})
}

func (t *turn) warn(message string) {
	t.say(event.AgentOutput{Kind: event.OutputStderr, Text: message})
}

// fail takes an error event, with its HTTP status if it has one.
func (t *turn) fail(status int, message string) {
	message = brief(message, 500)
	t.failure = &failure{message, troubleOf(status, message)}
}

func brief(s string, limit int) string { return text.Line(text.Head(s, maxOutput), limit) }

// conclude delivers the last of the output, once the agent has ended.
func (t *turn) conclude(result proc.Result) Outcome {
	if stream, ok := t.stdout.(*events); ok {
		stream.flush()
	}
	t.prose.flush()
	t.stderr.flush()
	if t.cut == lingering || result.TimedOut && t.finished && t.failure == nil {
		result = proc.Result{} // its result stands, however it was ended
	}
	o := Outcome{Result: result, Message: t.message, CostUSD: t.costUSD, Silent: t.cut == silent}
	o.Failed = t.failure != nil || o.ExitCode != 0 || t.wasEnded(&o)
	if o.Unfinished = o.Failed; t.failure != nil {
		o.Error = t.failure.message
	}
	t.parser.outcome(&o)
	return o
}

// wasEnded reports whether ralph-box cut the work short.
func (t *turn) wasEnded(o *Outcome) bool { return o.TimedOut || t.cut == silent || t.cut == hopeless }

// outcome is that of every reader. An agent that fails before its model has
// said a word, and not for the service's sake, will do so on any feature.
func (t *turn) outcome(o *Outcome) {
	cli := agents.Named(t.Agent.Name)
	halt := func(what, cause string) {
		o.Failed, o.Halt = true, &event.Ending{
			Reason:  event.AgentFailed,
			Message: strings.TrimSuffix(fmt.Sprintf("%s %s (exit %d): %s", cli.Title, what, o.ExitCode, cause), ": "),
			Fix:     "check --model and --agent-arg, or try `" + cli.Program + "` in `ralph-box shell`; --rebuild installs its latest version",
		}
	}
	switch {
	case t.failure != nil:
		if o.Trouble = t.failure.trouble; o.Trouble == nil && !t.replied && !isOverflow(t.failure.message) {
			halt(strings.TrimSpace("could not use its model "+t.Agent.Model), t.failure.message)
		}
	case t.wasEnded(o) || t.replied:
	case !t.started || o.ExitCode > 0 && o.ExitCode < 128: // above that, a signal ended it
		halt("did not start", cmp.Or(t.stderr.excerpt(), t.prose.excerpt()))
	}
}
