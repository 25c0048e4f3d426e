package agent

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// codex parses the events of OpenAI's Codex.
type codex struct{ *turn }

func (c codex) read(e gjson.Result) {
	switch e.Get("type").Str {
	case "item.started":
		// A list of things to do is also an item, and stays open for the whole turn.
		if item := e.Get("item"); item.Get("type").Str != "todo_list" {
			c.beginCall(item.Get("id").Str)
			if kind := item.Get("type").Str; kind != "file_change" {
				c.showCall(cmp.Or(codexTools[kind], kind), item)
			}
		}
	case "item.completed":
		c.completed(e.Get("item"))
	case "error": // a retry, or what turn.failed will repeat
		c.warn(e.Get("message").Str)
	case "turn.completed":
		c.finish()
	case "turn.failed":
		c.finish()
		c.fail(0, e.Get("error.message").Str)
	}
}

// codexTools gives shorter names to some kinds of item.
var codexTools = map[string]string{"command_execution": "shell", "mcp_tool_call": "mcp"}

func (c codex) completed(item gjson.Result) {
	c.endCall(item.Get("id").Str)
	switch item.Get("type").Str {
	case "agent_message":
		c.reply(item.Get("text").Str)
	case "file_change":
		for _, change := range item.Get("changes").ForEach {
			c.showCall("edit", change)
		}
	case "error": // only a warning
		c.warn(item.Get("message").Str)
	}
	if item.Get("status").Str == "failed" {
		c.showCallError(cmp.Or(item.Get("aggregated_output").Str, item.Get("error.message").Str))
	}
}
