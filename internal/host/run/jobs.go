package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/follow"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A jobBuilder takes each job from a forge through the steps of a run, within the limits of the run that it is part of.
type jobBuilder struct {
	whole *run
	// outcomes are those of the jobs alone.
	outcomes outcomes

	// leavePlan is set if the run goes on with a plan, and is called before the first job. Only a limit or a signal
	// then ends the run, and any other fault ends just the jobs.
	leavePlan  func()
	hasGivenUp bool
}

// Limit returns the run's ending if it may start no further job.
func (b *jobBuilder) Limit() *event.Ending {
	cmd := b.whole.cmd
	ending := cmp.Or(b.whole.budget.Exhausted(), cmd.PauseAsked())
	if ending != nil || cmd.Events.Counts().Iterations < cmd.Config.MaxIterations {
		return ending
	}
	return &event.Ending{
		Reason:  event.MaxIterations,
		Message: "the limit of " + text.Count(cmd.Config.MaxIterations, "iteration") + " was reached",
		Fix:     "run again, or raise --max-iterations",
	}
}

// Build returns when the job's last box is gone.
func (b *jobBuilder) Build(job command.Job) follow.Built {
	if b.hasGivenUp {
		return follow.Built{}
	}
	if b.leavePlan != nil {
		b.leavePlan()
	}
	built := b.build(job)
	if stuck := b.outcomes.stuck(b.whole.cmd.Config.StuckAfter); stuck != nil {
		stuck.Fix = "mend the agent's or the gates' set-up, reply to any tickets that are blocked, and run again"
		built.Ending = stuck
	}
	if e := built.Ending; e != nil && b.leavePlan != nil && !e.Reason.IsLimit() && e.Reason != event.Interrupted {
		b.whole.cmd.Warnf("No more requests are followed in this run, since %s", e.Message)
		b.hasGivenUp = true
		built.Ending = nil
	}
	return built
}

func (b *jobBuilder) build(job command.Job) follow.Built {
	cmd := b.whole.cmd.ForJob(job)
	defer cmd.Close()
	r := b.whole.next(cmd)
	defer r.close()
	unwatch := watchForStop(cmd, 0)
	defer unwatch()

	// What an earlier run has built passes the gates once more before it is pushed.
	if slices.ContainsFunc(job.Features, func(f plan.Feature) bool { return f.Done }) {
		if err := cmd.Ledger.SetPending(cleanRunOf(cmd), true); err != nil {
			return follow.Built{Ending: command.AsEnding(err)}
		}
	}
	p, err := r.preflight()
	if err != nil {
		return follow.Built{Ending: command.AsEnding(cmd.Explain(err))}
	}
	isFirstWork := cmd.Events.Counts().Iterations == 0
	first, _ := p.Next()
	r.outcomes.streak = b.outcomes.streak
	p, _ = r.work(p, unwatch)
	b.outcomes.streak = r.outcomes.streak

	built := r.describeJob(p)
	// A feature that has had all that a limit allows would meet that limit in every run, and hold up all after it.
	ending := cmd.Ending()
	hasMetLimit := ending.Reason.IsLimit() && ending.Reason != event.Paused && ending.Reason != event.MaxWait
	if next, _ := p.Next(); hasMetLimit && isFirstWork && cmd.Events.Counts().Iterations > 0 && next.ID == first.ID {
		built.Failures[next.ID] = follow.Failure{Reason: ending.Message, IsCutShort: true}
	}
	return built
}

// describeJob says how a job has gone that has ended with this plan.
func (r *run) describeJob(p *plan.Plan) follow.Built {
	built := follow.Built{Gates: r.gates.results, Failures: map[string]follow.Failure{}}
	isOwed, err := owesCleanRun(r.cmd)
	if !isOwed && err == nil {
		built.Tip = r.branch.Head.Commit
	}
	for _, f := range p.Features {
		if f.Blocked() {
			built.Failures[f.ID] = follow.Failure{Reason: f.BlockedReason, NeedsPerson: needsPerson(f)}
		}
	}
	switch ending := r.cmd.Ending(); ending.Reason {
	case event.Complete, event.Blocked:
	case event.Fatal: // the agent has seen only this job
		next, _ := p.Next()
		built.Failures[next.ID] = follow.Failure{Reason: ending.Message, NeedsPerson: true}
	case event.GatesFailed:
		if !isOwed && (r.lastChecks == nil || r.lastChecks.cleanRuns == 0) && !r.cmd.Job.IsFollowUp() {
			built.RedStart = ending
			break
		}
		for _, f := range p.Features {
			if !f.Blocked() && (isOwed || !f.Done) {
				built.Failures[f.ID] = follow.Failure{Reason: ending.Message}
			}
		}
	default:
		built.Ending = ending
	}
	return built
}

// needsPerson reports whether a feature is blocked by something that no further try could change.
func needsPerson(f plan.Feature) bool {
	reason := f.BlockedReason
	return strings.HasPrefix(reason, agentAsks) || strings.HasPrefix(reason, seesNoChange) || awaitedPaths(f) != nil
}
