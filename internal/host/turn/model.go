package turn

import (
	"net/http"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// otherModels holds the first builder as it is set up for each model that a feature has asked for.
type otherModels struct {
	mu     sync.Mutex
	agents map[string]link.Agent
}

// UseModel chooses the first builder's model for the turns that follow. With "", it has its own.
func (t *Tracker) UseModel(name string) { t.model = name }

// CheckModel refuses a model with which the first builder could not start. source says who asks for it.
func (t *Team) CheckModel(name, source string) error {
	if _, err := t.withModel(name); err != nil {
		cause := problem.From(err)
		return problem.Usage("%s names the model %s, but %s", source, name, cause.Cause).WithFix("%s", cause.Fix)
	}
	return nil
}

// withModel returns the first builder with another model, and with the keys for that model.
func (t *Team) withModel(name string) (link.Agent, error) {
	t.otherModels.mu.Lock()
	defer t.otherModels.mu.Unlock()
	if agent, isKnown := t.otherModels.agents[name]; isKnown {
		return agent, nil
	}
	first := t.Agents[t.Builders[0]]
	agent := link.Agent{Name: first.Name, Command: first.Command, Model: name, Args: first.Args}
	if err := t.logins.setUp(&agent); err != nil {
		return link.Agent{}, err
	}
	if err := t.checkCanStart(agent); err != nil {
		return link.Agent{}, err
	}
	t.otherModels.agents[name] = agent
	return agent, nil
}

// announceDefaultModel tells the user which model an agent's program has chosen by itself, once that shows.
func (t *Tracker) announceDefaultModel(reply gateway.Reply) {
	agent := t.LastAgent()
	if agent.Model != "" || agent.Name == link.AgentCustom || !reply.Marked || reply.Status != http.StatusOK {
		return
	}
	if t.team.logins.setupOf(agent).Model.Value == "" && t.team.logins.isNews(agent.Name+"'s default model") {
		t.cmd.Infof("%s's default model is %s", agents.Named(agent.Name).Title, reply.Model)
	}
}
