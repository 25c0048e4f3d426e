package agent

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// cursor parses the events of Cursor's CLI, as its documentation describes them.
type cursor struct{ *turn }

func (c cursor) read(e gjson.Result) {
	switch e.Get("type").Str {
	case "assistant":
		if said := e.Get(`message.content.#(type=="text").text`).Str; said != "" {
			c.reply(said)
		}
	case "tool_call":
		c.toolCall(e)
	case "result": // its text is all that was said, and not the last message
		c.finish()
		if e.Get("is_error").Bool() {
			c.failure = &failure{message: oneLine(e.Get("result").Str, 500)}
		}
	}
}

func (c cursor) toolCall(e gjson.Result) {
	// A key names the tool, as in {"readToolCall": {"args": ...}}.
	call := e.Get("tool_call.function")
	tool := call.Get("name").Str
	for key, value := range e.Get("tool_call").ForEach {
		if name, found := strings.CutSuffix(key.Str, "ToolCall"); found {
			tool = name
			call = value
		}
	}
	switch e.Get("subtype").Str {
	case "started":
		c.beginCall(e.Get("call_id").Str)
		c.showCall(tool, call.Get("args"))
	case "completed":
		c.endCall(e.Get("call_id").Str)
		if result := call.Get("result"); !result.Get("success").Exists() {
			c.showCallError(cmp.Or(result.Get("*.stderr").Str, result.Raw))
		}
	}
}

func (c cursor) outcome(o *Outcome) {
	// Cursor has no error event. It says why it failed on stderr, where no tool writes.
	if o.ExitCode != 0 && !c.wasStopped(o) {
		last := oneLine(c.stderr.lastLines(1), 500)
		if trouble := classifyError(0, last); trouble != nil {
			c.failure = &failure{message: last, trouble: trouble}
		}
	}
	c.turn.outcome(o)
}
