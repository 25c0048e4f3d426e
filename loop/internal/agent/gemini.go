package agent

import "github.com/tidwall/gjson"

// gemini is Google's Gemini CLI.
type gemini struct{ *turn }

func (g gemini) read(e gjson.Result) {
	switch e.Get("type").Str {
	case "message": // a few words of one, or the prompt
		if e.Get("role").Str == "assistant" {
			g.replied = true
			_, _ = g.prose.Write([]byte(e.Get("content").Str))
		}
	case "tool_use":
		g.prose.flush()
		g.prose.tail = nil // what came before a call is not the last message
		g.begin(e.Get("tool_id").Str)
		g.call(e.Get("tool_name").Str, e.Get("parameters"))
	case "tool_result":
		g.end(e.Get("tool_id").Str)
		if e.Get("status").Str == "error" {
			g.callFailed(e.Get("error.message").Str)
		}
	case "error":
		g.warn(e.Get("message").Str)
	case "result":
		g.prose.flush()
		g.finish()
		if e.Get("status").Str != "success" {
			g.fail(0, e.Get("error.message").Str)
		}
	}
}

func (g gemini) outcome(o *Outcome) {
	o.Message = g.prose.last(tailSize)
	// The error event lacks the HTTP status, but it exits with that: 145 is 401
	// in eight bits.
	if status := o.ExitCode + 256; g.failure != nil && status >= 400 {
		g.fail(status, g.failure.message)
	}
	g.turn.outcome(o)
}
