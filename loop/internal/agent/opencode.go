package agent

import (
	"cmp"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

// opencode works with the models of any vendor that it has a key for.
type opencode struct{ *turn }

func (c opencode) read(e gjson.Result) {
	// A tool call shows only once it has ended, so the step around it stands for it.
	const step = "step"
	switch part := e.Get("part"); e.Get("type").Str {
	case "step_start":
		c.finished, c.failure = false, nil
		c.begin(step)
	case "text":
		if part.Get("synthetic").Bool() { // it tells the model to go on, after a summary that ended in "stop"
			c.finished = false
		} else {
			c.reply(part.Get("text").Str)
		}
	case "tool_use":
		c.call(part.Get("tool").Str, part.Get("state.input"))
		if part.Get("state.status").Str == "error" {
			c.callFailed(part.Get("state.error").Str)
		}
	case "step_finish":
		c.end(step)
		c.costUSD += part.Get("cost").Float()
		if part.Get("reason").Str == "stop" { // the nearest that it has to a result
			c.finish()
		}
	case "error":
		c.end(step)
		c.failed(e.Get("error.name").Str, e.Get("error.data"))
	}
}

func (c opencode) failed(name string, data gjson.Result) {
	status, message := int(data.Get("statusCode").Int()), cmp.Or(data.Get("message").Str, name)
	switch {
	case gjson.Get(data.Get("responseBody").Str, "error.code").Str == "insufficient_quota": // OpenAI's, with 429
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
