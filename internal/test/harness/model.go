package harness

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// AskModel is an agent's own request to its model, through the gateway. It fails unless the answer is 200.
const AskModel = `curl -sf -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -d '{"model": "test-model"}' ` +
	`"$ANTHROPIC_BASE_URL/v1/messages"`

// An Answer is one reply of a model's service. The zero value is a success that uses 1,000 tokens
// in and 100 out.
type Answer struct {
	Status     int    // of an error
	Body       string // the error's message
	RetryAfter string // the header of that name
	Hangs      bool   // no reply comes
}

// ServeModel points the gateway at a service that gives these answers in order, and then repeats
// the last. It returns the count of requests.
func (p *Project) ServeModel(answers ...Answer) *atomic.Int32 {
	return p.serveModel("sk-ant-api03-of-the-test", answers...)
}

// ServeLocalModel points the gateway at a server that takes no key.
func (p *Project) ServeLocalModel() { p.serveModel("", Answer{}) }

func (p *Project) serveModel(key string, answers ...Answer) *atomic.Int32 {
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != key {
			p.Errorf("unexpected request %s %s", r.Method, r.URL)
		}
		number := min(int(requests.Add(1)), len(answers))
		answers[number-1].serve(w, r)
	}))
	p.Cleanup(server.Close)
	p.Env = append(p.Env, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY="+key)
	return requests
}

func (a Answer) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if a.RetryAfter != "" {
		w.Header().Set("Retry-After", a.RetryAfter)
	}
	switch {
	case a.Hangs:
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	case a.Status != 0:
		w.WriteHeader(a.Status)
		fmt.Fprintf(w, `{"type": "error", "error": {"type": "invalid_request_error", "message": %q}}`, a.Body)
	default:
		const usage = `{"input_tokens": 1000, "output_tokens": 100}`
		fmt.Fprintf(w, `{"type": "message", "model": "test-model", "usage": %s}`, usage)
	}
}
