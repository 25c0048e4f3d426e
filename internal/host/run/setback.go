package run

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const (
	// triedInTurn is how many of the latest commits are tried one by one, before the search goes on by halves.
	triedInTurn = 8
	// setBackGrace is the time that the search still has once the run's time limit is reached.
	setBackGrace = 2 * time.Minute
)

// networkTrouble matches what package managers print when they cannot reach a registry.
var networkTrouble = lazy.Regexp(`(?i)\b(ENOTFOUND|EAI_AGAIN|ECONNRESET|ECONNREFUSED|ETIMEDOUT|E50[0234])\b|` +
	`bad gateway|service unavailable|gateway time-?out|too many requests|could not resolve host|no such host|` +
	`failure in name resolution|connection (reset|refused|timed out)|i/o timeout|max retries exceeded`)

// setBackIfFailing follows the run's last box. If the run has ended while the clean box fails, it takes the branch
// back to the last commit that passes there.
func (r *run) setBackIfFailing() {
	cmd := r.cmd
	if r.lastChecks == nil || r.lastChecks.postponed == nil || cmd.EndedFor(event.Interrupted) {
		return
	}
	if open, _ := cmd.Ledger.OpenRun(); open == nil || open.Intent != nil { // a fault has cut a landing short
		return
	}
	earlier := cmd.Resume()
	unwatch := watchForStop(cmd, awake.Since(cmd.Began)+setBackGrace)
	defer unwatch()

	ending, err := r.setBack(earlier)
	switch {
	case err == nil:
		cmd.End(ending)
		cmd.ReplaceEnding(ending) // the work is done, even if a signal has come since
	case cmd.IsStopping():
		cmd.Warnf("The run had ended: %s", earlier.Message)
		cmd.End(err)
	default:
		stays := *earlier
		stays.Message += "; nothing is set back, since " + err.Error()
		cmd.End(&stays)
	}
}

// setBack returns the ending that the run gets in place of the earlier one, or why the branch stays as it is.
func (r *run) setBack(earlier *event.Ending) (*event.Ending, error) {
	landed, removable := r.branch.Landed(), r.branch.Removable()
	if len(landed) == 0 {
		return nil, errors.New("this run has made none of the branch's commits")
	}
	if len(removable) == 0 {
		return nil, errors.New("the run's commits are pushed, or in your checkout")
	}
	trials := r.newTrials()

	// A failure says something of the run's commits only if the one before them passes now.
	if err := trials.mustPass(landed[0].Parent, "the starting commit"); err != nil {
		return nil, err
	}
	// The last commit may have failed in an outage that is over.
	tip := r.branch.Head.Commit
	tipPasses, err := trials.passes(tip)
	if err != nil {
		return nil, err
	}
	r.gates.results = trials.results[tip]
	if tipPasses {
		return r.passedAfterAll(earlier), r.cmd.Ledger.SetPending(cleanRunOf(r.cmd), false)
	}

	// Find the last commit that passes, and take off those after it.
	first, err := lastPassing(len(removable), func(i int) (bool, error) { return trials.passes(removable[i].Parent) })
	if err != nil {
		return nil, err
	}
	commits := removable[first:]
	target := commits[0].Parent
	// The target's box must be the last, or an outage that has begun since could explain the failures.
	if trials.latest != target {
		role := "the earlier commit"
		if first == 0 && len(removable) < len(landed) {
			role = "the last commit that is pushed or in your checkout"
		}
		if err := trials.mustPass(target, role); err != nil {
			return nil, err
		}
	}
	failed := trials.results[commits[0].ID].Blocking()
	done, err := r.branch.SetBack(commits, failed)
	if errors.Is(err, branch.ErrInUse) {
		return nil, err
	}
	if err != nil { // the intent is open, so the homecoming or the next run finishes it
		return command.AsEnding(fmt.Errorf("set %s back to %s: %w", done.Branch, git.Short(target), err)), nil
	}

	r.gates.results = trials.results[target]
	// Only now are these the branch's results.
	r.cmd.Emit(event.NewGatesFinished(event.StageClean, r.gates.results))
	r.outcomes.keptAttempt = nil // it was made on top of what is gone
	r.rememberSetBack(commits, failed)
	if earlier.Reason != event.GatesFailed {
		r.cmd.Warnf("The run had ended: %s", earlier.Message)
	}
	return r.wasSetBack(done, failed), nil
}

