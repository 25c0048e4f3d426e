package e2e

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// statedCost is what the chat API says that each reply costs, for a model that is named as at OpenRouter.
const statedCost = 0.25

// chatAPI is OpenAI's Chat Completions API, as OpenRouter and local servers speak it.
type chatAPI struct{ openaiAPI }

func (chatAPI) read(_ *http.Request, request gjson.Result) (conversation string, turns int, ok bool) {
	results := request.Get(`messages.#(role=="tool")#`).Array()
	return request.Get("messages").Raw, len(results), request.Get("stream_options.include_usage").Bool()
}

func (chatAPI) stream(w http.ResponseWriter, t turn, model, id string) {
	delta, finish := fmt.Sprintf(`"content": %q`, t.say), "stop"
	if t.tool != "" {
		const call = `"tool_calls": [{"index": 0, "id": %q, "type": "function", ` +
			`"function": {"name": %q, "arguments": %q}}]`
		delta, finish = fmt.Sprintf(call, "call_"+id, t.tool, t.input), "tool_calls"
	}
	usage := fmt.Sprintf(`"prompt_tokens": %d, "completion_tokens": %d, "total_tokens": %d`,
		inputTokens, outputTokens, replyTokens)
	if strings.Contains(model, "/") {
		usage += fmt.Sprintf(`, "cost": %g`, statedCost)
	}
	const chunk = `data: {"id": %q, "object": "chat.completion.chunk", "created": 1, "model": %q, %s}` + "\n\n"
	fmt.Fprintf(w, chunk, id, model, `"choices": [{"index": 0, "delta": {"role": "assistant", `+delta+`}}]`)
	fmt.Fprintf(w, chunk, id, model, `"choices": [{"index": 0, "delta": {}, "finish_reason": "`+finish+`"}]`)
	fmt.Fprintf(w, chunk, id, model, `"choices": [], "usage": {`+usage+`}`)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
