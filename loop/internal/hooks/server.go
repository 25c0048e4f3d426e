package hooks

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/claudehook"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// maxDecision is the largest decision, in bytes, that a hook may report.
const maxDecision = 64 << 10

// A Server answers the hooks of the agent in a box, which have no link to the host. The agent can
// call it too, but gains nothing by that, since no verdict rests on a hook.
type Server struct {
	// URL is what a hook is given as Options.BoxURL.
	URL string

	http   *http.Server
	advice func() link.ContextAdvice
	emit   func(event.Payload)

	mu       sync.Mutex
	settings link.HookSettings
	blocks   int // how often this turn's agent has been sent back
}

// NewServer starts a server on a loopback port. It calls advice for word on the agent's context,
// and passes the hooks' decisions to emit.
func NewServer(advice func() link.ContextAdvice, emit func(event.Payload)) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	// The path is a secret because without a container every local user can reach the port.
	secretPath := "/" + rand.Text()
	s := &Server{URL: "http://" + listener.Addr().String() + secretPath, advice: advice, emit: emit}

	routes := http.NewServeMux()
	routes.HandleFunc("GET "+secretPath+link.HookSettingsPath, s.serveSettings)
	routes.HandleFunc("POST "+secretPath+link.HookAdvicePath, s.serveAdvice)
	routes.HandleFunc("POST "+secretPath+link.HookDecisionPath, s.receiveDecision)
	s.http = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Close stops the server.
func (s *Server) Close() error { return s.http.Close() }

// BeginTurn gives the settings for a fresh agent, which has not been sent back yet.
func (s *Server) BeginTurn(settings link.HookSettings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = settings
	s.blocks = 0
}

func (s *Server) serveSettings(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	settings := s.settings
	if s.blocks >= claudehook.MaxBlocks {
		settings.AllowStopReason = fmt.Sprintf("the agent has been sent back %d times", claudehook.MaxBlocks)
	}
	s.mu.Unlock()
	_ = json.NewEncoder(w).Encode(settings)
}

func (s *Server) serveAdvice(w http.ResponseWriter, _ *http.Request) {
	_ = json.NewEncoder(w).Encode(s.advice())
}

func (s *Server) receiveDecision(w http.ResponseWriter, r *http.Request) {
	var d event.HookDecided
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxDecision)).Decode(&d); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if d.Decision == event.HookBlocked {
		s.mu.Lock()
		s.blocks++
		s.mu.Unlock()
	}
	// The agent may have sent this, so each field is cut to one short line.
	d.Hook = text.Line(d.Hook, 40)
	d.Decision = event.Decision(text.Line(string(d.Decision), 40))
	d.Reason = text.Line(d.Reason, 500)
	d.Gates = d.Gates[:min(len(d.Gates), 20)]
	for i, name := range d.Gates {
		d.Gates[i] = text.Line(name, 100)
	}
	s.emit(d)
}
