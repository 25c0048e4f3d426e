// Package status gathers what is known of a project without disturbing a run.
package status

import (
	"errors"
	"os"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/state"
)

// Status is the output of `ralph-box status`. What there has not been is null.
type Status struct {
	Project string `json:"project"`
	Running bool   `json:"running"`

	Plan        *plan.Counts `json:"plan"`
	PlanProblem string       `json:"plan_problem,omitempty"`

	Started *ledger.Past[event.RunStarted] `json:"run_started"`
	// Finished is of the same run, and so null while it lasts or if it crashed.
	Finished *ledger.Past[event.RunFinished]   `json:"run_finished"`
	Gates    *ledger.Past[event.GatesFinished] `json:"gates"`
	// OwesCleanRun means accepted work that no clean box has passed.
	OwesCleanRun bool `json:"owes_clean_run"`
}

// Of reads a project's plan and ledger.
func Of(layout owned.Layout, folder state.Project, gitDir string) (s Status, err error) {
	s = Status{Project: string(layout.Project), Running: folder.IsLocked(gitDir)}
	files := &owned.Store{Layout: layout}
	if _, missing := os.Stat(folder.Ledger()); missing == nil {
		err = s.readLedger(folder.Ledger(), files)
	}
	if p, err := files.ReadPlan(); err == nil {
		s.Plan = new(p.Counts())
	} else {
		s.PlanProblem = err.Error()
	}
	return s, err
}

func (s *Status) readLedger(path string, files *owned.Store) error {
	l, err := ledger.Open(path)
	if err != nil {
		return err
	}
	defer l.Close()
	// While a box has the project, the plan on disk may be the agent's version.
	lease, _, leaseErr := l.Lease()
	files.Held = lease.Held

	var errs [4]error
	s.Started, errs[0] = ledger.Last[event.RunStarted](l)
	s.Finished, errs[1] = ledger.Last[event.RunFinished](l)
	s.Gates, errs[2] = ledger.Last[event.GatesFinished](l)
	s.OwesCleanRun, errs[3] = l.Owes(ledger.CleanRun)
	if s.Finished != nil && s.Started != nil && s.Finished.Run != s.Started.Run {
		s.Finished = nil
	}
	return errors.Join(leaseErr, errors.Join(errs[:]...))
}
