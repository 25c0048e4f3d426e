package run

import (
	"cmp"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/follow"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A jobBuilder takes each job from a forge through the steps of a run, within the limits of the run that it is part of.
type jobBuilder struct {
	whole *run
	// outcomes are those of the jobs alone.
	outcomes outcomes

	// beforeJob, if set, is called before each job.
	beforeJob func()
	// precedesPlan means that only a limit or a signal ends the run. Any other fault ends just the jobs.
	precedesPlan bool
	hasGivenUp   bool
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
	if b.beforeJob != nil {
		b.beforeJob()
	}
	built := b.build(job)
	if stuck := b.outcomes.stuck(b.whole.cmd.Config.StuckAfter); stuck != nil {
		stuck.Fix = "mend the agent's or the gates' set-up, reply to any tickets that are blocked, and run again"
		built.Ending = stuck
	}
	if e := built.Ending; e != nil && b.precedesPlan && !e.Reason.IsLimit() && e.Reason != event.Interrupted {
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
	if cmd.EndedFor(event.Fatal) { // which is about the set-up if one job after another ends so
		b.outcomes.rejected(r.lastTaken().ID, link.Rejection{Cause: "the agent said that no work can go on"})
	}
	hasHadWholeRun := isFirstWork && r.lastTaken().ID == first.ID
	return r.describeJob(p, hasHadWholeRun)
}
