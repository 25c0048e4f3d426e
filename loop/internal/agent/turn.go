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

// A turn is the state of one run of an agent, in the terms that all agents share. The agent's parser fills it in.
type turn struct {
	Runner
	parser parser

	mu     sync.Mutex  // guards all below while the agent runs
	stdout io.Writer   // an eventStream, or text for an agent that prints no events
	text   *textStream // what is on stdout and is no event
	stderr *textStream
	activity

	started bool   // the agent has printed an event
	replied bool   // its model has said or done something
	message string // its last message
	costUSD float64
	failure *failure
}

// A failure is an error event that ended the agent's work.
type failure struct {
	message string
	trouble *model.Trouble // nil if the model's service is not at fault
}

func newTurn(r Runner) *turn {
	t := &turn{Runner: r, activity: newActivity(awake.Now())}
	t.text = newTextStream(event.OutputText, t.show)
	t.stderr = newTextStream(event.OutputStderr, t.show)
	t.parser = parsers[r.Agent.Name](t)
	t.stdout = t.text
	if parser, ok := t.parser.(eventParser); ok {
		t.stdout = &eventStream{
			text: t.text,
			onEvent: func(e gjson.Result) {
				t.started = true
				t.lastProgress = awake.Now()
				parser.read(e)
			},
			// The skipped event may have been the end of any call.
			onSkipped: func() { clear(t.running) },
		}
	}
	return t
}

// show emits a piece of output without its control characters, unless it is blank.
func (t *turn) show(output event.AgentOutput) {
	output.Tool = text.Line(output.Tool, 100)
	output.Text = text.Clean(text.Head(output.Text, maxOutput))
	if strings.TrimSpace(output.Text) != "" || output.Tool != "" {
		t.Emit(output)
	}
}

// reply records and shows a message of the model's.
func (t *turn) reply(message string) {
	t.replied = true
	t.message = message
	t.show(event.AgentOutput{Kind: event.OutputText, Text: message})
}

// subjectKeys are the keys of a tool's input that say what a call is about, the most telling first.
var subjectKeys = []string{"command", "file_path", "filePath", "pattern", "path", "url", "query", "description", "tool"}

func (t *turn) showCall(tool string, input gjson.Result) {
	var subject string
	for _, key := range subjectKeys {
		subject = input.Get(key).Str
		if subject != "" {
			break
		}
	}
	t.replied = true
	t.show(event.AgentOutput{Kind: event.OutputTool, Tool: tool, Text: oneLine(subject, 300)})
}

func (t *turn) showCallError(why string) {
	t.show(event.AgentOutput{Kind: event.OutputToolError, Text: oneLine(why, 300)})
}

func (t *turn) warn(message string) {
	t.show(event.AgentOutput{Kind: event.OutputStderr, Text: message})
}

// fail records an error event that may be the fault of the model's service. status is its HTTP status, or 0.
func (t *turn) fail(status int, message string) {
	message = oneLine(message, 500)
	t.failure = &failure{message: message, trouble: classifyError(status, message)}
}

// resume takes back a result or a failure, for an agent that goes on working after it.
func (t *turn) resume() {
	t.finished = false
	t.failure = nil
}

func oneLine(s string, limit int) string { return text.Line(text.Head(s, maxOutput), limit) }

// conclude shows the last of the output and returns the outcome, once the agent's process has ended.
func (t *turn) conclude(result proc.Result) Outcome {
	if stream, ok := t.stdout.(*eventStream); ok {
		stream.flush()
	}
	t.text.flush()
	t.stderr.flush()
	if t.stopped == stopLingering || result.TimedOut && t.finished && t.failure == nil {
		result = proc.Result{} // the agent's own result stands, however its process was ended
	}
	o := Outcome{Result: result, Message: t.message, CostUSD: t.costUSD, Silent: t.stopped == stopSilent}
	o.Failed = t.failure != nil || o.ExitCode != 0 || t.wasStopped(&o)
	o.Unfinished = o.Failed
	if t.failure != nil {
		o.Error = t.failure.message
	}
	t.parser.outcome(&o)
	return o
}

// wasStopped reports whether ralph-box cut the work short.
func (t *turn) wasStopped(o *Outcome) bool {
	return o.TimedOut || t.stopped == stopSilent || t.stopped == stopHopeless
}

// outcome serves every parser of events that has none of its own. It halts the run if the agent has failed before
// its model said a word, and the service is not at fault, since the agent would then fail on any feature.
func (t *turn) outcome(o *Outcome) {
	switch {
	case t.failure != nil:
		o.Trouble = t.failure.trouble
		if o.Trouble == nil && !t.replied && !isOverflow(t.failure.message) {
			t.halt(o, strings.TrimSpace("could not use its model "+t.Agent.Model), t.failure.message)
		}
	case t.wasStopped(o) || t.replied:
	case !t.started || o.ExitCode > 0 && o.ExitCode < 128: // a higher code means that a signal ended it
		t.halt(o, "did not start", cmp.Or(t.stderr.excerpt(), t.text.excerpt()))
	}
}

func (t *turn) halt(o *Outcome, what, cause string) {
	entry := agents.Named(t.Agent.Name)
	o.Failed = true
	o.Halt = &event.Ending{
		Reason:  event.AgentFailed,
		Message: strings.TrimSuffix(fmt.Sprintf("%s %s (exit %d): %s", entry.Title, what, o.ExitCode, cause), ": "),
		Fix: "check --model and --agent-arg, or try `" + entry.Program + "` in `ralph-box shell`; " +
			"--rebuild installs its latest version",
	}
}
