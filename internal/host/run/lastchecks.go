package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify/verifier"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// maxCleanRuns bounds the round of failing in a clean box, repairing and failing again.
const maxCleanRuns = 3

// lastChecks come before a run ends in the ordinary way: the gates in a clean box, and then the verifier.
// Either may turn up more work. The scheduler's lock guards it.
type lastChecks struct {
	boxes     *box.Runner
	plan      *planstore.Active
	gates     *baseline
	limits    limits
	scheduler *scheduler
	verifier  *verifier.Verifier

	cleanRuns int
	// knownAt has the failures that --baseline allow let pass on each commit before the branch's last.
	knownAt map[string]map[string][]string
	// postponed is the ending that the run would have had but for the latest clean box. It is nil if that passed.
	postponed *event.Ending
}

// cleanRunOf names a command's clean run in the ledger. A job's is about its own branch.
func cleanRunOf(cmd *command.Command) ledger.PendingJob {
	if cmd.Job != nil {
		return ledger.CleanRun + ledger.PendingJob(" of "+cmd.Job.Branch)
	}
	return ledger.CleanRun
}

// owesCleanRun reports whether there is accepted work, of this run or an earlier one, that no clean box
// has passed yet.
func owesCleanRun(cmd *command.Command) (bool, error) {
	if !cmd.Config.RunGates || cmd.Config.CleanRun == config.CleanNever {
		return false, nil
	}
	return cmd.Ledger.IsPending(cleanRunOf(cmd))
}

// noteCleanRunIfNeeded is for work that is about to be accepted.
func noteCleanRunIfNeeded(cmd *command.Command, v link.Verdict, checks event.Checks) error {
	isNeeded := v.NeedsClean || cmd.Config.CleanRun == config.CleanAlways
	if !isNeeded || checks.Unchecked {
		return nil
	}
	return cmd.Ledger.SetPending(cleanRunOf(cmd), true)
}

// before returns the ending that the run gets in place of this one, or nil if there is a repair or a
// corrective feature to build first. The checks take the place of s's box, which waits meanwhile.
func (c *lastChecks) before(ending *event.Ending, mayRepair bool, s *slot) (*event.Ending, error) {
	owed, err := owesCleanRun(s.cmd)
	if err != nil {
		return nil, err
	}
	if !owed {
		return c.verify(s.cmd, ending)
	}
	verdict, err := c.runClean(s, c.boxes.Source.Position.Head.Commit)
	if err != nil {
		return nil, err
	}
	c.gates.results = verdict.Results
	c.postponed = ending
	switch failed := verdict.Results.Blocking(); {
	case failed == nil:
		c.postponed = nil
		if err := s.cmd.Ledger.SetPending(cleanRunOf(s.cmd), false); err != nil {
			return nil, err
		}
		return c.verify(s.cmd, ending)
	case c.cleanRuns < maxCleanRuns && mayRepair:
		c.scheduler.repair = &link.Repair{Stage: event.StageClean, Failed: failed}
		return nil, nil
	default:
		return failsWhenClean(c.boxes.Source, failed), nil
	}
}

func failsWhenClean(source *box.Source, failed event.Results) *event.Ending {
	lead := fmt.Sprintf("the commit %s fails in a clean box", git.Short(source.Position.Head.Commit))
	return source.GatesFailed(lead, failed,
		"it needs something that is not committed, such as an ignored file or an edited dependency; "+
			"mend that or run again, or if that is intended pass --clean-run never")
}

// runClean runs the gates on a commit of the branch in a box that has nothing an agent could write: no ignored
// file, no installed dependency and no cache.
func (c *lastChecks) runClean(s *slot, commit string) (link.Verdict, error) {
	s.hadBox = true // the one that waits for this check
	c.cleanRuns++
	s.cmd.Infof("Checking %s in a clean box", git.Short(commit))
	scratch := folder.Dir(s.cmd.State.Temp().Path("clean"))
	defer func() { _ = scratch.Remove() }()
	name := fmt.Sprint(s.cmd.BoxPrefix, "-clean-", c.cleanRuns)
	launch, err := c.boxes.Engine.Throwaway(event.RoleClean, name, scratch)
	if err != nil {
		return link.Verdict{}, err
	}
	settings, err := c.boxes.Settings(launch, link.JobClean)
	if err != nil {
		return link.Verdict{}, err
	}
	settings.Base = commit
	settings.UserTree = ""
	c.gates.applyTo(&settings.Checks)
	isEarlier := commit != c.boxes.Source.Position.Head.Commit
	if isEarlier {
		settings.Checks.KnownBefore = c.knownAt[commit]
	}

	var verdict *link.Verdict
	job := box.Job{Launch: launch, Settings: settings, IsTrial: isEarlier, Handle: func(session *box.Session) {
		box.Note(session, link.ReportVerdict, func(v link.Verdict) { verdict = &v })
	}}
	for {
		var outcome box.Outcome
		replace := false
		c.scheduler.unlocked(func() {
			outcome = s.runBox(job)
			replace = verdict == nil && s.mayReplace(job, outcome)
		})
		switch {
		case verdict != nil:
			return *verdict, nil
		case !replace:
			return link.Verdict{}, cmp.Or(outcome.Lost, errors.New("the clean box gave no verdict"))
		}
	}
}

// verify has the verifier look at the product, if the user has asked for that after building.
func (c *lastChecks) verify(cmd *command.Command, ending *event.Ending) (*event.Ending, error) {
	isBuilt := slices.Contains([]event.Reason{event.Complete, event.Blocked, event.OnceAccepted}, ending.Reason)
	if !cmd.Config.Verifier.AfterBuilding || !isBuilt {
		return ending, nil
	}
	result, err := c.verifier.Tick(cmd, verifier.Scope{})
	if err != nil {
		return nil, err
	}
	p, err := c.plan.Read()
	if err != nil {
		return nil, err
	}
	switch noWork := c.scheduler.scope.outOfWork(p); {
	case noWork == nil && !cmd.Config.Once: // the verifier has added corrective features
		return cmp.Or(c.limits.budget.Exhausted(), cmd.PauseAsked(), c.limits.outOfIterations(p)), nil
	case ending.Reason == event.Blocked:
		return noWork, nil
	case ending.Reason == event.Complete && result.AllConfirmed():
		const message = "every feature is done, and every criterion confirmed"
		return &event.Ending{Reason: event.Complete, Message: message}, nil
	default:
		return cmp.Or(verifier.Unverified(result), ending), nil
	}
}
