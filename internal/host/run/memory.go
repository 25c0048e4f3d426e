package run

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// keptCalls is how many of an agent's last tool calls a handoff names.
const keptCalls = 8

// A recollection is what one agent leaves for the next.
type recollection struct {
	memory       *memory.DB // nil if it cannot be opened
	memoryPath   string
	memoryFailed atomic.Bool
	sessions     int
	checkpoints  map[string]int // by feature
	telling      sync.WaitGroup // Linear of them
}

// openMemory lets a run go on without, since no verdict rests on it.
func (r *run) openMemory() {
	db, err := memory.Open(r.State.Memory())
	if err != nil {
		r.noticef(event.Warning, "Going on without memory: %v", err)
		return
	}
	// The path is a secret because without a container every local user can reach the port.
	r.memory, r.memoryPath = db, "/memory/"+rand.Text()
}

// serveMemory reports whether a box's request was for that.
func (r *run) serveMemory(w http.ResponseWriter, request *http.Request) bool {
	if r.memory == nil || !strings.HasPrefix(request.URL.Path, r.memoryPath+"/") {
		return false
	}
	feature := func() string {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.place.Feature
	}
	http.StripPrefix(r.memoryPath, memory.Handler(r.memory, r.secrets.Mask, feature)).ServeHTTP(w, request)
	return true
}

// remember uses the memory, and warns of the first failure.
func (r *run) remember(use func(*memory.DB) error) {
	if r.memory == nil {
		return
	}
	if err := use(r.memory); err != nil && !r.memoryFailed.Swap(true) {
		r.noticef(event.Warning, "The memory has failed, and may lack parts of this run: %v", err)
	}
}

// recall returns what is relevant to a feature.
func (r *run) recall(f plan.Feature) (recalled string) {
	if r.Config.MemoryBudget == 0 {
		return ""
	}
	about := strings.Join(slices.Concat([]string{f.Description, f.Category}, f.Steps, f.TestFiles), " ")
	r.remember(func(m *memory.DB) (err error) {
		recalled, err = m.Context(memory.Request{Feature: f.ID, About: about, Budget: r.Config.MemoryBudget, Format: memory.Inject})
		return err
	})
	return recalled
}

// hear takes an event from the box, and notes what memory or a handoff needs of it.
func (r *run) hear(payload event.Payload) {
	r.emit(payload)
	switch p := payload.(type) {
	case event.HookDecided:
		if p.Hook == "Stop" {
			r.mu.Lock()
			r.turn.failedGates = p.Gates
			r.mu.Unlock()
		}
	case event.AgentOutput:
		if p.Kind != event.OutputTool {
			return
		}
		r.mu.Lock()
		calls, session, feature := r.turn.lastCalls, r.turn.session, r.place.Feature
		r.turn.lastCalls = append(slices.Clone(calls[max(len(calls)-keptCalls+1, 0):]), text.Line(p.Tool+" "+p.Text, 200))
		r.mu.Unlock()
		if seen, significant := memory.FromTool(p.Tool, r.withoutCheckout(p.Text)); significant {
			seen.Session, seen.Feature = session, feature
			r.remember(func(m *memory.DB) error {
				_, err := m.Observe(seen)
				return err
			})
		}
	}
}

func (r *run) beginSession(agent link.Agent) (id string) {
	r.sessions++
	id = fmt.Sprint(r.id, "-", r.sessions)
	session := memory.Session{ID: id, Run: r.id, Agent: agent.Name, Model: agent.Model}
	if r.current != nil {
		session.Feature = r.current.feature.ID
	}
	r.remember(func(m *memory.DB) error { return m.BeginSession(session) })
	return id
}

func (r *run) endSession(end link.TurnEnd) {
	r.mu.Lock()
	r.turn.lastWords = text.Trim(end.LastWords, maxNotes)
	t := r.turn
	r.mu.Unlock()
	r.remember(func(m *memory.DB) error {
		return errors.Join(m.AddPrompt(t.session, end.Prompt), m.EndSession(t.session, t.lastWords, t.gauge.Peak))
	})
}

// rememberIteration takes how the iteration ended, and the commit that has its work if one does.
func (r *run) rememberIteration(ended memory.Iteration, parent string) {
	it := r.current
	ended.Run, ended.Number, ended.Feature, ended.Description, ended.Notes = r.id, it.number, it.feature.ID, it.feature.Description, it.notes
	r.remember(func(m *memory.DB) error {
		if ended.Commit != "" {
			ended.Files, _ = r.Repo.Changed(r.lasting, parent, ended.Commit) // or it goes without
			ended.Files = slices.DeleteFunc(ended.Files, r.survey.Rules.IsReserved)
		}
		return m.AddIteration(ended)
	})
}

// withoutCheckout makes a path in an unsealed box's checkout relative.
func (r *run) withoutCheckout(name string) string {
	if r.workspace == nil {
		return name
	}
	return strings.TrimPrefix(name, r.workspace.Dir.Path(checkoutName)+"/")
}
