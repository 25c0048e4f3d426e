package repo

import (
	"context"
	"errors"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Restore brings what a saved commit changes into the working tree, wholly or
// not at all, and names the files. It leaves the index alone, and refuses work that
// changes a file for which isProtected is true. The files in leftOut stay as they are.
func (r *Repo) Restore(
	ctx context.Context, saved Saved, leftOut []string, isProtected func(name string) bool,
) ([]string, error) {
	head, err := r.Head(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := r.mergeOnto(ctx, head.Commit, saved, leftOut)
	if err != nil {
		return nil, err
	}
	records, err := r.git.List(ctx, nil, "diff-tree", "-r", "-z", "--no-renames", "--name-status",
		head.Commit, tree, "--")
	if err != nil || len(records) == 0 {
		return []string{}, err
	}
	var names []string
	added, removed := map[string]bool{}, map[string]bool{}
	for record := range slices.Chunk(records, 2) {
		status, name := record[0], record[1]
		names = append(names, name)
		added[name] = status == "A"
		removed[name] = status == "D"
	}
	if i := slices.IndexFunc(names, isProtected); i >= 0 {
		const cause = "nothing was restored, since the attempt changes %s, which your own tools would run"
		const fix = "read it with `git show %s`; if you trust it, take it with `git cherry-pick --no-commit %[1]s`"
		return nil, problem.Usage(cause, names[i]).WithFix(fix, saved.Ref)
	}
	dirty, err := r.dirtyTrackedFiles(ctx)
	if err != nil {
		return nil, err
	}
	var clashes []string
	for _, name := range names {
		if dirty[name] || added[name] && !r.hasRoomFor(name, removed) {
			clashes = append(clashes, name)
		}
	}
	if len(clashes) > 0 {
		const cause = "nothing was restored, since uncommitted or ignored files are in the way of %s"
		return nil, problem.Usage(cause, text.Line(text.List(clashes), 400)).
			WithFix("commit them, stash them or move them away, and restore again")
	}
	return names, r.applyDiff(ctx, r.git, head.Commit, tree)
}

// dirtyTrackedFiles returns the set of tracked files that have uncommitted changes.
func (r *Repo) dirtyTrackedFiles(ctx context.Context) (map[string]bool, error) {
	status, err := r.git.List(ctx, nil, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no",
		"--ignore-submodules")
	if err != nil {
		return nil, err
	}
	dirty := map[string]bool{}
	for _, entry := range status {
		dirty[entry[len("XY "):]] = true
	}
	return dirty, nil
}

// mergeOnto returns the tree that a cherry-pick of saved work onto head would give, but for the files in leftOut. It
// touches neither the user's index nor their files.
func (r *Repo) mergeOnto(ctx context.Context, head string, saved Saved, leftOut []string) (string, error) {
	parent, err := r.git.Output(ctx, "rev-parse", saved.Commit+"^")
	if err != nil {
		return "", err
	}
	changes, err := r.diff(ctx, parent, saved.Commit)
	if err != nil {
		return "", err
	}
	isLeftOut := func(c change) bool { return slices.Contains(leftOut, c.name) }
	work, err := r.patchTree(ctx, parent, slices.DeleteFunc(slices.Clone(changes), isLeftOut))
	if err != nil || parent == head {
		return work, err
	}
	return r.editTree(ctx, head, func(scratch git.Runner) error { return r.cherryPick(ctx, scratch, saved, work) })
}

// cherryPick merges a tree of saved work into a temporary index, and explains a conflict.
func (r *Repo) cherryPick(ctx context.Context, scratch git.Runner, saved Saved, tree string) error {
	err := r.applyDiff(ctx, scratch, saved.Commit+"^", tree, "--cached", "--3way")
	if _, failed := errors.AsType[*git.Error](err); !failed {
		return err
	}
	conflicts, _ := scratch.List(ctx, nil, "diff-files", "-z", "--name-only", "--diff-filter=U")
	if conflicts == nil {
		conflicts = saved.Files
	}
	files := text.Line(text.List(conflicts), 400)
	return problem.Usage("nothing was restored, since the attempt conflicts with later commits in %s", files).
		WithFix("merge it by hand with `git cherry-pick --no-commit %s`, "+
			"or see it as it was with `git worktree add ../attempt %[1]s`", saved.Ref)
}
