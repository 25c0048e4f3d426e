// Package follow does the work that a forge asks for. It builds the tickets that have a label, and mends what keeps
// ralph-box's own requests from merging: review comments, failed checks and conflicts. It never merges or approves.
//
// It keeps no state of its own. What was built is in the trailers of the branch's commits, and what was said is in the
// marks of its comments, so a run after a crash or in a fresh clone does and posts nothing twice.
//
// Anyone can write on a forge, so only the labels and comments of those with write access count.
package follow

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

var errEnded = errors.New("the run has ended")

// A Builder takes jobs through the loop.
type Builder interface {
	// Limit returns the run's ending if it may start no further job, and nil until then.
	Limit() *event.Ending
	// Build commits to the job's branch what passes the verdict.
	Build(command.Job) Built
}

// Built is how a job has gone. It is the zero value for one that was not started.
type Built struct {
	// Tip is the last commit of the job's branch. It is "" if that has not passed all that a push needs.
	Tip string
	// Gates are the results on Tip, if any gate ran.
	Gates event.Results
	// Failures has the features that were given up, by their ids.
	Failures map[string]Failure
	// RedStart is set if the gates fail before any work, and no repair has mended that.
	RedStart *event.Ending
	// Ending is set if the whole run is to end.
	Ending *event.Ending
}

// A Follower works for one run on one repository. It is not safe for concurrent use.
type Follower struct {
	cmd     *command.Command
	builder Builder
	remote  repo.Remote
	forge   forge.Forge

	// ctx ends only at a signal. A run that has reached a limit still pushes and answers what it has built.
	ctx context.Context
	// isStarting means that the run has shown no event yet, so that nobody could tell why it waits.
	isStarting bool
	// said has the notices that the user has had, so that --watch does not repeat them.
	said   map[string]bool
	untold untoldFailures
	// problems are those of the current round that have not stopped it.
	problems []*event.Ending
	// isCutOff means that the current round could not read the forge at all.
	isCutOff bool
	// stuck are the requests of the current round that have something left which only a person can mend.
	stuck []int
}

// Open finds the forge of the remote to which a branch is pushed. It sends no request.
func Open(cmd *command.Command, builder Builder, branch string) (_ *Follower, err error) {
	f := &Follower{cmd: cmd, builder: builder, ctx: cmd.UntilSignal, said: map[string]bool{}}
	f.untold = untoldFailures{}
	if f.remote, err = cmd.Repo.RemoteFor(cmd.Ctx, branch); err != nil {
		return nil, err
	}
	f.forge, err = ship.OpenForge(cmd, f.remote, f.waitForRateLimit)
	return f, err
}

// startPatience is how long a run that is starting waits for a rate limit.
const startPatience = 10 * time.Second

// waitForRateLimit returns errEnded if the run ends first.
func (f *Follower) waitForRateLimit(_ context.Context, until time.Time) error {
	left := time.Until(until)
	when := until.Local().Format("15:04:05")
	c := f.cmd.Config
	if f.isStarting && left > startPatience || c.Watch == 0 && left > c.MaxWait {
		f.cmd.End(&event.Ending{
			Reason:  event.MaxWait,
			Message: "the forge's rate limit is reached, and lasts until " + when,
			Fix:     "run again after that",
		})
	} else {
		f.cmd.Infof("Waiting until %s for the forge's rate limit", when)
	}
	if !f.sleepUntil(until) {
		return errEnded
	}
	return nil
}

// sleepUntil reports false if the run ends first. It sleeps in short steps, since a timer stands still while the
// machine is suspended.
func (f *Follower) sleepUntil(until time.Time) bool {
	for !f.hasEnded() {
		left := time.Until(until.Round(0))
		if left <= 0 {
			return true
		}
		if ending := f.cmd.PauseAsked(); ending != nil {
			f.cmd.End(ending)
		}
		command.Sleep(f.cmd.Ctx, min(left, time.Second))
	}
	return false
}

// hasEnded reports whether the run is over, and makes sure that it then has an ending.
func (f *Follower) hasEnded() bool { return f.cmd.EndOn(f.cmd.Ctx.Err()) != nil }

// build does a job, unless the run has reached a limit. It ends the run if the job has.
func (f *Follower) build(job command.Job) Built {
	if limit := f.builder.Limit(); limit != nil {
		f.cmd.End(limit)
	}
	if f.hasEnded() {
		return Built{}
	}
	for i, feature := range job.Features { // someone may have pasted a secret on the forge
		job.Features[i].Description = f.cmd.Secrets.MaskString(feature.Description)
		job.Features[i].Details = f.cmd.Secrets.MaskString(feature.Details)
	}
	built := f.builder.Build(job)
	if built.Ending != nil {
		f.cmd.End(built.Ending)
	}
	return built
}

func (f *Follower) isInterrupted() bool { return f.hasEnded() && f.cmd.EndedFor(event.Interrupted) }

// sayOnce emits a notice, unless the run has had it.
func (f *Follower) sayOnce(level event.Level, format string, args ...any) {
	notice := event.Noticef(level, format, args...)
	if !f.said[notice.Text] {
		f.said[notice.Text] = true
		f.cmd.Emit(notice)
	}
}

// noteProblem lets the round go on after an error with one ticket or request.
func (f *Follower) noteProblem(what string, err error) {
	if err == nil || errors.Is(err, errEnded) || f.isInterrupted() {
		return
	}
	problem := *command.AsEnding(f.cmd.Secrets.MaskError(err))
	problem.Message = what + ": " + problem.Message
	f.sayOnce(event.Warning, "%s; %s", problem.Message, cmp.Or(problem.Fix, "the next run tries again"))
	f.problems = append(f.problems, &problem)
}
