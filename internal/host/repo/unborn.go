package repo

import (
	"context"
)

const firstSubject = "chore: Start the history"

// StartHistory gives a branch that has no commit an empty one, made as the user
// would. The index and the files stay as they are.
func (r *Repo) StartHistory(ctx context.Context, branch string) (commit string, err error) {
	tree, err := r.emptyTree(ctx)
	if err != nil {
		return "", err
	}
	if commit, err = r.Commit(ctx, tree, "", firstSubject); err != nil {
		return "", err
	}
	return commit, r.git.Run(ctx, "update-ref", "-m", "ralph-box: start", branchPrefix+branch, commit, "")
}

// EmptyCommit makes a commit that has no file and is on no branch.
func (r *Repo) EmptyCommit(ctx context.Context) (string, error) {
	tree, err := r.emptyTree(ctx)
	if err != nil {
		return "", err
	}
	return r.git.WithEnv(ownIdentity...).OutputWithInput(ctx, firstSubject, "commit-tree", tree)
}

func (r *Repo) emptyTree(ctx context.Context) (string, error) { return r.git.Output(ctx, "mktree") }
