package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/verify/examine"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// A panel is the agents that observe and judge.
type panel struct {
	observers, judges seat
	seated            *seat                        // whose turns the run counts
	tools             atomic.Pointer[http.Handler] // the current observer's
}

// A seat is the agents for one role, the preferred one first, and their box.
type seat struct {
	role   event.Role
	agents []link.Agent
	rota   turn.Rota
	post   *post // once one has been needed
}

// openPanel opens the gateway, and if there are to be agents chooses and checks them.
func (b *bench) openPanel(wanted bool) error {
	if !wanted {
		return b.openGatewayFor(nil)
	}
	c, v := b.Config, b.Config.Verifier
	judges, err := b.chooseJudges()
	if err != nil {
		return err
	}
	observer := link.Agent{Name: cmp.Or(v.Observer, c.Agent), Command: c.AgentCmd, Model: v.ObserverModel}
	if v.Observer == "" && !b.canWork(observer) {
		observer.Name = judges[0].Name
	} else if v.Observer == "" {
		observer.Model = cmp.Or(v.ObserverModel, c.Model)
	}
	if err := b.openGatewayFor(append(judges, observer)); err != nil {
		return err
	}
	for _, agent := range b.agents {
		if err := cmp.Or(b.checkAgent(agent), b.checkBudgetHolds(agent)); err != nil {
			return err
		}
	}
	b.judges = seat{role: event.RoleJudge, agents: b.agents[:len(judges)], rota: turn.New(len(judges))}
	b.observers = seat{role: event.RoleObserver, agents: b.agents[len(judges):], rota: turn.New(1)}
	return nil
}

// chooseJudges prefers Codex and then Claude Code, but before that another vendor
// than the builder's. A custom builder is its own judge, in another role.
func (b *bench) chooseJudges() ([]link.Agent, error) {
	c, v := b.Config, b.Config.Verifier
	if v.Judge != "" || c.Agent == link.AgentCustom {
		return []link.Agent{{Name: cmp.Or(v.Judge, c.Agent), Command: c.AgentCmd, Model: v.JudgeModel}}, nil
	}
	judges := []link.Agent{{Name: link.AgentCodex}, {Name: link.AgentClaude}}
	if _, builders := needs(link.Agent{Name: c.Agent, Model: c.Model}); slices.Equal(builders, []model.Vendor{model.OpenAI}) {
		slices.Reverse(judges)
	}
	if judges = slices.DeleteFunc(judges, func(a link.Agent) bool { return !b.canWork(a) }); len(judges) == 0 {
		if builder := (link.Agent{Name: c.Agent, Model: c.Model}); b.canWork(builder) {
			return []link.Agent{builder}, nil
		}
		return nil, credential.Missing("the judge of a criterion in prose", model.OpenAI, model.Anthropic)
	}
	judges[0].Model = v.JudgeModel
	return judges, nil
}

// canWork reports whether an agent has a key that goes through the gateway.
func (b *bench) canWork(agent link.Agent) bool {
	_, vendors := needs(agent)
	return agent.Name == link.AgentCustom || slices.ContainsFunc(vendors, func(vendor model.Vendor) bool {
		key, _ := credential.Find(b.StateRoot, vendor)
		return key.Secret != "" && vendor != model.Cursor
	})
}

// ask runs one agent of a seat, and returns its last words and its name.
func (b *bench) ask(s *seat, errand link.Errand) (answer, agent string, err error) {
	defer func() { b.halted = err != nil }()
	b.mu.Lock()
	if b.seated != s {
		b.seated = s
		b.agents, b.rota, b.turn.agent = s.agents, s.rota, 0
	}
	b.mu.Unlock()
	if s.post == nil {
		var names []string // both seats' agents, so that one image serves them
		for _, a := range slices.Concat(b.judges.agents, b.observers.agents) {
			names = append(names, a.Name)
		}
		l, err := b.blindBox(s.role, images.Recipe{Agents: names})
		if err != nil {
			return "", "", err
		}
		if s.post, _, err = b.openPost(l, link.JobAgent, func(box *session) { b.handleSeat(box, s) }); err != nil {
			return "", "", err
		}
	}
	errand.Role = string(s.role)
	done, err := b.send(s.post, errand)
	last := s.agents[b.lastTurn().agent]
	return done.Answer, strings.TrimSpace(last.Name + " " + last.Model), err
}

// handleSeat leaves a box no way out but to its model, and an observer's to the tools.
func (b *bench) handleSeat(box *session, s *seat) {
	b.handleTurns(box)
	box.tunnel = func(w http.ResponseWriter, request *http.Request) bool {
		tools := b.tools.Load()
		forTools := s == &b.observers && tools != nil && strings.HasPrefix(request.URL.Path, toolsPath)
		if forTools {
			(*tools).ServeHTTP(w, request)
		}
		return forTools
	}
}

const toolsPath = "/observe/"

func (b *bench) Observe(_ context.Context, prompt string, tools http.Handler) error {
	// The path is a secret because without a container every local user can reach the port.
	path := toolsPath + rand.Text()
	b.tools.Store(new(http.StripPrefix(path, tools)))
	defer b.tools.Store(nil)
	_, _, err := b.ask(&b.observers, link.Errand{Prompt: prompt, ToolsPath: path})
	return err
}

func (b *bench) Judge(_ context.Context, prompt string, png []byte) (answer, judge string, err error) {
	errand := link.Errand{Prompt: prompt}
	if png != nil {
		errand.Files = []folder.File{{Name: examine.ScreenshotName, Data: png}}
	}
	return b.ask(&b.judges, errand)
}
