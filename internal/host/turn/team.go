// Package turn is the host's side of an agent's turn, which is one start of an agent's program. It
// decides which agent works, waits out limits and outages, counts what each reply costs against the
// budget, and notices when an agent's context is full. It goes by what the gateway sees, since a box
// could lie about all of that.
package turn

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret"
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

	cmd      *command.Command
	keys     map[model.Vendor]credential.Credential
	gateway  *gateway.Gateway // the pattern for each box's own
	fallback *fallback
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

// Open finds the keys for these agents. A box can spend on their vendors and on no other.
func Open(cmd *command.Command, members []link.Agent) (_ *Team, err error) {
	t := &Team{
		Agents:   members,
		Builders: placesOf(members),
		cmd:      cmd,
		keys:     map[model.Vendor]credential.Credential{},
		fallback: newFallback(len(members)),
	}
	for _, agent := range members {
		for _, vendor := range vendorsOf(agent) {
			if t.keys[vendor], err = credential.Find(cmd.StateRoot, vendor); err != nil {
				return nil, err
			}
			cmd.Secrets.Add(t.keys[vendor].Secret)
		}
	}
	var held []credential.Credential
	for _, vendor := range model.GatewayVendors() {
		held = append(held, t.keys[vendor])
	}
	if t.gateway, err = gateway.New(held...); err != nil {
		return nil, err
	}
	t.gateway.Mark = link.PromptPrefix
	for i := range t.Agents {
		t.giveKeys(&t.Agents[i])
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

// giveKeys gives an agent its placeholders. One that cannot use the gateway gets its real key, or else
// copies of the files with its login.
func (t *Team) giveKeys(agent *link.Agent) {
	entry := agents.Named(agent.Name)
	if entry.Direct == nil {
		for _, vendor := range vendorsOf(*agent) {
			if key, ok := t.gateway.Key(vendor); ok {
				agent.Keys = append(agent.Keys, key)
			}
		}
		return
	}
	vendor := entry.Vendors[0]
	if key := t.keys[vendor]; key.Secret != "" {
		agent.Keys = []link.Key{{Vendor: vendor, Variable: string(key.Kind), Value: key.Secret}}
		return
	}
	if !t.cmd.IsSealed() { // it finds its own login
		return
	}
	for _, name := range entry.Direct.LoginFiles {
		// Links are followed, since dotfiles often are links and no box can have made these.
		if data, err := os.ReadFile(folder.Dir(os.Getenv("HOME")).Path(name)); err == nil {
			agent.Files = append(agent.Files, folder.File{Name: name, Data: data})
			t.cmd.Secrets.Add(secret.InJSON(data)...)
		}
	}
}

// CheckBuilders is Check for the team of OpenBuilders or OpenForRun.
func (t *Team) CheckBuilders() error {
	if c := t.cmd.Config; c.FallbackAgent == c.Agent && (c.FallbackModel == c.Model || c.FallbackModel == "") {
		return problem.Usage("the fallback agent is the same as the first, %s", c.Agent).
			WithFix("choose another, or another model with --fallback-model")
	}
	return t.Check()
}

// Check refuses an agent that could not start, or whose spending could not be capped as the user asks.
func (t *Team) Check() error {
	for _, agent := range t.Agents {
		if err := t.checkCanStart(agent); err != nil {
			return err
		}
		if err := checkCapsHold(t.cmd, agent); err != nil {
			return err
		}
	}
	return nil
}

func (t *Team) checkCanStart(agent link.Agent) error {
	entry := agents.Named(agent.Name)
	switch {
	case agent.Name == link.AgentCustom && strings.TrimSpace(agent.Command) == "":
		return problem.Usage("the custom agent has no command").
			WithFix("give one with --agent-cmd or AI_AGENT_CUSTOM_CMD")
	case agent.Name == link.AgentCustom, agent.Name == link.AgentManual, agent.Keys != nil, agent.Files != nil:
		return nil
	case entry.Direct != nil && !t.cmd.IsSealed(): // it finds its own login
		return nil
	default:
		return credential.Missing(entry.Title, vendorsOf(agent)...)
	}
}

// Sources names the variables and files that an agent's credentials come from.
func (t *Team) Sources(agent link.Agent) (sources []string) {
	for _, key := range agent.Keys {
		sources = append(sources, t.keys[key.Vendor].Source)
	}
	for _, file := range agent.Files {
		sources = append(sources, "~/"+file.Name)
	}
	return sources
}

// Exposed names the real credentials that a box can read.
func (t *Team) Exposed() (sources []string) {
	for _, agent := range t.Agents {
		if agents.Named(agent.Name).Direct != nil {
			sources = append(sources, t.Sources(agent)...)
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
		entry, sources := agents.Named(agent.Name), t.Sources(agent)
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
		for _, key := range agent.Keys {
			if key.Vendor.HasGateway() {
				hosts = append(hosts, t.gateway.Host(key.Vendor))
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
func (t *Team) refusedEnding(reply gateway.Reply) *event.Ending {
	key := cmp.Or(t.keys[reply.Vendor].Source, "the agent's key")
	service, status := "the model's service", ""
	if reply.Status != 0 {
		service = t.gateway.Host(reply.Vendor)
		status = fmt.Sprintf(" (HTTP %d)", reply.Status)
	}
	message, fix := service+" refused "+key, credential.FixFor(reply.Vendor)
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
