package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// FollowIndex gives the user's index the changes between two commits, and
// leaves the rest of it alone.
func (r *Repo) FollowIndex(ctx context.Context, from, to string) error {
	changes, err := r.diff(ctx, from, to)
	if err != nil || len(changes) == 0 {
		return err
	}
	return r.stageForUser(ctx, changes)
}

// RefreshIndex updates the file times in the user's index. Until then `git diff-index`, which scripts use, takes a
// file with a new time for a changed one.
func (r *Repo) RefreshIndex(ctx context.Context) {
	_ = r.git.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
}

// stageForUser makes changes in the user's own index.
func (r *Repo) stageForUser(ctx context.Context, changes []change) error {
	return r.retryWhileIndexLocked(func() error { return stage(ctx, r.git, changes) })
}

// retryWhileIndexLocked repeats a write for a few seconds while the user's index is locked. An editor's `git status`
// locks it whenever files change.
func (r *Repo) retryWhileIndexLocked(write func() error) error {
	isLocked := func(err error) bool {
		failed, ok := errors.AsType[*git.Error](err)
		return ok && strings.Contains(failed.Stderr, "index.lock") && !isFullDisk(err)
	}
	err := write()
	for pause := 10 * time.Millisecond; isLocked(err) && pause < 3*time.Second; pause *= 2 {
		time.Sleep(pause)
		err = write()
	}
	if isLocked(err) {
		return problem.Failure("git's index is locked").
			WithFix("if no other git is running, remove %s; then run again", filepath.Join(r.GitDir, "index.lock"))
	}
	return err
}

// withIndex calls do with a git that uses a temporary index. That index holds a commit or a tree, or is a copy of the
// user's if tree is empty.
func (r *Repo) withIndex(ctx context.Context, tree string, do func(scratch git.Runner) error) error {
	temp, err := os.MkdirTemp("", "ralph-box-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	name := filepath.Join(temp, "index")
	scratch := r.git.WithEnv("GIT_INDEX_FILE=" + name)
	scratch = withConfig(scratch, "core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false")
	if tree != "" {
		err = scratch.Run(ctx, "read-tree", tree)
	} else {
		err = r.copyIndex(name)
	}
	if err != nil {
		return err
	}
	return do(scratch)
}

// copyIndex copies the user's index with its modification time. By that time git knows the entries that it cannot
// trust: those of files that may have changed again in the second in which they were added.
func (r *Repo) copyIndex(target string) error {
	source := filepath.Join(r.GitDir, "index")
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := os.WriteFile(target, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(target, info.ModTime(), info.ModTime())
}

// editTree loads a tree into a temporary index, calls edit, and returns the tree that results. An empty tree stands
// for the user's index.
func (r *Repo) editTree(ctx context.Context, tree string, edit func(scratch git.Runner) error) (string, error) {
	var edited string
	err := r.withIndex(ctx, tree, func(scratch git.Runner) (err error) {
		if err := edit(scratch); err != nil {
			return err
		}
		edited, err = scratch.Output(ctx, "write-tree")
		return err
	})
	return edited, err
}

// patchTree returns a tree with changes made to it.
func (r *Repo) patchTree(ctx context.Context, tree string, changes []change) (string, error) {
	return r.editTree(ctx, tree, func(scratch git.Runner) error { return stage(ctx, scratch, changes) })
}

// treeWithFiles returns a tree with the named files as they are in the working tree. An empty tree stands for the
// user's index.
func (r *Repo) treeWithFiles(ctx context.Context, tree string, names []string) (string, error) {
	return r.editTree(ctx, tree, func(scratch git.Runner) error { return r.addFiles(ctx, scratch, names) })
}

// stage makes changes in the index that g uses, and touches no file.
func stage(ctx context.Context, g git.Runner, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	records := make([]string, len(changes))
	for i, c := range changes {
		records[i] = fmt.Sprintf("%s %s\t%s", c.mode, c.id, c.name)
	}
	_, err := g.List(ctx, records, "update-index", "-z", "--index-info")
	return err
}
