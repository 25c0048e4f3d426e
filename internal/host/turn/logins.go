package turn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/agentsetup"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// loginTimeout is how long a cloud's library may take to find credentials.
const loginTimeout = time.Minute

// logins gives agents the logins and models that they have on this machine. It is safe for concurrent use.
type logins struct {
	cmd     *command.Command
	gateway *gateway.Gateway // the pattern for each box's own

	mu sync.Mutex
	// setups are by the String of the agent that was set up.
	setups map[string]agentsetup.Setup
	said   []string // the messages that the user has had
}

func newLogins(cmd *command.Command) *logins {
	l := &logins{cmd: cmd, gateway: gateway.New(), setups: map[string]agentsetup.Setup{}}
	l.gateway.Mark = link.PromptPrefix
	return l
}

// FindSetup returns the login and the model that an agent has on this machine.
func FindSetup(cmd *command.Command, agent link.Agent) (agentsetup.Setup, error) {
	machine := agentsetup.Machine{StateRoot: cmd.StateRoot, Project: cmd.Repo.Dir, BoxVariable: cmd.Config.Variable}
	return machine.Find(cmd.Ctx, agent)
}

// setUp gives an agent its model, its settings and its placeholders. One that cannot use the gateway gets its real
// key, which Team.Check refuses unless the user has handed it over.
func (l *logins) setUp(agent *link.Agent) error {
	setup, err := FindSetup(l.cmd, *agent)
	if err != nil {
		return err
	}
	for _, warning := range setup.Warnings {
		if l.isNews(warning) {
			l.cmd.Warnf("%s", warning)
		}
	}
	setup.Apply(agent)
	for _, account := range setup.Accounts {
		if account.Billing != gateway.Free { // its key is an ordinary word
			l.cmd.Secrets.Add(append(account.SecretHeaders(), account.Secret)...)
		}
		variable := string(account.Kind)
		switch {
		case account.Vendor.HasGateway():
			agent.Keys = append(agent.Keys, l.gateway.Add(account))
		case l.isRealKeyDue(variable):
			agent.Keys = append(agent.Keys, link.Key{Vendor: account.Vendor, Variable: variable, Value: account.Secret})
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, isKnown := l.setups[agent.String()]; !isKnown {
		l.setups[agent.String()] = setup
	}
	return nil
}

// isRealKeyDue reports whether an agent that cannot use the gateway is to be given the key that was found for a
// variable. In a box it is only if the user has named that variable, and the key comes from `ralph-box login`.
// Otherwise the variable brings the key itself.
func (l *logins) isRealKeyDue(variable string) bool {
	c := l.cmd.Config
	return !l.cmd.IsSealed() || c.HasVariable(variable) && c.Variable(variable) == ""
}

// setupOf returns the setup of an agent that has been set up.
func (l *logins) setupOf(agent link.Agent) agentsetup.Setup {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.setups[agent.String()]
}

// isNews reports whether a message comes up for the first time.
func (l *logins) isNews(message string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.Contains(l.said, message) {
		return false
	}
	l.said = append(l.said, message)
	return true
}

// check refuses an agent whose credentials cannot be had, as when a cloud's login has expired.
func (l *logins) check(agent link.Agent) error {
	ctx, cancel := context.WithTimeout(l.cmd.Ctx, loginTimeout)
	defer cancel()
	for _, account := range l.setupOf(agent).Accounts {
		if err := account.Check(ctx); err != nil {
			title := agents.Named(agent.Name).Title
			return problem.Usage("%s cannot use %s: %v", title, account.Source, err).WithFix("%s", account.Fix)
		}
	}
	return nil
}

// mayUse ends the command if any agent but Claude Code asks the gateway for a Claude subscription.
func (t *Tracker) mayUse(account *gateway.Account) error {
	agent := agents.Named(t.LastAgent().Name)
	if account.IsSubscription() && !agent.MayUseClaudeSubscription {
		return t.cmd.EndOn(agentsetup.RefuseSubscription(agent.Title, account.Credential))
	}
	return nil
}
