package run

import (
	"cmp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/follow"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A jobBuilder takes each job from a forge through the steps of a run, within the limits of the run that it is part of.
type jobBuilder struct {
	whole *run
	// beforeFirst, if set, is called before the first job.
	beforeFirst func()
}

// Limit returns the run's ending if it may start no further job.
func (b *jobBuilder) Limit() *event.Ending {
	limits := b.whole.limits()
	if limits.iterationsLeft() > 0 {
		return limits.halt()
	}
	return cmp.Or(limits.halt(), limits.outOfJobs())
}

// Build returns when the job's last box is gone.
func (b *jobBuilder) Build(job command.Job) follow.Built {
	if b.beforeFirst != nil {
		b.beforeFirst()
		b.beforeFirst = nil
	}
	cmd := b.whole.cmd.ForJob(job)
	defer cmd.Close()
	r := b.whole.next(cmd)
	defer r.close()
	unwatch := watchForStop(cmd, 0)
	defer unwatch()

	before := cmd.Events.Counts().Iterations
	p, err := r.preflight()
	if err != nil {
		return follow.Built{Ending: command.AsEnding(cmd.Explain(err))}
	}
	p, _ = r.work(p, unwatch)
	b.whole.outcomes.streak = r.outcomes.streak
	return r.describeJob(p, cmd.Events.Counts().Iterations > before)
}

// describeJob says how a job has gone that has ended with this plan.
func (r *run) describeJob(p *plan.Plan, hasWorked bool) follow.Built {
	built := follow.Built{Gates: r.gates.results, Failures: map[string]follow.Failure{}}
	isOwed, err := owesCleanRun(r.cmd)
	if !isOwed && err == nil {
		built.Tip = r.branch.Head.Commit
	}
	ending := r.cmd.Ending()
	isRed := ending.Reason == event.GatesFailed
	switch {
	case isRed && !hasWorked && !isOwed:
		built.RedBase = ending
		return built
	case !isRed && ending.Reason != event.Complete && ending.Reason != event.Blocked:
		built.Ending = ending
	}
	for _, f := range p.Features {
		switch {
		case f.Blocked():
			built.Failures[f.ID] = follow.Failure{Reason: f.BlockedReason, NeedsPerson: needsPerson(f)}
		case isRed && (isOwed || !f.Done): // in the clean box
			built.Failures[f.ID] = follow.Failure{Reason: ending.Message}
		}
	}
	return built
}

// needsPerson reports whether a feature is blocked by something that no further try could change.
func needsPerson(f plan.Feature) bool {
	reason := f.BlockedReason
	return strings.HasPrefix(reason, agentAsks) || strings.HasPrefix(reason, seesNoChange) || awaitedPaths(f) != nil
}
