package turn

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Memory is a command's use of the project's memory, in which each agent leaves something for the next.
// No verdict rests on it, so a failure is only a warning. Until it is opened, it keeps and finds nothing.
type Memory struct {
	cmd       *command.Command
	db        *memory.DB
	path      string
	hasFailed atomic.Bool
	sessions  atomic.Int64
}

// NewMemory returns a memory that is not open.
func NewMemory(cmd *command.Command) *Memory { return &Memory{cmd: cmd} }

// Open comes before any box starts. Close must follow.
func (m *Memory) Open() {
	db, err := memory.Open(m.cmd.State.Memory())
	if err != nil {
		m.cmd.Warnf("Going on without memory: %v", err)
		return
	}
	m.db = db
	// The path is a secret, because without a container every local user can reach the port.
	m.path = "/memory/" + rand.Text()
}

// Close closes the database if it is open.
func (m *Memory) Close() {
	if m.db != nil {
		m.db.Close()
	}
}

// Path returns where a box finds the memory at the gateway's address, or "" if it is not open.
func (m *Memory) Path() string { return m.path }

// Use calls use if the memory is open, and warns of the first failure.
func (m *Memory) Use(use func(*memory.DB) error) {
	if m.db == nil {
		return
	}
	if err := use(m.db); err != nil && !m.hasFailed.Swap(true) {
		m.cmd.Warnf("The memory has failed, and may lack parts of this run: %v", err)
	}
}

// Observe adds an observation.
func (m *Memory) Observe(seen memory.Observation) {
	m.Use(func(db *memory.DB) error {
		_, err := db.Observe(seen)
		return err
	})
}

// Recall returns what is relevant to a feature, for its prompt.
func (m *Memory) Recall(f plan.Feature) (recalled string) {
	budget := m.cmd.Config.MemoryBudget
	if budget == 0 {
		return ""
	}
	about := strings.Join(slices.Concat([]string{f.Description, f.Category}, f.Steps, f.TestFiles), " ")
	request := memory.Request{Feature: f.ID, About: about, Budget: budget, Format: memory.Inject, IsOpen: f.InPlan()}
	m.Use(func(db *memory.DB) (err error) {
		recalled, err = db.Context(request)
		return err
	})
	return recalled
}

func (m *Memory) beginSession(agent link.Agent, feature string) (id string) {
	id = fmt.Sprint(m.cmd.ID, "-", m.sessions.Add(1))
	session := memory.Session{ID: id, Run: m.cmd.ID, Feature: feature, Agent: agent.Name, Model: agent.Model}
	m.Use(func(db *memory.DB) error { return db.BeginSession(session) })
	return id
}

func (m *Memory) serve(w http.ResponseWriter, request *http.Request, feature func() string) bool {
	if m.db == nil || !strings.HasPrefix(request.URL.Path, m.path+"/") {
		return false
	}
	http.StripPrefix(m.path, memory.Handler(m.db, m.cmd.Secrets.Mask, feature)).ServeHTTP(w, request)
	return true
}
