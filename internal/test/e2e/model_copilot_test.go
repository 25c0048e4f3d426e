package e2e

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// copilotModels has one model of Copilot's for each API that it serves, by that API's path.
var copilotModels = map[string]string{
	"/v1/messages":      "claude-sonnet-4.6",
	"/responses":        "gpt-5.4",
	"/chat/completions": "gemini-3.1-pro-preview",
}

// listCopilotModels answers the request that Copilot CLI makes before any other.
func listCopilotModels(w http.ResponseWriter) {
	const entry = `{"id": %[1]q, "name": %[1]q, "model_picker_enabled": true, "policy": {"state": "enabled"},
		"supported_endpoints": [%[2]q, "ws:%[2]s"], "capabilities": {"family": %[1]q, "type": "chat",
		"limits": {"max_context_window_tokens": 200000, "max_prompt_tokens": 168000, "max_output_tokens": 32000},
		"supports": {"streaming": true, "tool_calls": true}}}`
	var entries []string
	for path, name := range copilotModels {
		entries = append(entries, fmt.Sprintf(entry, name, path))
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"object": "list", "data": [%s]}`, strings.Join(entries, ", "))
}

// copilotChatAPI is the Chat Completions API, as Copilot serves it.
type copilotChatAPI struct{ openaiAPI }

func (copilotChatAPI) read(_ *http.Request, request gjson.Result) (conversation string, turns int, ok bool) {
	replies := request.Get(`messages.#(role=="assistant")#`).Array()
	return request.Get("messages").Raw, len(replies), request.Get("stream").Bool()
}

func (copilotChatAPI) stream(w http.ResponseWriter, t turn, model, id string) {
	delta, reason := fmt.Sprintf(`"content": %q`, t.say), "stop"
	if t.tool != "" {
		const call = `"tool_calls": [{"index": 0, "id": %q, "type": "function", ` +
			`"function": {"name": %q, "arguments": %q}}]`
		delta, reason = fmt.Sprintf(call, "call_"+id, t.tool, t.input), "tool_calls"
	}
	const chunk = `data: {"id": %q, "object": "chat.completion.chunk", "created": 1, "model": %q, %s}` + "\n\n"
	fmt.Fprintf(w, chunk, id, model, `"choices": [{"index": 0, "delta": {"role": "assistant", `+delta+`}}]`)
	fmt.Fprintf(w, chunk, id, model, fmt.Sprintf(`"choices": [{"index": 0, "delta": {}, "finish_reason": %q}], `+
		`"usage": {"prompt_tokens": %d, "completion_tokens": %d, "total_tokens": %d}`,
		reason, inputTokens, outputTokens, replyTokens))
	fmt.Fprint(w, "data: [DONE]\n\n")
}
