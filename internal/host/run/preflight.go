package run

import (
	"cmp"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/ship"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/userfiles"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// preflight finds every reason not to start, and returns the plan. Unless there is a crash to clear up
// after or a remote's branch to take up, it changes nothing in the project before it knows of none.
func (r *run) preflight() (_ *plan.Plan, err error) {
	source := r.boxes.Source
	if r.crash, err = branch.Recover(r.cmd); err != nil {
		return nil, err
	}
	if r.plan, err = planstore.Activate(r.cmd, r.crash.Plan); err != nil {
		return nil, err
	}
	r.branch = branch.New(source.Position, r.plan)
	r.home = branch.NewHomecoming(r.branch)
	r.delivery = ship.NewDelivery(r.cmd, r.branch, source)

	// Find the plan, and the commit to build on.
	if err := command.InOrder(
		r.plan.Sync,
		r.chooseWorkspace,
		r.branch.Find,
		r.delivery.Open,
		r.branch.FetchMissing,
		r.branch.HoldPlan,
		func() error { return r.branch.CheckBase(r.delivery.WasMerged()) },
	); err != nil {
		return nil, err
	}
	p, err := r.plan.Read()
	if err != nil {
		return nil, err
	}
	if err := r.plan.CheckUnderstood(p); err != nil {
		return nil, err
	}
	p, unblocked, err := UnblockAllowed(p, r.cmd.Config.AllowPaths)
	if err != nil {
		return nil, err
	}
	if r.scope, err = newScope(r.cmd, p); err != nil {
		return nil, err
	}

	// Only a run that needs a box needs all of these.
	if r.cmd.Drop || r.scope.nothingToDo(p) == nil {
		if err := command.InOrder(
			func() error { return r.checkDrop(p) },
			source.SurveyHead,
			source.CheckClean,
			r.branch.CheckName,
			source.ReadPromptRules,
			r.openTeam,
			func() error { return r.checkModels(p) },
			r.boxes.Engine.Connect,
			r.branch.CheckCommitting,
			r.branch.StartHistory,
			r.recordDrop,
		); err != nil {
			return nil, err
		}
	}
	if err := r.branch.Begin(source.Survey); err != nil || len(unblocked) == 0 {
		return p, err
	}
	return p, r.writeUnblocked()
}

func (r *run) openTeam() (err error) {
	if r.cmd.Drop {
		r.team, err = turn.Open(r.cmd, nil)
		return err
	}
	if r.team, err = turn.OpenForRun(r.cmd); err != nil {
		return err
	}
	if err := r.team.CheckBuilders(); err != nil {
		return err
	}
	userfiles.Share(r.cmd, r.team)
	return nil
}

// chooseWorkspace decides whether the user's checkout is to follow the run.
func (r *run) chooseWorkspace() error {
	c := r.cmd.Config
	if c.Engine == config.EngineDocker {
		// This shows whether the engine is remote. If it does not answer, that is left for later,
		// since there may be nothing to do.
		_ = r.boxes.Engine.Connect()
	}
	why := WhyCopy(c, r.boxes.Engine)
	r.branch.Follows = why == ""
	if HasManualAgent(c) && (why != "" || c.Parallel > 1) {
		return problem.Usage("the manual agent works in your checkout, but %s",
			cmp.Or(why, "--parallel needs one for each box")).
			WithFix("choose another agent, or leave out --parallel and --workspace")
	}
	return nil
}

// WhyCopy returns why a run would leave the user's checkout alone, or "" if the checkout would follow it.
func WhyCopy(c config.Config, engine *box.Engine) string {
	switch {
	case c.Workspace == config.WorkspaceCopy:
		return "the workspace is set to copy"
	case c.Workspace == config.WorkspaceMount:
		return ""
	case c.Parallel > 1:
		return "--parallel leaves your checkout alone"
	case engine.IsRemote() && !HasManualAgent(c):
		return "a remote engine leaves your checkout alone"
	default:
		return ""
	}
}

// HasManualAgent reports whether a person may have to take a turn.
func HasManualAgent(c config.Config) bool {
	return slices.Contains(c.AgentNames(), link.AgentManual)
}

// NothingToDo returns the ending of a run that needs no box, or nil if it needs one.
func NothingToDo(cmd *command.Command, p *plan.Plan) *event.Ending {
	whole := scope{cmd: cmd}
	return whole.nothingToDo(p)
}

func (s *scope) nothingToDo(p *plan.Plan) *event.Ending {
	cmd := s.cmd
	if cmd.Ledger == nil { // for a doctor that could not open it
		return s.outOfWork(p)
	}
	// A ledger that cannot be read fails again later, where that is reported.
	if owed, err := owesCleanRun(cmd); owed || err != nil || cmd.Config.Verifier.AfterBuilding {
		return nil
	}
	return s.outOfWork(p)
}

// lockProject keeps other runs out until unlock is called.
func lockProject(cmd *command.Command) (unlock func(), err error) {
	if err := box.MountPolicy(cmd).Check(); err != nil {
		return nil, err
	}
	return cmd.State.Lock(cmd.Ctx, cmd.Repo.GitDir)
}
