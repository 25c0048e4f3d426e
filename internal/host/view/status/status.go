// Package status gathers what is known of a project without disturbing a run.
package status

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Status is the output of `ralph-box status`. What there has not been is null.
type Status struct {
	Project string `json:"project"`
	Gone    bool   `json:"gone,omitempty"`    // its folder is
	Problem string `json:"problem,omitempty"` // with its config or, among all projects, its ledger

	Running bool         `json:"running"`
	Live    *Live        `json:"live"` // null while the run is starting
	Stop    control.Stop `json:"stop_requested,omitempty"`
	Notes   []string     `json:"notes"` // that wait for a prompt

	Plan        *plan.Counts `json:"plan"`
	PlanFile    string       `json:"plan_file"`
	PlanProblem string       `json:"plan_problem,omitempty"`
	// Branch holds the plan's work. BranchProblem says so if none does.
	Branch        string `json:"branch,omitempty"`
	BranchProblem string `json:"branch_problem,omitempty"`
	verify.Tally
	Inbox int `json:"inbox"` // how many items need a person

	Started *ledger.Past[event.RunStarted] `json:"run_started"`
	// Finished is of the same run, and so null while it lasts or if it crashed.
	Finished *ledger.Past[event.RunFinished]   `json:"run_finished"`
	Gates    *ledger.Past[event.GatesFinished] `json:"gates"`
	// OwesCleanRun means accepted work that no clean box has passed.
	OwesCleanRun bool `json:"owes_clean_run"`
	// Spent is by feature, over all runs.
	Spent map[string]event.Spent `json:"spent_by_feature"`
}

// A Plan is the one that the settings name, if they could be read.
type Plan struct {
	File     string
	Progress string
	Chosen   bool // for this very command
}

// Of reads a project's plan and ledger.
func Of(ctx context.Context, r *repo.Repo, project state.Project, configured Plan) (Status, error) {
	s, err := read(project)
	s.Project = string(r.Dir)
	// After a long run, the costs and the plan are most of the work.
	spent := make(chan error)
	go func() { spent <- s.readSpent(project) }()
	p := s.readPlan(ctx, r, project, configured)
	err = cmp.Or(err, <-spent, s.readVerified(project, p))
	return s, err
}

// All reads every project that has a state folder.
func All(ctx context.Context, root folder.Dir) []Status {
	all := []Status{}
	for _, project := range state.Projects(root) {
		s, err := read(project)
		if err = cmp.Or(err, s.readSpent(project)); err != nil {
			s.Problem = err.Error()
		}
		if s.Project == "" { // it has never been locked
			s.Project = filepath.Base(string(project.Dir))
		} else if _, err := os.Stat(s.Project); err != nil {
			s.Gone = true
		} else {
			r, _ := repo.Open(ctx, s.Project) // without one, the plan is read as it lies
			if err := s.readVerified(project, s.readPlan(ctx, r, project, Plan{})); err != nil {
				s.Problem = err.Error()
			}
		}
		all = append(all, s)
	}
	return all
}

func read(project state.Project) (Status, error) {
	holder, running := project.Holder()
	s, mail := Status{Project: holder.Project, Running: running, Notes: []string{}}, control.MailboxOf(project)
	for _, note := range mail.Notes() {
		s.Notes = append(s.Notes, note.Text)
	}
	for _, stop := range []control.Stop{control.StopAfterIteration, control.StopNow} {
		if running && mail.IsAsked(stop) {
			s.Stop = stop
		}
	}
	err := ledger.IfAny(project.Ledger(), func(l *ledger.Ledger) error { return s.readLedger(l, LiveRun(project, l)) })
	return s, err
}

func (s *Status) readSpent(project state.Project) error {
	return ledger.IfAny(project.Ledger(), func(l *ledger.Ledger) (err error) {
		s.Spent, err = l.Spent("")
		delete(s.Spent, "")
		return err
	})
}

func (s *Status) readLedger(l *ledger.Ledger, liveRun string) error {

	var errs [5]error
	s.Started, errs[0] = ledger.Last[event.RunStarted](l)
	s.Finished, errs[1] = ledger.Last[event.RunFinished](l)
	s.Gates, errs[2] = ledger.Last[event.GatesFinished](l)
	s.OwesCleanRun, errs[3] = l.Owes(ledger.CleanRun)
	if s.Started != nil {
		s.Project = cmp.Or(s.Project, s.Started.Payload.Project)
		if s.Finished != nil && s.Finished.Run != s.Started.Run {
			s.Finished = nil
		}
	}
	if liveRun != "" && s.Finished == nil {
		s.Live, errs[4] = readLive(l, liveRun)
	}
	return errors.Join(errs[:]...)
}

// readPlan takes the last run's plan while that run is unfinished, and where the
// settings name none that exists.
func (s *Status) readPlan(ctx context.Context, r *repo.Repo, project state.Project, configured Plan) *plan.Plan {
	dir := folder.Dir(s.Project)
	s.PlanFile = cmp.Or(configured.File, hostfiles.Folder+"/prd.json")
	if s.Started != nil && !configured.Chosen {
		if _, missing := hostfiles.Read(dir, s.PlanFile); missing != nil || configured.File == "" || s.Finished == nil {
			s.PlanFile = s.Started.Payload.Plan
		}
	}
	where := planstore.Project{Repo: r, State: project, Layout: hostfiles.Layout{Project: dir, Plan: s.PlanFile, Progress: configured.Progress}}
	files := &hostfiles.Store{Layout: where.Layout}
	err := ledger.IfAny(project.Ledger(), func(l *ledger.Ledger) (err error) {
		var work planstore.Work
		where.Ledger = l
		if files, work, err = where.Files(ctx); err != nil {
			return err
		}
		s.Branch = cmp.Or(work.Holder, work.Checkout.Branch)
		if len(work.Lost) > 0 {
			s.Branch, s.BranchProblem = "", where.Remark(ctx, work)
		}
		return nil
	})
	var p *plan.Plan
	if err == nil {
		p, err = files.ReadPlan()
	}
	if err != nil {
		s.PlanProblem = err.Error()
		return nil
	}
	s.Plan = new(p.Counts())
	return p
}
