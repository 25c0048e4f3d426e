// Package run is `ralph-box run` from the trusted side. It checks that a run can start, keeps boxes
// running, and answers their calls: it alone hands out features and decides that the run is over. It
// never runs an agent or a gate.
//
// Run reads from the start of a run to its end, and worker.serveIterations from the claim of a feature
// to its commit.
package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/ship"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/verify/verifier"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A run holds the parts of one run. It puts them together, and does none of their work.
type run struct {
	cmd    *command.Command
	boxes  *box.Runner
	budget *turn.Budget
	memory *turn.Memory

	// Preflight sets these.
	crash    branch.Crash
	plan     *planstore.Active
	scope    *scope
	branch   *branch.Branch
	home     *branch.Homecoming
	delivery *ship.Delivery
	team     *turn.Team

	// These come about as the boxes work.
	gates       baseline
	outcomes    outcomes
	checkpoints checkpoints
	lastChecks  *lastChecks
}

// Run builds the plan's features until the run ends or ctx does. An error means that the run could
// not start. After that, the last event says how it went.
func Run(ctx context.Context, o command.Options) (event.RunFinished, error) {
	began := time.Now()
	cmd := command.NewRun(ctx, o)
	r := &run{cmd: cmd, boxes: box.NewRunner(cmd), budget: turn.NewBudget(o.Config), memory: turn.NewMemory(cmd)}
	defer r.close()

	// Take the project, and find every reason not to start.
	unlock, err := lockProject(cmd)
	if err != nil {
		return event.RunFinished{}, err
	}
	defer unlock()
	unwatch := watchForStop(cmd, 0)
	defer unwatch()
	defer cmd.Repo.RestoreOwner()
	if err := cmd.OpenLedger(); err != nil {
		return event.RunFinished{}, err
	}
	defer cmd.CloseLedger()
	p, err := r.preflight()
	if err != nil {
		cmd.Events.Start(nil)
		return event.RunFinished{}, cmd.Explain(err)
	}
	cmd.Events.Start(r.startEvent(p))
	_ = cmd.Ledger.DropOutput(box.KeptRuns) // or the next run does
	r.plan.Announce(p)

	// Build until there is an ending.
	if ending := r.whyNotBuild(p); ending != nil {
		cmd.End(ending)
	} else {
		r.build()
	}
	unwatch()
	r.setBackIfFailing()

	// However the run has ended, its work comes home and goes to the remote.
	merge := r.comeHome()
	r.plan.SyncLast()
	if now, err := cmd.Files.ReadPlan(); err == nil {
		p = now
	}
	if cmd.Task != "" && cmd.EndedFor(event.Blocked) {
		cmd.ReplaceEnding(taskBlocked(p.Features[0]))
	}
	r.delivery.Deliver(ctx, r.gates.results)

	finished := r.finishEvent(p)
	finished.Merge = merge
	finished.Duration = event.Since(began)
	cmd.Emit(finished)
	return finished, nil
}

func (r *run) close() {
	r.cmd.Close()
	r.memory.Close()
	r.boxes.Close()
}

// whyNotBuild returns the ending of a run that is to start no box, or nil.
func (r *run) whyNotBuild(p *plan.Plan) *event.Ending {
	if r.scope.outOfWork(p) == nil {
		return r.boxes.Source.NoTestGate()
	}
	return r.scope.nothingToDo(p)
}

// build returns when the run has an ending and its last box is gone.
func (r *run) build() {
	r.boxes.Source.Announce()
	r.memory.Open()
	if r.cmd.EndOn(r.boxes.Prepare(r.team)) != nil {
		return
	}
	excludeNewProgressFile(r.cmd)
	if r.crash.WasParallel {
		r.rescueAllWorkspaces()
	}
	r.cmd.Files.WaitForFix = r.plan.WaitForFix
	r.newPool().run()
	r.checkpoints.posting.Wait()
}

