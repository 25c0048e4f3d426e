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
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/ship"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/verify/verifier"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A run holds the parts that build one plan on one branch. It puts them together, and does none of their work. Each job
// from a forge has a run of its own within the command's.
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

	closing sync.Once
}

// Run builds the plan's features until the run ends or ctx does. An error means that the run could
// not start. After that, the last event says how it went.
func Run(ctx context.Context, o command.Options) (finished event.RunFinished, err error) {
	began := time.Now()
	cmd := command.NewRun(ctx, o)
	defer cmd.Close()
	r := &run{cmd: cmd, boxes: box.NewRunner(cmd), budget: turn.NewBudget(o.Config), memory: turn.NewMemory(cmd)}
	defer r.close()

	// Take the project.
	unlock, err := lockProject(cmd)
	if err != nil {
		return finished, err
	}
	defer unlock()
	unwatch := watchForStop(cmd, 0)
	defer unwatch()
	defer cmd.Repo.RestoreOwner()
	if err := cmd.OpenLedger(); err != nil {
		return finished, err
	}
	defer cmd.CloseLedger()

	if cmd.Config.Issues != "" {
		finished, err = r.runTickets()
	} else {
		finished, err = r.runPlan(unwatch)
	}
	if err == nil {
		finished.Duration = event.Since(began)
		cmd.Emit(finished)
	}
	return finished, err
}

// runPlan is a run on a plan, or on one task. unwatch is that of watchForStop.
func (r *run) runPlan(unwatch func()) (event.RunFinished, error) {
	cmd := r.cmd

	// Find every reason not to start.
	p, err := r.preflight()
	if err != nil {
		cmd.Events.Start(nil)
		return event.RunFinished{}, cmd.Explain(err)
	}
	r.begin(r.startEvent(r.plan.Name(), p.Counts()))
	r.plan.Announce(p)

	// Mend what keeps the open requests from merging, and then build.
	if r.followsRequests() {
		r, p = r.followRequests(p)
		defer r.close()
	}
	p, merge := r.work(p, unwatch)
	if cmd.Task != "" && cmd.EndedFor(event.Blocked) {
		cmd.ReplaceEnding(taskBlocked(p.Features[0]))
	}

	// However the run has ended, its work goes to the remote.
	r.delivery.Deliver(cmd.UntilSignal, r.gates.results)
	if cmd.Config.Watch > 0 {
		r.watchRequests(p.Counts())
	}
	finished := r.finishEvent(p.Counts())
	finished.Branch = cmp.Or(r.branch.Head.Branch, r.branch.Target, r.branch.Checkout.Branch)
	finished.Merge = merge
	return finished, nil
}

// begin lets the events out.
func (r *run) begin(started event.RunStarted) {
	r.cmd.Events.Start(started)
	_ = r.cmd.Ledger.DropOutput(box.KeptRuns) // or the next run does
}

// work builds until there is an ending, and brings the work home whatever that is. It returns the plan as it then
// stands, and the command that brings the work into a checkout that lacks it.
func (r *run) work(p *plan.Plan, unwatch func()) (_ *plan.Plan, merge string) {
	if ending := r.whyNotBuild(p); ending != nil {
		r.cmd.End(ending)
	} else if r.cmd.Ending() == nil {
		r.build()
	}
	unwatch()
	r.setBackIfFailing()

	merge = r.comeHome()
	r.plan.SyncLast()
	if now, err := r.cmd.Files.ReadPlan(); err == nil {
		p = now
	}
	return p, merge
}

// next returns a run that starts afresh within the same limits. Its close must follow.
func (r *run) next(cmd *command.Command) *run {
	return &run{cmd: cmd, boxes: r.boxes.Next(cmd), budget: r.budget, memory: turn.NewMemory(cmd)}
}

// close may be called twice.
func (r *run) close() {
	r.closing.Do(func() {
		r.memory.Close()
		r.boxes.Close()
	})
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
	limits := limits{cmd: r.cmd, budget: r.budget, outcomes: &r.outcomes, ofJobs: r.cmd.Events.Counts()}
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
