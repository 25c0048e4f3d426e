package loop

import (
	"context"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// isRevert reports whether this attempt is the one in which git, and no agent, takes a feature out.
func (it *iteration) isRevert() bool { return it.task.Drop != nil && it.attempt.number == 1 }

// hasAgent is false for the iteration of `ralph-box drop`, which ends after its revert.
func (it *iteration) hasAgent() bool { return it.task.Drop == nil || it.task.Drop.HasAgent }

// revert takes the dropped feature's commits out of the files. It returns a *failure if later work conflicts.
func (it *iteration) revert(ctx context.Context) error {
	if !it.checkout.Workspace.CanMerge(ctx, it.checkout.Commit()) {
		return finalFailure("a revert needs git 2.38 or later in the box")
	}
	it.attempt.limit++ // the agent has all its attempts after this one
	conflicts, err := it.checkout.Revert(it.task.Drop.Commits)
	if err != nil {
		return err
	}
	it.merging.conflicts = conflicts
	if err := it.hostFiles.Restore(); err != nil {
		return err
	}
	result, err := it.checkout.Snapshot()
	if err != nil {
		return err
	}
	it.reverted = &verdict.Revert{Commits: it.task.Drop.Commits, Result: result, Conflicts: conflicts.Files}
	if len(conflicts.Files) == 0 {
		return nil
	}
	details := append([]string{text.Line(text.List(conflicts.Files), 400)}, conflicts.Unmarked...)
	return fixableFailure("the revert conflicts with later work in %s", text.Line(strings.Join(details, "; "), 1000))
}

// closeRevert frees what revert has kept for the verdict.
func (it *iteration) closeRevert() {
	if it.reverted != nil {
		it.reverted.Result.Close()
	}
}
