package run

import (
	"cmp"
	"context"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// LintFix runs the fixers on the working tree, and stages what they change. It
// returns an *event.Ending unless the format and lint gates then pass.
func LintFix(ctx context.Context, o Options, files link.Tidy) error {
	r := newVisit(ctx, o)
	r.selection.tidy, r.afterVisit = files, r.stageFixes
	return r.visitGates()
}

func (r *run) stageFixes() error {
	if len(r.checkResults) == 0 {
		return &event.Ending{
			Reason: event.GatesFailed, Message: "the project has no format or lint gate, so nothing has been checked",
			Fix: "name one, with run: and fix:, under gates: in .ralph/config.yaml",
		}
	}
	now, err := r.Repo.HeadIfAny(r.lasting)
	if err != nil {
		return err
	}
	if now != r.checkout {
		return errCheckoutChanged
	}
	after := cmp.Or(r.handedBack, r.given.Tree)
	failed := r.checkResults.Blocking()
	fixed := event.LintFixed{Remaining: failed.Names()}
	if fixed.Staged, fixed.Unstaged, err = r.Repo.StageFixes(r.lasting, r.head.Commit, r.given.Tree, after, r.notApplied); err != nil {
		return err
	}
	if r.emit(fixed); failed != nil {
		return r.gatesFailed("not all could be fixed", failed, "mend the rest, or let the agent try with `ralph-box gates --fix`")
	}
	return nil
}
