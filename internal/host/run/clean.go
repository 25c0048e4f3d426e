package run

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// maxCleanRuns bounds the round of failing, repairing and failing again.
const maxCleanRuns = 3

// owesCleanRun reports accepted work, of this run or an earlier one, that no
// clean box has passed yet.
func (r *run) owesCleanRun() (bool, error) {
	if !r.Config.Verify || r.Config.CleanRun == config.CleanNever {
		return false, nil
	}
	return r.ledger.Owes(ledger.CleanRun)
}

// noteCleanRun records that work which is about to be accepted needs one.
func (r *run) noteCleanRun(v link.Verdict, checks event.Checks) error {
	if checks.Unchecked || !v.NeedsClean && r.Config.CleanRun != config.CleanAlways {
		return nil
	}
	return r.ledger.SetOwes(ledger.CleanRun, true)
}

// beforeEnding returns the ending that a run gets once its work has been tried
// in a clean box, or nil if there is a repair or a corrective to do first.
func (r *run) beforeEnding(ending *event.Ending, mayRepair bool) (*event.Ending, error) {
	if owed, err := r.owesCleanRun(); err != nil {
		return nil, err
	} else if !owed {
		return r.verifyBeforeEnding(ending)
	}
	verdict, err := r.cleanRun()
	if err != nil {
		return nil, err
	}
	r.delivery.results = verdict.Results
	switch failed := verdict.Results.Blocking(); {
	case failed == nil:
		if err := r.ledger.SetOwes(ledger.CleanRun, false); err != nil {
			return nil, err
		}
		return r.verifyBeforeEnding(ending)
	case r.cleanRuns < maxCleanRuns && mayRepair:
		r.repair = &link.Repair{Stage: event.StageClean, Failed: failed}
		return nil, nil
	default:
		return r.failsWhenClean(failed), nil
	}
}

func (r *run) failsWhenClean(failed event.Results) *event.Ending {
	return r.gatesFailed(fmt.Sprintf("the commit %s fails in a clean box", git.Short(r.head.Commit)), failed,
		"it needs something that is not committed, such as an ignored file or an edited dependency; "+
			"mend that or run again, or if that is intended pass --clean-run never")
}

// cleanRun runs the gates on the last commit in a box that has nothing an agent
// could write: no ignored file, no installed dependency and no cache.
func (r *run) cleanRun() (verdict link.Verdict, err error) {
	r.cleanRuns++
	r.noticef(event.Info, "Checking %s in a clean box", git.Short(r.head.Commit))
	scratch := r.State.Temp().Path("clean")
	defer func() { _ = folder.Dir(scratch).Remove() }()
	l, err := r.throwawayBox(event.RoleClean, fmt.Sprint(r.id, "-clean-", r.cleanRuns), folder.Dir(scratch))
	if err != nil {
		return verdict, err
	}
	reported := false
	handleClean := func(s *session) {
		r.handleThrowaway(s)
		link.Report.Handle(s.Server, func(v link.Verdict) (link.None, error) {
			verdict, reported = v, true
			return link.None{}, nil
		})
	}
	for !reported {
		var lost error
		again := false
		r.aside(func() {
			_, lost = r.runBox(l, link.JobClean, handleClean)
			again = !reported && lost != nil && r.tellOfLoss(lost) && r.awaitEngine(l.name)
		})
		if !reported && !again {
			return verdict, cmp.Or(lost, errors.New("the clean box gave no verdict"))
		}
	}
	return verdict, nil
}
