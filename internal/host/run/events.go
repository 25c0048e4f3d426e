package run

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

func (r *run) startEvent(planStore string, counts plan.Counts) event.RunStarted {
	c := r.cmd.Config
	workspace := config.WorkspaceCopy
	if r.boxes.Source.Position.Follows {
		workspace = config.WorkspaceMount
	}
	setup := event.AgentSetup{Model: c.Model}
	if r.team != nil && !r.cmd.Drop { // a drop has no agent, and neither has a run with nothing to do
		setup = r.team.Describe(r.team.Agents[0])
	}
	seconds := func(d time.Duration) event.Seconds { return event.Seconds(d.Seconds()) }
	started := event.RunStarted{
		Version:          r.cmd.Version,
		Project:          string(r.cmd.Repo.Dir),
		Plan:             r.cmd.Files.Plan,
		PlanStore:        planStore,
		PlanUnit:         r.cmd.Files.Reading.Unit,
		PlanTag:          r.cmd.Files.Reading.Tag,
		Counts:           counts,
		Engine:           c.Engine,
		Workspace:        workspace,
		Parallel:         c.Parallel,
		Agent:            c.Agent,
		AgentSetup:       setup,
		EscalateModel:    c.EscalateModel,
		Fallback:         c.FallbackAgent,
		Reviewer:         c.Reviewer(),
		GatesSkipped:     !c.RunGates,
		MaxIterations:    maxIterations(c),
		MaxCostUSD:       c.MaxCost,
		MaxTokens:        c.MaxTokens,
		MaxTime:          seconds(c.MaxTime),
		MaxWait:          seconds(c.MaxWait),
		IterationTimeout: seconds(c.IterationTimeout),
		IdleTimeout:      seconds(c.IdleTimeout),
		GateTimeout:      seconds(c.GateTimeout),
	}
	if r.cmd.Drop {
		started.Agent = "none"
		started.AgentSetup = event.AgentSetup{}
		started.EscalateModel = ""
		started.Fallback = ""
		started.Reviewer = ""
	}
	return started
}

func (r *run) finishEvent(ofPlan plan.Counts) event.RunFinished {
	ending, counts := r.cmd.Ending(), r.cmd.Events.Counts()
	return event.RunFinished{
		Ending:       *ending,
		ExitCode:     r.cmd.ExitCode(ending.Reason),
		Counts:       ofPlan,
		Iterations:   counts.Iterations,
		Accepted:     counts.Accepted,
		Rejected:     counts.Rejected,
		SetBack:      counts.SetBack,
		Unchecked:    counts.Unchecked,
		GatesSkipped: !r.cmd.Config.RunGates,
		Grades:       counts.Grades,
		Spent:        r.budget.Spent(),
	}
}
