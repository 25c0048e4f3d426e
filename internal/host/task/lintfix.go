package task

import (
	"context"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// LintFix runs the fixers on the working tree, and stages what they change. It returns an *event.Ending
// unless the format and lint gates then pass.
func LintFix(ctx context.Context, o command.Options, files link.LintFixScope) error {
	t := New(ctx, o)
	defer t.Close()
	verdict, err := t.runGates(gateRun{fixers: files})
	if err != nil {
		return err
	}
	if len(verdict.Results) == 0 {
		return &event.Ending{
			Reason:  event.GatesFailed,
			Message: "the project has no format or lint gate, so nothing has been checked",
			Fix:     "name one, with run: and fix:, under gates: in .ralph/config.yaml",
		}
	}
	if err := t.Position.CheckUnmoved(); err != nil {
		return err
	}
	staged, unstaged, err := o.Repo.StageFixes(t.Cmd.LastingCtx,
		t.Position.Head.Commit, t.Source.UserTree.Tree, t.result.finalTree(), t.result.notApplied)
	if err != nil {
		return err
	}
	failed := verdict.Results.Blocking()
	t.Cmd.Emit(event.LintFixed{Staged: staged, Unstaged: unstaged, Remaining: failed.Names()})
	if failed != nil {
		return t.Source.GatesFailed("not all could be fixed", failed,
			"mend the rest, or let the agent try with `ralph-box gates --fix`")
	}
	return nil
}
