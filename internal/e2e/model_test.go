package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// A turn is one reply of the model. One without a tool ends the agent's run.
type turn struct {
	say         string
	tool, input string // the input is JSON
	status      int    // answer with this error, and say as its message
}

func bash(command string) turn {
	return turn{tool: "Bash", input: fmt.Sprintf(`{"command": %q}`, command)}
}

func write(name, content string) turn {
	return turn{tool: "Write", input: fmt.Sprintf(`{"file_path": %q, "content": %q}`, "/workspace/"+name, content)}
}

// A model is a strict stand-in for Anthropic's Messages API on loopback. It
// fails the test on any request that it has no script for.
type model struct {
	t             *testing.T
	url           string
	header, value string // the credential that it wants
	// script has the turns of each conversation, by "feature/attempt".
	script map[string][]turn

	mu       sync.Mutex
	requests []string
}

func newModel(t *testing.T, header, value string, script map[string][]turn) *model {
	t.Helper()
	m := &model{t: t, header: header, value: value, script: script}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL + "/company/proxy"
	return m
}

var (
	featureLine = regexp.MustCompile(`Feature (\w+) \(`)
	attemptLine = regexp.MustCompile(`This is attempt (\d)`)
)

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	m.requests = append(m.requests, string(body))
	m.mu.Unlock()

	request := gjson.ParseBytes(body)
	messages := request.Get("messages").Raw
	conversation, attempt := "none", "1"
	if match := attemptLine.FindStringSubmatch(messages); match != nil {
		attempt = match[1]
	}
	if match := featureLine.FindStringSubmatch(messages); match != nil {
		conversation = match[1] + "/" + attempt
	}
	turns, n := m.script[conversation], len(request.Get(`messages.#(role=="assistant")#`).Array())

	switch {
	case r.Header.Get(m.header) != m.value:
		refuse(w, http.StatusUnauthorized, "invalid key")
	case r.Method != http.MethodPost || r.URL.Path != "/company/proxy/v1/messages" || r.Header.Get("Anthropic-Version") == "" ||
		!request.Get("stream").Bool() || n >= len(turns):
		m.t.Errorf("unexpected request %s %s, turn %d of %s", r.Method, r.URL, n, conversation)
		refuse(w, http.StatusBadRequest, "not in the script")
	case turns[n].status != 0:
		refuse(w, turns[n].status, turns[n].say)
	default:
		turns[n].stream(w, request.Get("model").Str, fmt.Sprint(attempt, n))
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type": "error", "error": {"type": "invalid_request_error", "message": %q}}`, message)
}

func (t turn) stream(w http.ResponseWriter, model, id string) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind, members string) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\": %[1]q%s}\n\n", kind, members)
		w.(http.Flusher).Flush()
	}
	block, delta, stop := `{"type": "text", "text": ""}`, `{"type": "text_delta", "text": `+strconv.Quote(t.say)+`}`, "end_turn"
	if t.tool != "" {
		block = fmt.Sprintf(`{"type": "tool_use", "id": %q, "name": %q, "input": {}}`, "toolu_"+id, t.tool)
		delta, stop = `{"type": "input_json_delta", "partial_json": `+strconv.Quote(t.input)+`}`, "tool_use"
	}
	send("message_start", fmt.Sprintf(`, "message": {"id": %q, "type": "message", "role": "assistant", "model": %q, "content": [], `+
		`"stop_reason": null, "usage": {"input_tokens": 1000, "output_tokens": 1}}`, "msg_"+id, model))
	send("content_block_start", `, "index": 0, "content_block": `+block)
	send("content_block_delta", `, "index": 0, "delta": `+delta)
	send("content_block_stop", `, "index": 0`)
	send("message_delta", fmt.Sprintf(`, "delta": {"stop_reason": %q}, "usage": {"output_tokens": 20}`, stop))
	send("message_stop", "")
}

// received returns the bodies of all requests so far.
func (m *model) received() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return fmt.Sprint(m.requests)
}
