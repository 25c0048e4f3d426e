package run

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/follow"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// lastTaken returns the feature of the latest iteration, or the zero value.
func (r *run) lastTaken() plan.Feature {
	if r.lastChecks == nil {
		return plan.Feature{}
	}
	return r.lastChecks.scheduler.lastTaken
}

// describeJob says how a job has gone that has ended with this plan. hasHadWholeRun means that the run has worked on
// nothing but one feature.
func (r *run) describeJob(p *plan.Plan, hasHadWholeRun bool) follow.Built {
	job, ending, last := r.cmd.Job, r.cmd.Ending(), r.lastTaken()
	built := follow.Built{Gates: r.gates.results, Failures: map[string]follow.Failure{}}
	isOwed, err := owesCleanRun(r.cmd)
	if !isOwed && err == nil {
		built.Tip = r.branch.Head.Commit
	}
	var unfinished []plan.Feature
	for _, f := range p.Features {
		if f.Blocked() { // a ticket has had all its iterations then, and a follow-up has had one
			isFinal := !job.IsFollowUp() || needsPerson(f)
			built.Failures[f.ID] = follow.Failure{Reason: f.BlockedReason, NeedsPerson: isFinal}
		} else if isOwed || !f.Done {
			unfinished = append(unfinished, f)
		}
	}
	giveUp := func(isFinal bool, features ...plan.Feature) {
		reason := strings.ReplaceAll(ending.Message, job.Branch, job.For)
		for _, f := range features {
			built.Failures[f.ID] = follow.Failure{Reason: reason, NeedsPerson: isFinal}
		}
	}

	switch reason := ending.Reason; {
	case reason == event.Complete || reason == event.Blocked:
	case reason == event.Fatal && last.InPlan(): // the agent has seen only this job
		giveUp(true, last)
	case reason == event.Fatal || reason == event.GatesFailed:
		hasHadCleanRun := r.lastChecks != nil && r.lastChecks.cleanRuns > 0
		if isOwed || hasHadCleanRun || job.IsFollowUp() {
			giveUp(!job.IsFollowUp(), unfinished...)
		} else {
			built.RedStart = ending
		}
	case reason == event.WrongUse && job.IsFollowUp(): // no box can be made for this branch
		giveUp(true, unfinished...)
	default:
		built.Ending = ending
		// A feature that has had all that a limit allows would meet it in every run, and hold up all after it.
		isSpent := reason.IsLimit() && reason != event.Paused && reason != event.MaxWait
		if now, _ := p.Find(last); isSpent && hasHadWholeRun && last.InPlan() && now.IsOpen() && !now.Blocked() {
			giveUp(false, last)
		}
	}
	return built
}

// needsPerson reports whether a feature is blocked by something that no further try could change.
func needsPerson(f plan.Feature) bool {
	reason := f.BlockedReason
	return strings.HasPrefix(reason, agentAsks) || strings.HasPrefix(reason, seesNoChange) || awaitedPaths(f) != nil
}
