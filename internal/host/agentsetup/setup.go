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
	"slices"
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
	// Env and Args carry those of the user's settings that bear on the model. None is secret.
	Env, Args []string
	// Warnings name the settings that cannot be followed.
	Warnings []string
}

// A Choice is a setting's value, and where that was found.
type Choice struct{ Value, Source string }

// The sources of a model that an agent is given by ralph-box's own settings.
const (
	fromSettings  = "ralph-box's settings"
	fromArguments = "--agent-arg"
)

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
	s.offerModel(Choice{agent.Model, fromSettings})
	if agent.Name != link.AgentCustom {
		s.offerModel(Choice{modelInArguments(agent.Args), fromArguments})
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
	if s.Model.Source != fromArguments { // Codex refuses a second --model
		agent.Model = s.Model.Value
	}
	agent.Env = s.Env
	agent.Args = slices.Concat(s.Args, agent.Args)
}

// Describe says which model and which logins these are.
func (s Setup) Describe() event.AgentSetup {
	var logins []string
	for _, account := range s.Accounts {
		logins = append(logins, describeAccount(account))
	}
	return event.AgentSetup{Model: s.Model.Value, ModelSource: s.Model.Source, Login: text.List(logins)}
}

// modelInArguments returns the model that the user's own arguments for an agent name, if any.
func modelInArguments(args []string) string {
	for i, arg := range args {
		if (arg == "--model" || arg == "-m") && i+1 < len(args) {
			return args[i+1]
		}
		for _, prefix := range []string{"--model=", "-m=", "model=", "--config=model=", "-cmodel="} {
			if name, found := strings.CutPrefix(arg, prefix); found {
				return strings.Trim(name, `"'`)
			}
		}
	}
	return ""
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
