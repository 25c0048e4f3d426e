package agent

import (
	"cmp"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

// opencode parses the events of opencode.
type opencode struct{ *turn }

func (c opencode) read(e gjson.Result) {
	// A tool call shows only once it has ended, so the step around it stands for it.
	const step = "step"
	switch part := e.Get("part"); e.Get("type").Str {
	case "step_start":
		c.resume()
		c.beginCall(step)
	case "text":
		if part.Get("synthetic").Bool() {
			// opencode itself tells the model to go on, after a summary that ended in "stop".
			c.finished = false
		} else {
			c.reply(part.Get("text").Str)
		}
	case "tool_use":
		c.showCall(part.Get("tool").Str, part.Get("state.input"))
		if part.Get("state.status").Str == "error" {
			c.showCallError(part.Get("state.error").Str)
		}
	case "step_finish":
		c.endCall(step)
		c.costUSD += part.Get("cost").Float()
		if part.Get("reason").Str == "stop" { // opencode has no result event, and this comes nearest
			c.finish()
		}
	case "error":
		c.endCall(step)
		c.readError(e.Get("error.name").Str, e.Get("error.data"))
	}
}

func (c opencode) readError(name string, data gjson.Result) {
	status := int(data.Get("statusCode").Int())
	message := cmp.Or(data.Get("message").Str, name)
	switch {
	case gjson.Get(data.Get("responseBody").Str, "error.code").Str == "insufficient_quota": // OpenAI sends it with 429
		status = http.StatusPaymentRequired
	case name == "ContextOverflowError":
		message = "the context window is full: " + message
	}
	c.warn(message)
	c.fail(status, message)
	if wait := data.Get("responseHeaders.retry-after").Int(); wait > 0 && c.failure.trouble != nil {
		c.failure.trouble.Reset = time.Now().Add(time.Duration(wait) * time.Second)
	}
}
