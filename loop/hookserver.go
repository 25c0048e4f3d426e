package loop

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/hooks"
)

const (
	// maxBlocks is how often a Stop hook may send one agent back.
	maxBlocks   = 3
	maxDecision = 64 << 10
)

// A hookServer answers an agent's hooks. The agent can call it too, which gains
// it nothing: no verdict rests on a hook.
type hookServer struct {
	host   *link.Client
	server *http.Server

	mu       sync.Mutex
	settings link.HookSettings
	blocks   int
}

// serveHooks returns the hooks' part of Claude Code's settings. The server lasts
// as long as the box.
func (l *loop) serveHooks() (settings string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	// The path is a secret because without a container every local user can reach the port.
	base, routes := "/"+rand.Text(), http.NewServeMux()
	l.hooks.host = l.host
	routes.HandleFunc("GET "+base+link.HookSettingsPath, l.hooks.tellSettings)
	routes.HandleFunc("POST "+base+link.HookNudgePath, l.hooks.nudge)
	routes.HandleFunc("POST "+base+link.HookDecisionPath, l.hooks.takeDecision)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	l.hooks.server = server
	go func() { _ = server.Serve(listener) }()
	return hooks.Settings(self, "http://"+listener.Addr().String()+base), nil
}

// briefHooks readies them for a fresh agent.
func (it *iteration) briefHooks() {
	c := it.Checks
	settings := link.HookSettings{
		Dir: it.Dir, Base: it.Base, Env: append(slices.Clone(it.env), it.path()), Feature: it.task.Feature, MemoryURL: it.memoryURL, Reserved: it.Rules.Reserved,
		Gates: c.Gates, Install: c.Install, Timeout: c.Timeout, Serial: c.Serial, AutoFix: c.AutoFix, Tolerated: it.task.Tolerated, Waiver: it.StopWaiver,
	}
	it.hooks.mu.Lock()
	defer it.hooks.mu.Unlock()
	it.hooks.settings, it.hooks.blocks = settings, 0
}

func (s *hookServer) tellSettings(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	settings := s.settings
	if s.blocks >= maxBlocks {
		settings.Waiver = fmt.Sprintf("the agent has been sent back %d times", maxBlocks)
	}
	s.mu.Unlock()
	_ = json.NewEncoder(w).Encode(settings)
}

func (s *hookServer) nudge(w http.ResponseWriter, _ *http.Request) {
	nudge, _ := link.AskNudge.Do(s.host, link.None{}) // a link that fails ends the turn anyway
	_ = json.NewEncoder(w).Encode(nudge)
}

func (s *hookServer) takeDecision(w http.ResponseWriter, r *http.Request) {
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
	d.Hook, d.Decision, d.Reason = text.Line(d.Hook, 40), event.Decision(text.Line(string(d.Decision), 40)), text.Line(d.Reason, 500)
	d.Gates = d.Gates[:min(len(d.Gates), 20)]
	for i, name := range d.Gates {
		d.Gates[i] = text.Line(name, 100)
	}
	s.host.Emit(d)
}
