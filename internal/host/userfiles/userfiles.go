// Package userfiles collects the user's own instructions, rules, skills, subagents and commands for an agent, so that
// a box can have copies of them. The table of agents says where they are.
//
// Only files of known kinds go: text, scripts and pictures. The formats of settings, logins and history are not among
// them. A link is followed, and what it leads to must pass the same checks under its own name.
package userfiles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
)

// Found is what the user has for one agent.
type Found struct {
	Agent  *agents.Agent
	Copies []Copy
	// LeftOut names each file or folder that stays on the host, with the reason.
	LeftOut []string
	// places are the paths from the table that have any copies, each with the names of what is in it.
	places []string
}

// A Copy is one of the user's files. Its name is its path below the agent's home folder in a box.
type Copy struct {
	folder.File
	Source string // its path on the host, with ~ for the home folder
}

// Sources returns the path on the host of each copy.
func (f Found) Sources() (sources []string) {
	for _, c := range f.Copies {
		sources = append(sources, c.Source)
	}
	return sources
}

// Describe says in a line what the agent gets, and in another what it does not.
func (f Found) Describe() (lines []string) {
	if len(f.Copies) > 0 {
		lines = append(lines, f.Agent.Title+" gets copies of your "+text.Series(f.places, "and"))
	}
	if len(f.LeftOut) > 0 {
		lines = append(lines, f.Agent.Title+" does not get "+text.List(f.LeftOut))
	}
	return lines
}

// Shared returns what each agent that builds would get. It reads nothing unless share_agent_files is on.
func Shared(cmd *command.Command) []Found {
	if !cmd.Config.ShareAgentFiles {
		return nil
	}
	return findForBuilders(cmd.Config, cmd.Repo.Dir, cmd.Secrets.Set())
}

// Share gives the team's builders their copies, and tells the user of them.
func Share(cmd *command.Command, team *turn.Team) {
	for _, found := range Shared(cmd) {
		for _, line := range found.Describe() {
			cmd.Infof("%s", line)
		}
		var files []folder.File
		for _, c := range found.Copies {
			files = append(files, c.File)
		}
		for _, place := range team.Builders {
			if agent := &team.Agents[place]; agent.Name == found.Agent.Name {
				agent.UserFiles = files
			}
		}
	}
}

// Offer says in two lines what the user could share, and how. It is empty if there is nothing to share, or if the
// user has already said yes or no.
func Offer(c config.Config, project folder.Dir) string {
	if c.Origin("share_agent_files") != "" {
		return ""
	}
	var places []string
	for _, found := range findForBuilders(c, project, nil) {
		places = append(places, found.places...)
	}
	if places == nil {
		return ""
	}
	return fmt.Sprintf("the agent does not see your %s\nto give it copies, put `share_agent_files: true` in %s",
		text.Series(places, "and"), shorten(config.UserFile()))
}

func findForBuilders(c config.Config, project folder.Dir, secrets secret.Set) (all []Found) {
	for _, builder := range c.Builders() {
		agent := agents.Named(builder.Name)
		// With no container, an agent reads the originals, unless it gets a home folder of its own.
		readsOriginals := c.Engine == config.EngineNone && agent.TempHome == nil
		isDone := slices.ContainsFunc(all, func(f Found) bool { return f.Agent == agent })
		if !readsOriginals && !isDone {
			all = append(all, find(agent, project, secrets))
		}
	}
	return all
}

// shorten writes ~ for the home folder at the start of a path.
func shorten(path string) string {
	if rest, ok := strings.CutPrefix(path, home()+"/"); ok {
		return "~/" + rest
	}
	return path
}
