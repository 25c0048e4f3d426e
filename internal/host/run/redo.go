package run

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

// redoOf returns nil unless the user has sent a feature back.
func (w *worker) redoOf(f plan.Feature) (*link.Redo, error) {
	wishes := control.MailboxOf(w.cmd.State).Wishes(control.WishRedo, w.cmd.Files.Plan, f)
	if wishes == nil || !f.InPlan() {
		return nil, nil
	}
	redo := &link.Redo{Comments: control.RedoComments(wishes)}
	commits, err := w.cmd.Repo.CommitsOf(w.cmd.LastingCtx, w.branch.Head.Commit, f)
	if err != nil {
		return nil, err
	}
	for _, c := range commits {
		redo.Commits = append(redo.Commits, c.Commit)
	}
	if commits == nil || !w.cmd.Repo.HasParent(w.cmd.LastingCtx, commits[0].Commit) {
		return redo, nil
	}
	redo.OwnTests, err = w.ownTests(commits)
	return redo, err
}

// ownTests returns the test files that a feature's commits have added, and that no other commit has changed.
func (w *worker) ownTests(commits []repo.CommitSummary) (own []string, err error) {
	r, ctx := w.cmd.Repo, w.cmd.LastingCtx
	for i, c := range commits {
		changed, err := r.Changed(ctx, c.Commit+"^", c.Commit)
		if err != nil {
			return nil, err
		}
		for _, name := range changed {
			if toolchains.IsTestFile(name) && !r.HasFile(ctx, c.Commit+"^", name) {
				own = append(own, name)
			}
		}
		beforeNext := w.branch.Head.Commit
		if i+1 < len(commits) {
			beforeNext = commits[i+1].Commit + "^"
		}
		byOthers, err := r.Changed(ctx, c.Commit, beforeNext)
		if err != nil {
			return nil, err
		}
		own = slices.DeleteFunc(own, func(name string) bool { return slices.Contains(byOthers, name) })
	}
	return own, nil
}

// askedChanges returns the comments on earlier work that the iteration's prompts have had, with secrets masked.
func (w *worker) askedChanges() (asked []string) {
	for _, comment := range control.RedoComments(w.notes) {
		asked = append(asked, w.cmd.Secrets.MaskString(comment))
	}
	return asked
}
