package agent

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// cursor is Cursor's CLI, as its documentation describes it.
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
			c.failure = &failure{message: brief(e.Get("result").Str, 500)}
		}
	}
}

func (c cursor) toolCall(e gjson.Result) {
	// A key names the tool, as in {"readToolCall": {"args": ...}}.
	tool, call := e.Get("tool_call.function.name").Str, e.Get("tool_call.function")
	for key, value := range e.Get("tool_call").ForEach {
		if name, found := strings.CutSuffix(key.Str, "ToolCall"); found {
			tool, call = name, value
		}
	}
	switch e.Get("subtype").Str {
	case "started":
		c.begin(e.Get("call_id").Str)
		c.call(tool, call.Get("args"))
	case "completed":
		c.end(e.Get("call_id").Str)
		if result := call.Get("result"); !result.Get("success").Exists() {
			c.callFailed(cmp.Or(result.Get("*.stderr").Str, result.Raw))
		}
	}
}

func (c cursor) outcome(o *Outcome) {
	// It has no error event: it says why it failed on stderr, where no tool writes.
	if o.ExitCode != 0 && !c.wasEnded(o) {
		last := brief(c.stderr.last(1), 500)
		if trouble := troubleOf(0, last); trouble != nil {
			c.failure = &failure{last, trouble}
		}
	}
	c.turn.outcome(o)
}
