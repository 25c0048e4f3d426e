// Package turn is the host's side of an agent's turn, which is one start of an agent's program. It
// decides which agent works, waits out limits and outages, counts what each reply costs against the
// budget, and notices when an agent's context is full. It goes by what the gateway sees, since a box
// could lie about all of that.
package turn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// A Team is the agents that may work in a command, the preferred one first, with their keys.
type Team struct {
	// Agents are as a box gets them: with placeholders for the keys that the gateway holds.
	Agents []link.Agent
	// Builders and Reviewers are places in Agents, the preferred one first. An agent that does both has one place,
	// so that a limit which it meets in one role holds in the other.
	Builders, Reviewers []int

	cmd         *command.Command
	logins      *logins
	otherModels *otherModels
	fallback    *fallback
}

// OpenBuilders returns the team of the configured agent and its fallback.
func OpenBuilders(cmd *command.Command) (*Team, error) { return Open(cmd, cmd.Config.Builders()) }

// OpenForRun is OpenBuilders with the agents that review their work.
func OpenForRun(cmd *command.Command) (*Team, error) {
	members := cmd.Config.Builders()
	builders := placesOf(members)
	var reviewers []int
	for _, reviewer := range cmd.Config.Reviewers() {
		place := slices.IndexFunc(members, func(a link.Agent) bool { return a.String() == reviewer.String() })
		if place < 0 {
			place = len(members)
			members = append(members, reviewer)
		}
		reviewers = append(reviewers, place)
	}
	t, err := Open(cmd, members)
	if err != nil {
		return nil, err
	}
	t.Builders = builders
	t.Reviewers = reviewers
	return t, nil
}

func placesOf(members []link.Agent) (places []int) {
	for place := range members {
		places = append(places, place)
	}
	return places
}

