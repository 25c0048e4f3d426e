package host

import (
	"cmp"
	"context"
	"errors"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/worktree"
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
	if !git.IsID(r.seen.Tree) {
		return errors.New("the box did not say which files it was given")
	}
	after, err := r.withWork(func(work *worktree.Snapshot, _ bool) error {
		return r.Repo.Receive(r.lasting, r.head.Commit, work.Tree, work.Pack())
	})
	if err = cmp.Or(r.keepBranch(), err); err != nil {
		return err
	}
	failed := r.checkResults.Blocking()
	fixed := event.LintFixed{Remaining: failed.Names()}
	if fixed.Staged, fixed.Unstaged, err = r.Repo.StageFixes(r.lasting, r.head.Commit, r.seen.Tree, after); err != nil {
		return err
	}
	if r.emit(fixed); failed != nil {
		return r.gatesFailed("not all could be fixed", failed, "mend the rest, or let the agent try with `ralph-box gates --fix`")
	}
	return nil
}
