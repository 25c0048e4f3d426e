package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

// compactedContext stands for all that a conversation had before it was compacted.
const compactedContext = "what-came-before"

// openaiAPI is the Responses API.
type openaiAPI struct{}

func (openaiAPI) read(_ *http.Request, request gjson.Result) (conversation string, turns int, ok bool) {
	results := request.Get(`input.#(type%"*_call_output")#`).Array()
	return request.Get("input").Raw, len(results), request.Get("stream").Bool()
}

func (openaiAPI) stream(w http.ResponseWriter, t turn, model, id string) {
	item := fmt.Sprintf(`"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": %q, `+
		`"annotations": []}]`, t.say)
	switch {
	case t.compacts:
		item = fmt.Sprintf(`"type": "compaction", "encrypted_content": %q`, compactedContext)
	case gjson.Valid(t.input):
		item = fmt.Sprintf(`"type": "function_call", "call_id": %q, "name": %q, "arguments": %q`, "call_"+id,
			t.tool, t.input)
	case t.tool != "":
		item = fmt.Sprintf(`"type": "custom_tool_call", "call_id": %q, "name": %q, "input": %q`, "call_"+id,
			t.tool, t.input)
	}
	item = fmt.Sprintf(`{"id": %q, "status": "completed", %s}`, "item_"+id, item)
	response := fmt.Sprintf(`, "response": {"id": %q, "object": "response", "created_at": 1, "model": %q`,
		"resp_"+id, model)

	sendEvent(w, "response.created", response+`, "status": "in_progress", "output": []}`)
	sendEvent(w, "response.output_item.added", `, "output_index": 0, "item": `+item)
	if t.say != "" {
		sendEvent(w, "response.output_text.delta",
			fmt.Sprintf(`, "item_id": %q, "output_index": 0, "content_index": 0, "delta": %q`, "item_"+id, t.say))
	}
	sendEvent(w, "response.output_item.done", `, "output_index": 0, "item": `+item)
	input := cmp.Or(t.context, inputTokens)
	usage := fmt.Sprintf(`{"input_tokens": %d, "input_tokens_details": {"cached_tokens": 400}, "output_tokens": %d, `+
		`"output_tokens_details": {"reasoning_tokens": 5}, "total_tokens": %d}`,
		input, outputTokens, input+outputTokens)
	result := fmt.Sprintf(`, "status": "completed", "output": [%s], "usage": %s}`, item, usage)
	sendEvent(w, "response.completed", response+result)
}

func (openaiAPI) refusal(_ http.Header, t turn) string {
	if t.reset > 0 {
		return fmt.Sprintf(`{"error": {"type": "usage_limit_reached", "message": %q, "resets_at": %d}}`, t.say,
			time.Now().Add(t.reset).Unix())
	}
	return fmt.Sprintf(`{"error": {"type": "invalid_request_error", "message": %q}}`, t.say)
}