// newPool puts together the workers of a run, and what they share.
func (r *run) newPool() *pool {
	limits := limits{cmd: r.cmd, budget: r.budget, outcomes: &r.outcomes}
	scheduler := newScheduler(r.cmd, r.plan, r.scope, limits)
	proposals := &proposals{files: r.cmd.Files}
	r.lastChecks = &lastChecks{
		boxes:     r.boxes,
		plan:      r.plan,
		gates:     &r.gates,
		limits:    limits,
		scheduler: scheduler,
		verifier:  verifier.New(r.boxes, r.budget),
		knownAt:   map[string]map[string][]string{},
	}
	p := &pool{cmd: r.cmd, scheduler: scheduler}
	p.newWorker = func(cmd *command.Command) *worker {
		return &worker{
			slot:        newSlot(cmd, r.boxes, r.team, turn.NewTracker(cmd, r.team, r.budget, r.memory)),
			pool:        p,
			scheduler:   scheduler,
			branch:      r.branch,
			home:        r.home,
			plan:        r.plan,
			memory:      r.memory,
			gates:       &r.gates,
			outcomes:    &r.outcomes,
			checkpoints: &r.checkpoints,
			proposals:   proposals,
			lastChecks:  r.lastChecks,
		}
	}
	return p
}

// rescueAllWorkspaces saves the work that a killed parallel run has left, since this run may use fewer
// of its workspaces.
func (r *run) rescueAllWorkspaces() {
	saver := branch.NewSaver(r.cmd, r.branch.Position)
	for _, number := range r.cmd.State.Workspaces() {
		if w, _ := r.cmd.State.TryWorkspace(number); w != nil {
			r.boxes.Rescue(w, saver, new(sync.Mutex))
			w.Release()
		}
	}
}

// excludeNewProgressFile keeps `git status` to the user's own changes.
func excludeNewProgressFile(cmd *command.Command) {
	name := cmd.Config.Progress
	if content, _ := cmd.Files.ReadProgress(); content != nil || filepath.IsAbs(name) {
		return
	}
	if err := cmd.Repo.Exclude(name); err != nil {
		cmd.Debugf("%s will show in `git status`: %v", name, err)
	}
}

// comeHome closes the run's branch. It returns the command that brings the work into a checkout that lacks it.
func (r *run) comeHome() (merge string) {
	result, err := r.home.Finish()
	if result.IsHome && r.outcomes.keptAttempt != nil {
		r.leaveAttemptInCheckout(*r.outcomes.keptAttempt)
	}
	if err != nil {
		r.cmd.Warnf("The run had ended: %s", r.cmd.Ending().Message)
		r.cmd.ReplaceEnding(event.EndingOf(problem.From(err)))
	}
	return result.Merge
}

// leaveAttemptInCheckout is what ROLLBACK_ON_FAILURE=false asks for.
func (r *run) leaveAttemptInCheckout(attempt event.WorkSaved) {
	conflicts, err := r.cmd.Repo.Apply(r.cmd.LastingCtx, attempt.Commit+"^", attempt.Commit, r.boxes.Source.IsOffLimits)
	if err != nil || len(conflicts) > 0 {
		why := cmp.Or(text.List(conflicts), fmt.Sprint(err))
		r.cmd.Warnf("Some of the failed attempt is only in %s: %s", attempt.Ref, why)
		return
	}
	r.cmd.ReplaceEnding(&event.Ending{
		Reason:  r.cmd.Ending().Reason,
		Message: "the attempt failed and is left in the working tree, since ROLLBACK_ON_FAILURE is false",
		Fix:     "mend and commit it, or remove it, then run again",
	})
}

func (r *run) startEvent(p *plan.Plan) event.RunStarted {
	c := r.cmd.Config
	workspace := config.WorkspaceCopy
	if r.branch.Follows {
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
		PlanStore:        r.plan.Name(),
		PlanUnit:         r.cmd.Files.Reading.Unit,
		PlanTag:          r.cmd.Files.Reading.Tag,
		Counts:           p.Counts(),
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

func (r *run) finishEvent(p *plan.Plan) event.RunFinished {
	ending, counts := r.cmd.Ending(), r.cmd.Events.Counts()
	return event.RunFinished{
		Ending:       *ending,
		ExitCode:     r.cmd.ExitCode(ending.Reason),
		Branch:       cmp.Or(r.branch.Head.Branch, r.branch.Target, r.branch.Checkout.Branch),
		Counts:       p.Counts(),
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
