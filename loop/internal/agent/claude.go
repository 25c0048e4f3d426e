package agent

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// claude parses the events of Claude Code.
type claude struct {
	*turn
	errorKind string    // of the last error of the model's API
	reset     time.Time // when a subscription's limit ends
}

func (c *claude) read(e gjson.Result) {
	switch from := e.Get("type").Str; from {
	case "system":
		c.system(e)
	case "rate_limit_event":
		c.reset = time.Time{}
		info := e.Get("rate_limit_info")
		if info.Get("status").Str == "rejected" && info.Get("resetsAt").Int() > 0 {
			c.reset = time.Unix(info.Get("resetsAt").Int(), 0)
		}
	case "assistant", "user":
		if kind := e.Get("error").Str; kind != "" { // Claude Code reports an API error as a message of the model's
			c.errorKind = kind
			c.warn(e.Get("message.content.0.text").Str)
			return
		}
		for _, block := range e.Get("message.content").ForEach {
			c.block(from, block)
		}
	case "result":
		c.result(e)
	}
}

func (c *claude) system(e gjson.Result) {
	switch e.Get("subtype").Str {
	case "init": // a background task can wake it after a result
		c.resume()
	case "hook_started":
		c.beginCall(e.Get("hook_id").Str)
	case "hook_response":
		c.endCall(e.Get("hook_id").Str)
	case "api_retry":
		c.warn(fmt.Sprintf("the model's API answered %d (%s); retry %d of %d",
			e.Get("error_status").Int(), e.Get("error").Str,
			e.Get("attempt").Int(), e.Get("max_retries").Int()))
	}
}

func (c *claude) block(from string, b gjson.Result) {
	switch kind := b.Get("type").Str; {
	case kind == "text" && from == "assistant":
		c.reply(b.Get("text").Str)
	case kind == "tool_use":
		c.beginCall(b.Get("id").Str)
		c.showCall(b.Get("name").Str, b.Get("input"))
	case kind == "tool_result":
		c.endCall(b.Get("tool_use_id").Str)
		if b.Get("is_error").Bool() {
			c.showCallError(cmp.Or(b.Get("content").Str, b.Get("content.0.text").Str))
		}
	}
}

// result goes by is_error, since the subtype is "success" even after an API failure.
func (c *claude) result(e gjson.Result) {
	c.finish()
	c.message = e.Get("result").Str
	c.costUSD = e.Get("total_cost_usd").Float()
	switch {
	case e.Get("terminal_reason").Str == "api_error":
		c.fail(cmp.Or(claudeStatuses[c.errorKind], int(e.Get("api_error_status").Int())), c.message)
		if trouble := c.failure.trouble; trouble != nil && trouble.Kind == model.Limited && !c.reset.IsZero() {
			trouble.Reset = c.reset
		}
	case e.Get("is_error").Bool():
		c.failure = &failure{message: oneLine(cmp.Or(c.message, e.Get("errors.0").Str), 500)}
	}
}

// claudeStatuses gives each kind of error the HTTP status that means the same.
var claudeStatuses = map[string]int{
	"authentication_failed": http.StatusUnauthorized,
	"billing_error":         http.StatusPaymentRequired,
	"rate_limit":            http.StatusTooManyRequests,
	"server_error":          http.StatusInternalServerError,
}
