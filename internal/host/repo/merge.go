package repo

import (
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// TryMerge merges two commits, and touches no file and no ref. The tree has markers where they conflict.
func (r *Repo) TryMerge(ctx context.Context, ours, theirs string) (tree string, _ worktree.Conflicts, _ error) {
	records, err := r.git.List(ctx, nil, "merge-tree", "--write-tree", "-z", "--name-only", ours, theirs)
	hasConflicts := git.IsNo(err)
	if err != nil && !hasConflicts || len(records) == 0 {
		return "", worktree.Conflicts{}, problem.Failure("git cannot try a merge: %v", err).
			WithFix("that needs git 2.38 or later")
	}
	conflicts := worktree.ReadConflicts(records[1:])
	conflicts.Sides = []string{ours, theirs}
	if hasConflicts && len(conflicts.Files) == 0 { // as when a folder was split in two
		conflicts.Files = []string{"."}
	}
	return records[0], conflicts, nil
}

// WithFilesOf returns a tree in which the named files are as a commit has them, or gone if it has not.
func (r *Repo) WithFilesOf(ctx context.Context, tree, commit string, names []string) (string, error) {
	changes, err := r.diff(ctx, tree, commit)
	if err != nil {
		return "", err
	}
	changes = slices.DeleteFunc(changes, func(c change) bool { return !slices.Contains(names, c.name) })
	return r.patchTree(ctx, tree, changes)
}

// IsSubmodule reports whether a path of a commit is a submodule.
func (r *Repo) IsSubmodule(ctx context.Context, commit, name string) bool {
	mode, _ := r.literalPaths().Output(ctx, "ls-tree", "--format=%(objectmode)", commit, "--", name)
	return mode == gitlinkMode
}

// ScratchCommit makes a commit that is never to be pushed, in ralph-box's name and with no signature.
func (r *Repo) ScratchCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return r.git.WithEnv(ownIdentity...).OutputWithInput(ctx, message, commitTreeArgs(tree, parents)...)
}
