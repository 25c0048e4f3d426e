package branch

import (
	"errors"

	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// CommitCheckout commits a tree of the user's own files, for `commit`, `pr` and `init`. The commit
// goes to the branch that is checked out, or to a new one named newBranch if that is protected.
// A repository's first commit stays where it is.
func (p *Position) CommitCheckout(tree, message, newBranch string) (string, error) {
	r, ctx := p.cmd.Repo, p.cmd.LastingCtx
	if err := p.CheckUnmoved(); err != nil {
		return "", err
	}
	err := refuseSecrets(p.cmd, p.Head.Commit, tree)
	if refusal, ok := errors.AsType[repo.Refusal](err); ok {
		return "", &event.Ending{Reason: event.Rejected, Message: string(refusal)}
	}
	if err != nil {
		return "", err
	}

	parent := p.Checkout.Commit
	commit, err := r.Commit(ctx, tree, parent, message)
	if err != nil {
		return "", err
	}
	if parent != "" {
		if err := p.SwitchIfNeeded(newBranch); err != nil {
			return "", err
		}
	}
	if err := r.Advance(ctx, p.Head.Branch, parent, commit); err != nil {
		return "", err
	}
	defer r.RefreshIndex(ctx)
	from := p.Head.Commit
	p.Head.Commit = commit
	return commit, r.FollowIndex(ctx, from, commit)
}

// SwitchIfNeeded takes the checkout to a new branch: the wanted one, or else one of this name if the
// checkout's own may get no commits.
func (p *Position) SwitchIfNeeded(name string) error {
	why := p.WhyNewBranch()
	switch {
	case p.Wanted != "" && p.Wanted != p.Head.Branch:
		name, why = p.Wanted, p.whyWanted()
	case p.MayCommit():
		return nil
	}
	name, err := p.cmd.Repo.StartBranch(p.cmd.LastingCtx, name, p.Head)
	if err != nil {
		return err
	}
	p.Head.Branch = name
	p.cmd.Emit(event.BranchCreated{Branch: name, Why: why})
	return nil
}
