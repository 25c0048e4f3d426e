package verifier

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/verify/examine"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// toolsPath starts the address, at the gateway, of an observer's tools.
const toolsPath = "/observe/"

// agentBoxes are the boxes of the agents that observe and of those that judge. Each starts when it is
// first needed, and has no way out but to its model. An observer's also reaches its tools.
type agentBoxes struct {
	boxes             *boxes
	team              *turn.Team
	observers, judges *roleBox
	// idle is the tracker for the tick's boxes that run no agent.
	idle *turn.Tracker
	// tools are those of the observer that is working, or nil.
	tools atomic.Pointer[http.Handler]
}

// A roleBox is the agents for one role, the preferred one first, and their box.
type roleBox struct {
	role   event.Role
	agents []link.Agent
	turns  *turn.Tracker
	box    *taskBox // nil until it is needed
}

// openAgentBoxes chooses the agents, if the tick needs any, and checks that they can work. It starts no box.
func openAgentBoxes(b *boxes, budget *turn.Budget, areNeeded bool) (_ *agentBoxes, err error) {
	var members []link.Agent
	if areNeeded {
		if members, err = chooseJudges(b.cmd); err != nil {
			return nil, err
		}
	}
	judges := len(members)
	if areNeeded {
		members = append(members, chooseObserver(b.cmd, members[0]))
	}
	team, err := turn.Open(b.cmd, members)
	if err != nil {
		return nil, err
	}
	noMemory := turn.NewMemory(b.cmd)
	forRole := func(role event.Role, members []link.Agent) *roleBox {
		turns := turn.NewTracker(b.cmd, team.Part(members), budget, noMemory)
		return &roleBox{role: role, agents: members, turns: turns}
	}
	return &agentBoxes{
		boxes:     b,
		team:      team,
		judges:    forRole(event.RoleJudge, team.Agents[:judges]),
		observers: forRole(event.RoleObserver, team.Agents[judges:]),
		idle:      turn.NewTracker(b.cmd, team, budget, noMemory),
	}, team.Check()
}

// chooseJudges returns the user's choice, or else the default judges that have a key. A custom builder
// is its own judge, in another role, and so is any builder if no default judge has a key.
func chooseJudges(cmd *command.Command) ([]link.Agent, error) {
	c, settings := cmd.Config, cmd.Config.Verifier
	if settings.Judge != "" || c.Agent == link.AgentCustom {
		judge := link.Agent{Name: cmp.Or(settings.Judge, c.Agent), Command: c.AgentCmd, Model: settings.JudgeModel}
		return []link.Agent{judge}, nil
	}
	builder := link.Agent{Name: c.Agent, Model: c.Model}
	var judges []link.Agent
	for _, entry := range agents.Judges(builder) {
		if judge := (link.Agent{Name: entry.Name}); canWork(cmd, judge) {
			judges = append(judges, judge)
		}
	}
	switch {
	case len(judges) > 0:
		judges[0].Model = settings.JudgeModel
		return judges, nil
	case canWork(cmd, builder):
		return []link.Agent{builder}, nil
	default:
		var vendors []model.Vendor
		for _, entry := range agents.Judges(link.Agent{}) { // in their usual order
			vendors = append(vendors, entry.Vendors...)
		}
		return nil, credential.Missing("the judge of a criterion in prose", vendors...)
	}
}

// chooseObserver returns the user's choice, or else the builder, or the judge if the builder has no key.
func chooseObserver(cmd *command.Command, judge link.Agent) link.Agent {
	c, settings := cmd.Config, cmd.Config.Verifier
	observer := link.Agent{Name: cmp.Or(settings.Observer, c.Agent), Command: c.AgentCmd, Model: settings.ObserverModel}
	switch {
	case settings.Observer != "":
	case canWork(cmd, observer):
		observer.Model = cmp.Or(settings.ObserverModel, c.Model)
	default:
		observer.Name = judge.Name
	}
	return observer
}

// canWork reports whether an agent has a key that goes through the gateway. A custom agent needs none.
func canWork(cmd *command.Command, agent link.Agent) bool {
	setup, _ := turn.FindSetup(cmd, agent) // one that cannot be found has no account
	return agent.Name == link.AgentCustom || agents.Named(agent.Name).UsesGateway() && setup.Accounts != nil
}

func (a *agentBoxes) observe(prompt string, tools http.Handler) error {
	// The path is a secret, because without a container every local user can reach the port.
	secretPath := toolsPath + rand.Text()
	a.tools.Store(new(http.StripPrefix(secretPath, tools)))
	defer a.tools.Store(nil)
	_, err := a.ask(a.observers, link.VerifierTask{Prompt: prompt, ToolsPath: secretPath})
	return err
}

// judge returns a judge's final message, and the name of the agent and model that said them.
func (a *agentBoxes) judge(prompt string, png []byte) (answer, judge string, err error) {
	task := link.VerifierTask{Prompt: prompt}
	if png != nil {
		task.Files = []folder.File{{Name: examine.ScreenshotName, Data: png}}
	}
	answer, err = a.ask(a.judges, task)
	last := a.judges.turns.LastAgent()
	return answer, strings.TrimSpace(last.Name + " " + last.Model), err
}

// ask runs one agent of a role, and returns its final message.
func (a *agentBoxes) ask(r *roleBox, task link.VerifierTask) (string, error) {
	if r.box == nil {
		if err := a.start(r); err != nil {
			return "", err
		}
	}
	task.Role = string(r.role)
	done, err := r.box.do(task)
	return done.Answer, err
}

func (a *agentBoxes) start(r *roleBox) error {
	var recipe images.Recipe
	for _, agent := range a.team.Agents { // of both roles, so that one image serves them
		recipe.Agents = append(recipe.Agents, agent.Name)
	}
	job, err := a.boxes.blindJob(r.role, link.JobAgent, recipe)
	if err != nil {
		return err
	}
	job.Settings.Agents = r.agents
	job.Turns = r.turns
	job.Handle = func(s *box.Session) { r.turns.Handle(s.Alive, s.Server, nil) }
	job.Intercept = func(w http.ResponseWriter, request *http.Request) bool {
		tools := a.tools.Load()
		if r != a.observers || tools == nil || !strings.HasPrefix(request.URL.Path, toolsPath) {
			return false
		}
		(*tools).ServeHTTP(w, request)
		return true
	}
	r.box, _, err = a.boxes.start(job)
	return err
}
