package e2e

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// geminiAPI is Google's, with the model in the path.
type geminiAPI struct{}

func (geminiAPI) read(r *http.Request, request gjson.Result) (conversation string, turns int, ok bool) {
	return request.Get("contents").Raw, len(request.Get(`contents.#(role=="model")#`).Array()),
		strings.HasSuffix(r.URL.Path, ":streamGenerateContent") && r.URL.Query().Get("alt") == "sse"
}

func (geminiAPI) stream(w http.ResponseWriter, t turn, _, _ string) {
	part := fmt.Sprintf(`{"text": %q}`, t.say)
	if t.tool != "" {
		part = fmt.Sprintf(`{"functionCall": {"name": %q, "args": %s}}`, t.tool, t.input)
	}
	const event = `data: {"candidates": [{"index": 0, "content": {"role": "model", "parts": [%s]}, ` +
		`"finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": %d, "cachedContentTokenCount": 400, ` +
		`"candidatesTokenCount": %d, "totalTokenCount": %d}}` + "\r\n\r\n"
	fmt.Fprintf(w, event, part, inputTokens, outputTokens, replyTokens)
}

func (geminiAPI) refusal(_ http.Header, t turn) string {
	var more string
	if t.reset > 0 {
		more = fmt.Sprintf(`, "status": "RESOURCE_EXHAUSTED", "details": [{"@type": `+
			`"type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "%.0fs"}]`, t.reset.Seconds())
	}
	return fmt.Sprintf(`{"error": {"code": %d, "message": %q%s}}`, t.status, t.say, more)
}
