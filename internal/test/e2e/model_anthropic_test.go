package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// anthropicAPI is the Messages API.
type anthropicAPI struct{}

func (anthropicAPI) read(r *http.Request, request gjson.Result) (conversation string, turns int, ok bool) {
	replies := request.Get(`messages.#(role=="assistant")#`).Array()
	ok = r.URL.Path == modelPrefix+"/v1/messages" && r.Header.Get("Anthropic-Version") != "" &&
		request.Get("stream").Bool()
	return request.Get("messages").Raw, len(replies), ok
}

func (anthropicAPI) stream(w http.ResponseWriter, t turn, model, id string) {
	block := `{"type": "text", "text": ""}`
	delta := `{"type": "text_delta", "text": ` + strconv.Quote(t.say) + `}`
	stop := "end_turn"
	if t.tool != "" {
		block = fmt.Sprintf(`{"type": "tool_use", "id": %q, "name": %q, "input": {}}`, "toolu_"+id, t.tool)
		delta = `{"type": "input_json_delta", "partial_json": ` + strconv.Quote(t.input) + `}`
		stop = "tool_use"
	}
	const message = `, "message": {"id": %q, "type": "message", "role": "assistant", "model": %q, "content": [], ` +
		`"stop_reason": null, "usage": {"input_tokens": %d, "output_tokens": 1}}`
	sendEvent(w, "message_start", fmt.Sprintf(message, "msg_"+id, model, cmp.Or(t.context, inputTokens)))
	sendEvent(w, "content_block_start", `, "index": 0, "content_block": `+block)
	sendEvent(w, "content_block_delta", `, "index": 0, "delta": `+delta)
	sendEvent(w, "content_block_stop", `, "index": 0`)
	sendEvent(w, "message_delta",
		fmt.Sprintf(`, "delta": {"stop_reason": %q}, "usage": {"output_tokens": %d}`, stop, outputTokens))
	sendEvent(w, "message_stop", "")
}

// refusal reports a limit in the headers that a subscription gets.
func (anthropicAPI) refusal(header http.Header, t turn) string {
	kind := "invalid_request_error"
	if t.reset > 0 {
		kind = "rate_limit_error"
		header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		header.Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		header.Set("Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(time.Now().Add(t.reset).Unix()))
	}
	return fmt.Sprintf(`{"type": "error", "error": {"type": %q, "message": %q}}`, kind, t.say)
}
