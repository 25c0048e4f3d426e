// Package status reads what is known of a project without disturbing a run: where it stands now, for
// `status`, and a run's events, for `logs`, `attach` and the report.
package status

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/grades"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Status is the output of `ralph-box status`. In its JSON, what has not happened yet is null.
type Status struct {
	Project string `json:"project"`
	Gone    bool   `json:"gone,omitempty"`    // the project's folder no longer exists
	Problem string `json:"problem,omitempty"` // why its config or, with --all, its ledger cannot be read

	Running bool         `json:"running"`
	Live    *Live        `json:"live"` // null while the run is starting
	Stop    control.Stop `json:"stop_requested,omitempty"`
	Notes   []string     `json:"notes"` // those that wait for the next prompt

	Plan        *plan.Counts `json:"plan"`
	PlanFile    string       `json:"plan_file"`
	PlanProblem string       `json:"plan_problem,omitempty"`
	// Branch holds the plan's work. If no branch does, BranchProblem explains that.
	Branch        string `json:"branch,omitempty"`
	BranchProblem string `json:"branch_problem,omitempty"`
	verify.Tally
	// Graded are the plan's done features that have a grade, in its order, and Grades counts them.
	Graded []grades.Work `json:"graded"`
	Grades event.Grades  `json:"grades"`
	Inbox  int           `json:"inbox"` // how many items need a person

	Started *ledger.TypedEvent[event.RunStarted] `json:"run_started"`
	// Finished belongs to the same run as Started, and so is null while that run lasts or if it crashed.
	Finished *ledger.TypedEvent[event.RunFinished]   `json:"run_finished"`
	Gates    *ledger.TypedEvent[event.GatesFinished] `json:"gates"`
	// OwesCleanRun means that there is accepted work that has not passed the gates in a clean box.
	OwesCleanRun bool `json:"owes_clean_run"`
	// Spent is by feature, over all runs.
	Spent map[string]event.Spent `json:"spent_by_feature"`

	waiting *ledger.TypedEvent[event.WatchWaiting]
}

// A Plan holds the plan's files as the settings name them. It is empty if the settings cannot be read.
type Plan struct {
	File      string
	Progress  string
	Unit      plan.Unit
	OpenPlans []string // those with open work, if there are several and none is named
	Chosen    bool     // File was given to this command, and so overrides the last run's
}

// Of reads a project's plan and ledger.
func Of(ctx context.Context, r *repo.Repo, project state.Project, configured Plan) (Status, error) {
	s, err := read(project)
	s.Project = string(r.Dir)
	// After a long run the costs and the plan are both slow to read, so they are read at the same time.
	spent := make(chan error)
	go func() { spent <- s.readSpent(project) }()
	p := s.readPlan(ctx, r, project, configured)
	spentErr := <-spent
	evidenceErr := s.readEvidence(ctx, r, project, p)
	return s, cmp.Or(err, spentErr, evidenceErr)
}

// All reads every project that has a state folder.
func All(ctx context.Context, root folder.Dir) []Status {
	all := []Status{}
	for _, project := range state.Projects(root) {
		s, err := read(project)
		spentErr := s.readSpent(project)
		if err := cmp.Or(err, spentErr); err != nil {
			s.Problem = err.Error()
		}
		if s.Project == "" { // it has never been locked
			s.Project = filepath.Base(string(project.Dir))
		} else if _, err := os.Stat(s.Project); err != nil {
			s.Gone = true
		} else {
			r, _ := repo.Open(ctx, s.Project) // without a repository, the plan is read from the folder
			if err := s.readEvidence(ctx, r, project, s.readPlan(ctx, r, project, Plan{})); err != nil {
				s.Problem = err.Error()
			}
		}
		all = append(all, s)
	}
	return all
}

