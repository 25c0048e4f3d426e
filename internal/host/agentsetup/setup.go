// Package agentsetup finds how an agent works on this machine outside a box: with which login, at which service and
// with which model. It reads the variables and the settings that the agent's own program reads, in that program's
// order.
//
// Only the environment and the user's own files can name a service or a key. A project's files can name a model and
// nothing else, since a box writes them. No login is ever taken from an agent's files.
package agentsetup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A Machine is where a setup is looked for, beside the environment.
type Machine struct {
	StateRoot, Project folder.Dir
	// BoxVariable returns the value that the user gives a variable in every box. That outranks the environment.
	BoxVariable func(name string) string
}

// A Setup is how one agent is to reach its model.
type Setup struct {
	Accounts []*gateway.Account // none if no login was found
	Model    Choice
	// Env carries those of the user's settings that bear on the model. None is secret.
	Env []string
	// Args are the user's own arguments. A model that they name is in Model instead, so that a feature can replace it.
	Args []string
	// Warnings name the settings that cannot be followed.
	Warnings []string
}

// A Choice is a setting's value, and where that was found.
type Choice struct{ Value, Source string }

// finders has the function for each agent that has settings of its own. Any other takes its vendors' keys.
var finders = map[string]func(*search) error{
	"claude":         findClaude,
	"codex":          findCodex,
	"gemini":         findGemini,
	"opencode":       findOpencode,
	"copilot":        findCopilot,
	link.AgentCustom: findCustom,
}

// A search is a setup while it is being found.
type search struct {
	Machine
	Setup
	ctx   context.Context
	agent *agents.Agent
}

// Find returns an agent's setup. A model that the agent already has outranks any other.
func (m Machine) Find(ctx context.Context, agent link.Agent) (Setup, error) {
	s := &search{Machine: m, ctx: ctx, agent: agents.Named(agent.Name)}
	s.offerModel(Choice{agent.Model, "ralph-box's settings"})
	s.Args = agent.Args
	if agent.Name != link.AgentCustom {
		var name string
		name, s.Args = cutModel(agent.Args)
		s.offerModel(Choice{name, "--agent-arg"})
	}
	find := finders[agent.Name]
	if find == nil {
		find = (*search).addVendorAccounts
	}
	err := find(s)
	return s.Setup, err
}

// Apply gives an agent the model and the settings of its setup.
func (s Setup) Apply(agent *link.Agent) {
	agent.Model = s.Model.Value
	agent.Env = s.Env
	agent.Args = s.Args
}

// Describe says which model and which logins these are.
func (s Setup) Describe() event.AgentSetup {
	var logins []string
	for _, account := range s.Accounts {
		logins = append(logins, describeAccount(account))
	}
	return event.AgentSetup{Model: s.Model.Value, ModelSource: s.Model.Source, Login: text.List(logins)}
}

// fallBack is for a service in the user's settings that cannot be used. If addUsual then finds an account, the cause is
// only a warning.
func (s *search) fallBack(cause error, addUsual func() error) error {
	if err := addUsual(); err != nil || s.Accounts == nil {
		return cmp.Or(err, cause)
	}
	s.warnf("%s does not use the service and the model of its own settings: %v", s.agent.Title, cause)
	return nil
}

// offerModel takes a model unless an earlier offer has named one.
func (s *search) offerModel(offer Choice) {
	if s.Model.Value == "" && offer.Value != "" {
		s.Model = offer
	}
}

// variable returns a variable that holds no secret, as the agent would get it.
func (s *search) variable(name string) Choice {
	return Choice{cmp.Or(s.BoxVariable(name), getenv(name)), name}
}

func (s *search) warnf(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// getenv returns the first of some variables that is set.
func getenv(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, strings.TrimSpace(os.Getenv(name)))
	}
	return value
}
