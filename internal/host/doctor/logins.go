package doctor

import (
	"cmp"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// describeSetup says which login and model an agent uses.
func describeSetup(agent link.Agent, setup event.AgentSetup) string {
	said := agents.Named(agent.Name).Title + " uses " + cmp.Or(setup.Login, "no key from ralph-box")
	if setup.Model == "" && agents.Named(agent.Name).Install == "" { // it is no vendor's program
		return said
	}
	return said + ", with " + setup.DescribeModel()
}

// otherAgents says, for each vendor's agent that is not in the team, which login and model it would use.
func (d *doctor) otherAgents(team *turn.Team) (lines []string) {
	for _, entry := range agents.All {
		isMember := slices.ContainsFunc(team.Agents, func(a link.Agent) bool { return a.Name == entry.Name })
		if isMember || entry.Install == "" {
			continue
		}
		agent := link.Agent{Name: entry.Name}
		setup, err := turn.FindSetup(d.cmd, agent)
		switch lead := "with --agent " + entry.Name + ", "; {
		case err != nil:
			lines = append(lines, lead+err.Error())
		case setup.Accounts == nil:
			lines = append(lines, lead+entry.Title+" has no login")
		default:
			lines = append(lines, lead+describeSetup(agent, setup.Describe()))
		}
	}
	return lines
}
