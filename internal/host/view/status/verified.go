package status

import (
	"errors"

	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Tally returns how much of a plan is verified.
func Tally(project state.Project, p *plan.Plan) (verify.Tally, error) {
	var s Status
	err := s.readVerified(project, p)
	return s.Tally, err
}

// readVerified counts the inbox's items and the verified features. p is nil if the plan cannot be read.
func (s *Status) readVerified(project state.Project, p *plan.Plan) error {
	l, err := ledger.OpenExisting(project.Ledger())
	if err == nil {
		defer l.Close()
	} else if !errors.Is(err, ledger.ErrNone) {
		return err
	}
	items, err := verify.Inbox{Ledger: l, Plan: p}.Items()
	s.Inbox = len(items)
	if err == nil && p != nil {
		s.Tally, err = verify.TallyOf(l, p)
	}
	return err
}
