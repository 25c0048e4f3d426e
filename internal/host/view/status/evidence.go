package status

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/grades"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/unmerged"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Evidence is what shows that a plan's done features were built.
type Evidence struct {
	Tally  verify.Tally
	Graded map[int]grades.Work // by the feature's position
}

// EvidenceOf reads how a plan's done features were graded, and how many of them are verified.
func EvidenceOf(project state.Project, p *plan.Plan) (found Evidence, err error) {
	err = withLedgerIfAny(project, func(l *ledger.Ledger) error {
		graded, err := grades.Read(l)
		if err != nil {
			return err
		}
		found.Graded = grades.OfPlan(graded, p)
		found.Tally, err = verify.TallyOf(l, p)
		return err
	})
	return found, err
}

// readEvidence counts the inbox's items, and reads the grades and the verified features. p is nil if the plan cannot
// be read.
func (s *Status) readEvidence(ctx context.Context, r *repo.Repo, project state.Project, p *plan.Plan) error {
	return withLedgerIfAny(project, func(l *ledger.Ledger) error {
		graded, err := grades.Read(l)
		if err != nil {
			return err
		}
		commits, err := unmerged.Find(ctx, r, l)
		if err != nil {
			return err
		}
		answers := control.MailboxOf(project).Answers(s.PlanFile, p)
		items, err := verify.Inbox{Ledger: l, Plan: p, Unmerged: commits, Answers: answers}.Items()
		s.Inbox = len(items)
		if err != nil || p == nil {
			return err
		}
		byPosition := grades.OfPlan(graded, p)
		for _, position := range slices.Sorted(maps.Keys(byPosition)) {
			s.Graded = append(s.Graded, byPosition[position])
			s.Grades.Add(byPosition[position].Grade, 1)
		}
		s.Tally, err = verify.TallyOf(l, p)
		return err
	})
}

// withLedgerIfAny calls use with the project's ledger, or with nil if it has none.
func withLedgerIfAny(project state.Project, use func(*ledger.Ledger) error) error {
	l, err := ledger.OpenExisting(project.Ledger())
	if errors.Is(err, ledger.ErrNone) {
		return use(nil)
	}
	if err != nil {
		return err
	}
	defer l.Close()
	return use(l)
}
