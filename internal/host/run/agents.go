package run

import (
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

var (
	gatewayVendors = []model.Vendor{model.Anthropic, model.OpenAI, model.Google}

	// cursorFiles hold its login, below the home folder.
	cursorFiles = []string{".cursor/cli-config.json", ".cursor/auth.json", ".config/cursor/auth.json"}
	cursorHosts = []string{"*.cursor.sh", "cursor.com", "*.cursor.com"}
)

// A crew is the run's agents, and who of them can work.
type crew struct {
	agents      []link.Agent
	keys        map[model.Vendor]credential.Credential
	rota        turn.Rota
	interactive bool // a person is in the box
}

// needs returns an agent's title, and the vendors whose keys it can use. A box
// can spend on those and on no other.
func needs(agent link.Agent) (title string, vendors []model.Vendor) {
	switch agent.Name {
	case link.AgentClaude:
		return "Claude Code", []model.Vendor{model.Anthropic}
	case link.AgentCodex:
		return "Codex", []model.Vendor{model.OpenAI}
	case link.AgentGemini:
		return "Gemini CLI", []model.Vendor{model.Google}
	case link.AgentCursor:
		return "Cursor", []model.Vendor{model.Cursor}
	case link.AgentOpencode:
		if provider, _, _ := strings.Cut(agent.Model, "/"); slices.Contains(gatewayVendors, model.Vendor(provider)) {
			return "opencode", []model.Vendor{model.Vendor(provider)}
		}
		return "opencode", gatewayVendors
	case link.AgentCustom:
		return "the custom agent", gatewayVendors
	default:
		return "the manual agent", nil
	}
}

// openGateway finds the keys for the builder and its fallback.
func (r *run) openGateway() error {
	c := r.Config
	agents := []link.Agent{{Name: c.Agent, Command: c.AgentCmd, Model: c.Model, Args: c.AgentArgs}}
	if c.FallbackAgent != "" {
		agents = append(agents, link.Agent{Name: c.FallbackAgent, Command: c.AgentCmd, Model: c.FallbackModel})
	}
	return r.openGatewayFor(agents)
}

func (r *run) openGatewayFor(agents []link.Agent) (err error) {
	r.agents = agents
	r.rota, r.keys = turn.New(len(r.agents)), map[model.Vendor]credential.Credential{}
	for _, agent := range r.agents {
		_, vendors := needs(agent)
		for _, vendor := range vendors {
			if r.keys[vendor], err = credential.Find(r.StateRoot, vendor); err != nil {
				return err
			}
			r.secrets = r.secrets.With(r.keys[vendor].Secret)
		}
	}
	if r.gateway, err = gateway.New(r.keys[model.Anthropic], r.keys[model.OpenAI], r.keys[model.Google]); err != nil {
		return err
	}
	r.gateway.Mark = link.PromptMark
	r.hookGateway()
	for i := range r.agents {
		r.equip(&r.agents[i])
	}
	return nil
}

func (r *run) hookGateway() { r.gateway.Admit, r.gateway.Replied = r.admit, r.replied }

func (r *run) equip(agent *link.Agent) {
	if agent.Name == link.AgentCursor {
		r.equipCursor(agent)
		return
	}
	_, vendors := needs(*agent)
	for _, vendor := range vendors {
		if key, ok := r.gateway.Key(vendor); ok {
			agent.Keys = append(agent.Keys, key)
		}
	}
}

// equipCursor hands over the real key, or else copies of the files with its login.
func (r *run) equipCursor(agent *link.Agent) {
	r.Config.AllowHosts = slices.Concat(r.Config.AllowHosts, cursorHosts)
	if key := r.keys[model.Cursor]; key.Secret != "" {
		agent.Keys = []link.Key{{Vendor: model.Cursor, Variable: string(key.Kind), Value: key.Secret}}
		return
	}
	for _, name := range cursorFiles {
		// Dotfiles are often links, and no box can have made these.
		if data, err := os.ReadFile(folder.Dir(os.Getenv("HOME")).Path(name)); err == nil && r.isSealed() {
			agent.Files = append(agent.Files, folder.File{Name: name, Data: data})
			r.secrets = r.secrets.With(secret.InJSON(data)...)
		}
	}
}

// exposed names the credentials that the box can read.
func (r *run) exposed() (names []string) {
	for _, agent := range r.agents {
		if agent.Name == link.AgentCursor && agent.Keys != nil {
			names = append(names, r.keys[model.Cursor].Source)
		}
		for _, file := range agent.Files {
			names = append(names, "~/"+file.Name)
		}
	}
	return slices.Compact(names)
}

func (r *run) warnOfExposure() {
	if names := r.exposed(); names != nil && r.isSealed() {
		r.noticef(event.Warning, "Cursor cannot use the gateway, so the box can read %s, and can reach %s", text.List(names), text.List(cursorHosts))
	}
}

func (r *run) checkAgents() error {
	if c := r.Config; c.FallbackAgent == c.Agent && (c.FallbackModel == c.Model || c.FallbackModel == "") {
		return problem.Usage("the fallback agent is the same as the first, %s", c.Agent).WithFix("choose another, or another model with --fallback-model")
	}
	for _, agent := range r.agents {
		if err := r.checkAgent(agent); err != nil {
			return err
		}
		if err := r.checkBudgetHolds(agent); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) checkAgent(agent link.Agent) error {
	switch title, vendors := needs(agent); {
	case agent.Name == link.AgentCustom && strings.TrimSpace(agent.Command) == "":
		return problem.Usage("the custom agent has no command").WithFix("give one with --agent-cmd or AI_AGENT_CUSTOM_CMD")
	case agent.Name == link.AgentCustom, agent.Name == link.AgentManual, agent.Keys != nil, agent.Files != nil:
		return nil
	case agent.Name == link.AgentCursor && !r.isSealed(): // it finds its own login
		return nil
	default:
		return credential.Missing(title, vendors...)
	}
}

// modelHosts returns the endpoints that the gateway leads to.
func (r *run) modelHosts() (hosts []string) {
	for _, agent := range r.agents {
		for _, key := range agent.Keys {
			if key.Vendor != model.Cursor {
				hosts = append(hosts, r.gateway.Host(key.Vendor))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}