// read fills in all of a status but the plan, the costs and the evidence.
func read(project state.Project) (Status, error) {
	holder, running := project.LockHolder()
	s := Status{Project: holder.Project, Running: running, Notes: []string{}, Graded: []grades.Work{}}
	mail := control.MailboxOf(project)
	for _, note := range mail.Notes() {
		s.Notes = append(s.Notes, note.Text)
	}
	for _, stop := range []control.Stop{control.StopAfterIteration, control.StopNow} {
		if running && mail.IsStopRequested(stop) {
			s.Stop = stop
		}
	}
	err := ledger.WithExisting(project.Ledger(), func(l *ledger.Ledger) error {
		return s.readLedger(l, LiveRun(project, l))
	})
	return s, err
}

func (s *Status) readSpent(project state.Project) error {
	return ledger.WithExisting(project.Ledger(), func(l *ledger.Ledger) (err error) {
		s.Spent, err = l.Spent("")
		delete(s.Spent, "")
		return err
	})
}

// readLedger reads as much as it can, and returns all the errors.
func (s *Status) readLedger(l *ledger.Ledger, liveRun string) error {
	var startedErr, finishedErr, gatesErr, owesErr, liveErr, waitingErr error
	s.Started, startedErr = ledger.Last[event.RunStarted](l)
	s.Finished, finishedErr = ledger.Last[event.RunFinished](l)
	s.Gates, gatesErr = ledger.Last[event.GatesFinished](l)
	s.waiting, waitingErr = ledger.Last[event.WatchWaiting](l)
	s.OwesCleanRun, owesErr = l.IsPending(ledger.CleanRun)
	if s.Started != nil {
		s.Project = cmp.Or(s.Project, s.Started.Payload.Project)
		if s.Finished != nil && s.Finished.Run != s.Started.Run {
			s.Finished = nil
		}
	}
	if liveRun != "" && s.Finished == nil {
		s.Live, liveErr = readLive(l, liveRun)
	}
	return errors.Join(startedErr, finishedErr, gatesErr, owesErr, liveErr, waitingErr)
}

// takeTickets is for a run with --issues, whose plan is on the forge. It gives the counts that the run last reported.
func (s *Status) takeTickets() {
	s.PlanFile = s.Started.Payload.PlanStore
	s.Plan = &s.Started.Payload.Counts
	if s.Finished != nil {
		s.Plan = &s.Finished.Payload.Counts
	} else if s.waiting != nil && s.waiting.Run == s.Started.Run {
		s.Plan = &s.waiting.Payload.Counts
	}
}

// readPlan returns the plan, or nil if it cannot be read. It prefers the last run's plan file to the
// configured one while that run is unfinished, and when the settings name no file that exists.
func (s *Status) readPlan(ctx context.Context, r *repo.Repo, project state.Project, configured Plan) *plan.Plan {
	dir := folder.Dir(s.Project)
	s.PlanFile = cmp.Or(configured.File, hostfiles.Folder+"/prd.json")
	if s.Started != nil && !configured.Chosen {
		_, err := hostfiles.Read(dir, s.PlanFile)
		if err != nil || configured.File == "" || s.Finished == nil {
			s.PlanFile = s.Started.Payload.Plan
		}
	}
	if s.PlanFile == "" {
		s.takeTickets()
		return nil
	}
	layout := hostfiles.Layout{Project: dir, Progress: configured.Progress, OpenPlans: configured.OpenPlans}
	layout = layout.WithPlan(s.PlanFile, configured.Unit)
	if s.Started != nil && s.Finished == nil && s.PlanFile == s.Started.Payload.Plan { // as the run reads it
		layout.Reading.Unit = s.Started.Payload.PlanUnit
		layout.Reading.Tag = s.Started.Payload.PlanTag
	}
	where := planstore.Project{Repo: r, State: project, Layout: layout}
	files := &hostfiles.Store{Layout: layout}
	err := ledger.WithExisting(project.Ledger(), func(l *ledger.Ledger) (err error) {
		var work planstore.Work
		where.Ledger = l
		if files, work, err = where.Files(ctx); err != nil {
			return err
		}
		s.Branch = cmp.Or(work.FoundOn, work.Checkout.Branch)
		if len(work.Lost) > 0 {
			s.Branch = ""
			s.BranchProblem = where.Notice(ctx, work)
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
