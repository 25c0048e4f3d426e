package agent

import "github.com/tidwall/gjson"

// gemini parses the events of Google's Gemini CLI.
type gemini struct{ *turn }

func (g gemini) read(e gjson.Result) {
	switch e.Get("type").Str {
	case "message": // a few words of a message, or the prompt
		if e.Get("role").Str == "assistant" {
			g.replied = true
			_, _ = g.text.Write([]byte(e.Get("content").Str))
		}
	case "tool_use":
		g.text.flush()
		g.text.tail = nil // what came before a call is not the last message
		g.beginCall(e.Get("tool_id").Str)
		g.showCall(e.Get("tool_name").Str, e.Get("parameters"))
	case "tool_result":
		g.endCall(e.Get("tool_id").Str)
		if e.Get("status").Str == "error" {
			g.showCallError(e.Get("error.message").Str)
		}
	case "error":
		g.warn(e.Get("message").Str)
	case "result":
		g.text.flush()
		g.finish()
		if e.Get("status").Str != "success" {
			g.fail(0, e.Get("error.message").Str)
		}
	}
}

func (g gemini) outcome(o *Outcome) {
	o.Message = g.text.lastLines(tailSize)
	// The error event lacks the HTTP status, but the exit code is its low eight bits: 145 stands for 401.
	if status := o.ExitCode + 256; g.failure != nil && status >= 400 {
		g.fail(status, g.failure.message)
	}
	g.turn.outcome(o)
}