// lastPassing searches n commits in a row, which are followed by one that fails. It returns the index of one that
// passes while the next fails, or 0 if it finds none. It tries the latest ones in turn, since a later commit may
// have mended what an earlier one broke.
func lastPassing(n int, passes func(i int) (bool, error)) (int, error) {
	passing, failing := 0, n
	for failing-passing > 1 {
		next := failing - 1
		if n-failing >= triedInTurn {
			next = (passing + failing) / 2
		}
		ok, err := passes(next)
		if err != nil {
			return 0, err
		}
		if ok {
			passing = next
		} else {
			failing = next
		}
	}
	return passing, nil
}

// passedAfterAll returns the ending of a run whose last commit has failed in one clean box and passed in the next.
func (r *run) passedAfterAll(earlier *event.Ending) *event.Ending {
	r.cmd.Warnf("%s passes in a clean box now, so its failure had another cause, such as an outage or a flaky test",
		git.Short(r.branch.Head.Commit))
	switch {
	case earlier.Reason != event.GatesFailed:
		return earlier
	case r.cmd.Config.Verifier.AfterBuilding:
		const message = "the clean box passed only at a second try, so the verifier has not run"
		return &event.Ending{Reason: event.GatesFailed, Message: message, Fix: command.CarryOn}
	default:
		return r.lastChecks.postponed
	}
}

// rememberSetBack tells the next agent for each feature why that is to be built again.
func (r *run) rememberSetBack(commits []branch.Commit, failed event.Results) {
	for i, c := range commits {
		f := c.Feature()
		ended := memory.Iteration{Run: r.cmd.ID, Feature: f.ID, Description: f.Description, Commit: c.ID}
		ended.Number = r.lastChecks.scheduler.lastNumber
		if i == 0 {
			ended.Cause = "its commit was set back, since it fails in a clean box"
			ended.Failures = failed.Describe(turn.MaxMessage)
		} else {
			ended.Cause = "its commit was set back with that of feature " + commits[0].Feature().ID
		}
		r.memory.Use(func(db *memory.DB) error { return db.AddIteration(ended) })
	}
}

func (r *run) wasSetBack(done event.BranchSetBack, failed event.Results) *event.Ending {
	first, last := done.Commits[0], done.Commits[len(done.Commits)-1]
	lead := fmt.Sprintf("%s is set back by %s to %s, since %s (%s) fails in a clean box",
		done.Branch, text.Count(len(done.Commits), "commit"), git.Short(done.To),
		git.Short(first.Commit), first.Feature)
	return r.boxes.Source.GatesFailed(lead, failed,
		"run again to have those features built anew, or pass --clean-run never if they may need what is not "+
			"committed\n`ralph-box attempts` lists the commits, and `git branch set-back "+last.Ref+"` has them all")
}

// trials runs the gates on commits of the branch, each time in a new clean box.
type trials struct {
	checks  *lastChecks
	slot    *slot
	results map[string]event.Results // the latest, by commit
	latest  string                   // the commit that was tried last
}

func (r *run) newTrials() *trials {
	turns := turn.NewTracker(r.cmd, r.team, r.budget, r.memory)
	return &trials{
		checks:  r.lastChecks,
		slot:    newSlot(r.cmd, r.boxes, r.team, turns),
		results: map[string]event.Results{},
	}
}

// passes returns an error for a failure that a registry's outage explains. An earlier commit may need no registry,
// so that it passes would not rule one out.
func (t *trials) passes(commit string) (bool, error) {
	t.checks.scheduler.Lock()
	defer t.checks.scheduler.Unlock()
	verdict, err := t.checks.runClean(t.slot, commit)
	if err != nil {
		return false, err
	}
	t.results[commit] = verdict.Results
	t.latest = commit
	failed := verdict.Results.Blocking()
	if slices.ContainsFunc(failed, couldNotDownload) {
		return false, fmt.Errorf("the install step of %s could not reach a registry", git.Short(commit))
	}
	return failed == nil, nil
}

// mustPass returns an error, which calls the commit by its role, unless it passes.
func (t *trials) mustPass(commit, role string) error {
	passes, err := t.passes(commit)
	if err != nil || passes {
		return err
	}
	return fmt.Errorf("%s, %s, fails there too (%s)",
		role, git.Short(commit), text.Line(t.results[commit].Blocking().Cause(), 300))
}

func couldNotDownload(failed event.GateFinished) bool {
	isSetUp := failed.Gate == gate.Install || failed.Gate == gate.Setup
	return isSetUp && networkTrouble().MatchString(failed.Output)
}