// Open finds the logins and the models of these agents. A box can spend on those logins and on no other.
func Open(cmd *command.Command, members []link.Agent) (*Team, error) {
	t := &Team{
		Agents:      members,
		Builders:    placesOf(members),
		cmd:         cmd,
		logins:      newLogins(cmd),
		otherModels: &otherModels{agents: map[string]link.Agent{}},
		fallback:    newFallback(len(members)),
	}
	for i := range t.Agents {
		if err := t.logins.setUp(&t.Agents[i]); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Part returns a team of some of the agents, which wait and fall back apart from the others.
func (t *Team) Part(members []link.Agent) *Team {
	part := *t
	part.Agents = members
	part.Builders = placesOf(members)
	part.fallback = newFallback(len(members))
	return &part
}

func vendorsOf(agent link.Agent) []model.Vendor {
	return agents.Named(agent.Name).VendorsFor(agent.Model)
}

// CheckBuilders is Check for the team of OpenBuilders or OpenForRun.
func (t *Team) CheckBuilders() error {
	if err := t.CheckSettings(); err != nil {
		return err
	}
	return t.Check()
}

// CheckSettings is the part of CheckBuilders that needs no login and sends no request.
func (t *Team) CheckSettings() error {
	if c := t.cmd.Config; c.FallbackAgent == c.Agent && (c.FallbackModel == c.Model || c.FallbackModel == "") {
		return problem.Usage("the fallback agent is the same as the first, %s", c.Agent).
			WithFix("choose another, or another model with --fallback-model")
	}
	for _, agent := range t.Agents {
		if err := t.checkSettingsOf(agent); err != nil {
			return err
		}
	}
	return nil
}

// Check refuses an agent that could not start, or whose spending could not be capped as the user asks.
func (t *Team) Check() error {
	for _, agent := range t.Agents {
		if err := t.checkCanStart(agent); err != nil {
			return err
		}
		t.warnOfCaps(agent)
	}
	return nil
}

func (t *Team) checkSettingsOf(agent link.Agent) error {
	c, entry := t.cmd.Config, agents.Named(agent.Name)
	if agent.Name == link.AgentCustom && strings.TrimSpace(agent.Command) == "" {
		return problem.Usage("the custom agent has no command").
			WithFix("give one with --agent-cmd or AI_AGENT_CUSTOM_CMD")
	}
	if entry.Direct == nil {
		return nil
	}
	if err := t.checkHandedOver(agent); err != nil {
		return err
	}
	if c.MaxCost != 0 || c.MaxTokens != 0 {
		return problem.Usage("%s's requests do not pass the gateway, so no cap on cost or tokens could be kept",
			entry.Title).
			WithFix("use --max-time or --max-iterations, or another agent")
	}
	return nil
}

func (t *Team) checkCanStart(agent link.Agent) error {
	if err := t.checkSettingsOf(agent); err != nil {
		return err
	}
	entry := agents.Named(agent.Name)
	switch {
	case agent.Name == link.AgentCustom, agent.Name == link.AgentManual, entry.Direct != nil:
		return nil
	case agent.Keys == nil:
		return credential.Missing(entry.Title, vendorsOf(agent)...)
	default:
		return t.logins.check(agent)
	}
}

// checkHandedOver refuses an agent that needs its real key in the box, until the user has named that key.
func (t *Team) checkHandedOver(agent link.Agent) error {
	if !t.cmd.IsSealed() { // there is no box to keep it from, and the agent may have a login of its own
		return nil
	}
	entry := agents.Named(agent.Name)
	variable := entry.Vendors[0].Info().Keys[0].Name
	if !t.cmd.Config.HasVariable(variable) {
		return problem.Usage("%s cannot use the gateway, so its box must be able to read the real key", entry.Title).
			WithFix("hand the key over by name with --env %s, or use another agent", variable)
	}
	if agent.Keys == nil && t.cmd.Config.Variable(variable) == "" {
		return credential.Missing(entry.Title, entry.Vendors...)
	}
	return nil
}

// Describe says which model and which login an agent of the team uses.
func (t *Team) Describe(agent link.Agent) event.AgentSetup {
	return t.logins.setupOf(agent).Describe()
}

// sources names the variables and files that an agent's credentials come from.
func (t *Team) sources(agent link.Agent) (sources []string) {
	for _, account := range t.logins.setupOf(agent).Accounts {
		sources = append(sources, account.Source)
	}
	return sources
}

// Exposed names the real credentials that a box can read.
func (t *Team) Exposed() (sources []string) {
	for _, agent := range t.Agents {
		if agents.Named(agent.Name).Direct != nil && t.checkHandedOver(agent) == nil {
			sources = append(sources, t.sources(agent)...)
		}
	}
	return slices.Compact(sources)
}

// WarnOfExposure tells the user what a box can read and reach for an agent that cannot use the gateway.
func (t *Team) WarnOfExposure() {
	if !t.cmd.IsSealed() {
		return
	}
	warned := ""
	for _, agent := range t.Agents {
		entry, sources := agents.Named(agent.Name), t.sources(agent)
		if entry.Direct != nil && sources != nil && agent.Name != warned {
			t.cmd.Warnf("%s cannot use the gateway, so the box can read %s, and can reach %s",
				entry.Title, text.List(sources), text.List(entry.Direct.Hosts))
			warned = agent.Name
		}
	}
}

// DirectHosts returns the hosts that a box must reach for agents that cannot use the gateway.
func (t *Team) DirectHosts() (hosts []string) {
	for _, agent := range t.Agents {
		if direct := agents.Named(agent.Name).Direct; direct != nil {
			hosts = append(hosts, direct.Hosts...)
		}
	}
	return hosts
}

// ModelHosts returns the endpoints that the gateway leads to.
func (t *Team) ModelHosts() (hosts []string) {
	for _, agent := range t.Agents {
		for _, account := range t.logins.setupOf(agent).Accounts {
			if account.Endpoint != nil {
				hosts = append(hosts, account.Endpoint.Host)
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// describeTrouble says what keeps an agent from working.
func (t *Team) describeTrouble(a availability) string {
	what := " has reached a usage limit: "
	if a.trouble.Kind == model.Outage {
		what = " cannot reach its model: "
	}
	title := agents.Named(t.Agents[a.agent].Name).Title
	return strings.TrimSuffix(title+what+a.trouble.Message, ": ")
}

// refusedEnding is the ending for a refused key or a lack of credit, which only a person can mend.
func refusedEnding(reply gateway.Reply) *event.Ending {
	key, fix := "the agent's key", "check the agent's login"
	if reply.Account != nil {
		key, fix = reply.Account.Source, reply.Account.Fix
	}
	service, status := "the model's service", ""
	if reply.Status != 0 {
		service = reply.Account.Endpoint.Host
		status = fmt.Sprintf(" (HTTP %d)", reply.Status)
	}
	message := service + " refused " + key
	if reply.Trouble.Kind == model.NoCredit {
		message = service + " has no credit left for " + key
		fix = "add credit to the account, or raise its spending limit, then run again"
	}
	if reply.Trouble.Kind == model.NoQuota {
		message = service + " has a quota of zero for this model and " + key
		fix = "turn on billing for the key's project, or choose another model with --model"
	}
	message = strings.TrimSuffix(message+status+": "+reply.Trouble.Message, ": ")
	return &event.Ending{Reason: event.AgentFailed, Message: message, Fix: fix}
}
