package e2e

import (
	"fmt"
	"net/http"
	"strings"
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
