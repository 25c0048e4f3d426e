package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Every reply of the model uses these tokens.
const (
	inputTokens  = 1000
	outputTokens = 20
	replyTokens  = inputTokens + outputTokens
)

// A turn is one reply of the model. One without a tool ends the agent's run.
type turn struct {
	say         string
	shell       string // a command for whichever shell tool the agent offers
	tool, input string // the input is JSON
	context     int    // in tokens, if not the usual; for the Messages and the Responses API only
	compacts    bool   // answer Codex's request to compact its context

	status int           // answer with this error, and say as its message
	reset  time.Duration // of a usage limit, which each API states in its own way
	then   []turn        // the conversation's script, once the error has been answered
}

func bash(command string) turn { return turn{shell: command} }

func write(name, content string) turn {
	return turn{tool: "Write", input: fmt.Sprintf(`{"file_path": %q, "content": %q}`, "/workspace/"+name, content)}
}

func limit(reset time.Duration, then ...turn) turn {
	return turn{status: http.StatusTooManyRequests, say: "The usage limit has been reached", reset: reset, then: then}
}

// using makes a shell turn a call of one of the tools that a request offers.
func (t turn) using(tools string) turn {
	if t.shell == "" {
		return t
	}
	for _, shell := range []struct{ tool, input string }{
		{"Bash", `{"command": %q}`},                            // Claude Code
		{"exec", `text(await tools.exec_command({cmd: %q}))`},  // Codex, whose tool takes JavaScript
		{"exec_command", `{"cmd": %q}`},                        // Codex with a model that it does not know
		{"run_shell_command", `{"command": %q}`},               // Gemini CLI
		{"bash", `{"command": %q, "description": "scripted"}`}, // opencode and Copilot CLI
	} {
		if strings.Contains(tools, `"name":"`+shell.tool+`"`) {
			return turn{tool: shell.tool, input: fmt.Sprintf(shell.input, t.shell), context: t.context}
		}
	}
	return turn{status: http.StatusBadRequest, say: "no shell tool is offered"}
}

// An api is one vendor's form of requests and replies.
type api interface {
	// read returns a request's conversation, and how many turns of the model
	// that has. It accepts only a well-formed request for a stream.
	read(r *http.Request, request gjson.Result) (conversation string, turns int, ok bool)
	stream(w http.ResponseWriter, t turn, model, id string)
	// refusal sets the headers of an error, and returns its body.
	refusal(header http.Header, t turn) string
}

// modelPrefix is before every path, as at a company's proxy.
const modelPrefix = "/company/proxy"

func apiOf(path string) api {
	route := strings.TrimPrefix(path, modelPrefix)
	switch {
	case strings.HasPrefix(route, "/v1beta/"):
		return geminiAPI{}
	case slices.Contains([]string{"/v1/responses", "/responses", "/codex/responses"}, route):
		return openaiAPI{}
	case route == "/v1/chat/completions", route == "/chat/completions":
		return chatAPI{}
	case strings.HasPrefix(route, "/model/"):
		return bedrockAPI{}
	case strings.HasPrefix(route, "/v1/projects/"):
		return vertexAPI{}
	default:
		return anthropicAPI{}
	}
}

// A model is a strict stand-in for the vendors' APIs on loopback. It fails the
// test on any request that it has no script for.
type model struct {
	t   testing.TB
	url string
	// accepts reports whether a request has the credential that the service wants.
	accepts func(r *http.Request, body []byte) bool

	mu sync.Mutex
	// script has the turns of each conversation, by "feature/attempt". A reviewer's are under "review/1" and so on,
	// and TOKEN in them stands for the token of its form.
	script   map[string][]turn
	requests []string
	tokens   []string // of the reviews so far
}

func newModel(t testing.TB, header, value string, script map[string][]turn) *model {
	t.Helper()
	return newModelThat(t, func(r *http.Request, _ []byte) bool { return r.Header.Get(header) == value }, script)
}

func newModelThat(t testing.TB, accepts func(*http.Request, []byte) bool, script map[string][]turn) *model {
	t.Helper()
	m := &model{t: t, accepts: accepts, script: script}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL + modelPrefix
	return m
}

var (
	featureLine = regexp.MustCompile(`Feature (\w+)[\w-]* \(`) // of an id such as issue-1, only the kind
	attemptLine = regexp.MustCompile(`This is attempt (\d)`)
	reviewToken = regexp.MustCompile(`review-([A-Z0-9]{12})`)
)

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == modelPrefix+"/models" && m.accepts(r, nil) {
		listCopilotModels(w)
		return
	}
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, r.URL.Path+" "+string(body))

	api := apiOf(r.URL.Path)
	request := gjson.ParseBytes(body)
	messages, n, ok := api.read(r, request)
	conversation := "none"
	attempt := "1"
	if match := attemptLine.FindStringSubmatch(messages); match != nil {
		attempt = match[1]
	}
	for role, name := range map[string]string{"initializer": "init", "observer": "observe", "judge": "judge"} {
		if strings.Contains(messages, "You are the "+role) {
			conversation = name + "/" + attempt
		}
	}
	if match := featureLine.FindStringSubmatch(messages); match != nil {
		conversation = match[1] + "/" + attempt
	}
	if strings.Contains(messages, "ran short of context") {
		conversation += "/resumed"
	}
	if strings.Contains(messages, compactedContext) {
		conversation += "/compacted"
	}
	if strings.Contains(messages, "checkpoint: 2") {
		conversation += "/again"
	}

	token := ""
	if strings.Contains(messages, "You are the reviewer") {
		token = m.lastToken(messages)
		conversation = fmt.Sprint("review/", slices.Index(m.tokens, token)+1)
	}

	var reply turn
	switch turns := m.script[conversation]; {
	case !m.accepts(r, body):
		reply = turn{status: http.StatusUnauthorized, say: "invalid key"}
	case isProbe(r, request):
		fmt.Fprint(w, `{"type": "message", "role": "assistant", "content": []}`)
		return
	case r.Method != http.MethodPost || !ok || n >= len(turns):
		m.t.Errorf("unexpected request %s %s, turn %d of %s", r.Method, r.URL, n, conversation)
		reply = turn{status: http.StatusBadRequest, say: "not in the script"}
	default:
		reply = turns[n].using(request.Raw)
		reply.say = strings.ReplaceAll(reply.say, "TOKEN", token)
	}
	if reply.status == 0 {
		w.Header().Set("Content-Type", "text/event-stream")
		api.stream(w, reply, request.Get("model").Str, fmt.Sprint(len(m.requests)))
		return
	}
	if reply.then != nil {
		m.script[conversation] = reply.then
	}
	reply.refuse(w, api)
}

// lastToken returns the token of the form that ends a reviewer's prompt, and notes it if it is new.
func (m *model) lastToken(messages string) string {
	all := reviewToken.FindAllStringSubmatch(messages, -1)
	token := all[len(all)-1][1]
	if !slices.Contains(m.tokens, token) {
		m.tokens = append(m.tokens, token)
	}
	return token
}

func (t turn) refuse(w http.ResponseWriter, as api) {
	w.Header().Set("Content-Type", "application/json")
	body := as.refusal(w.Header(), t)
	w.WriteHeader(t.status)
	fmt.Fprint(w, body)
}

// sendEvent sends a server-sent event whose data has a type and more members.
func sendEvent(w http.ResponseWriter, kind, members string) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\": %[1]q%s}\n\n", kind, members)
	w.(http.Flusher).Flush()
}

// received returns the paths and bodies of all requests so far.
func (m *model) received() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return fmt.Sprint(m.requests)
}
