package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	return r.onIndex(func() error { return stage(ctx, r.git, changes) })
}

// RefreshIndex spares scripts a false alarm: `git diff-index` takes a file for
// changed until the index has its new times.
func (r *Repo) RefreshIndex(ctx context.Context) {
	_ = r.git.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
}

// onIndex waits a little for the index, which an editor's `git status` takes
// whenever files change.
func (r *Repo) onIndex(write func() error) error {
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

// withIndex gives do an index of its own, which holds a commit or a tree. With none named
// it is a copy of the user's.
func (r *Repo) withIndex(ctx context.Context, tree string, do func(scratch git.Runner) error) error {
	temp, err := os.MkdirTemp("", "ralph-box-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	name := filepath.Join(temp, "index")
	scratch := r.git.WithEnv("GIT_INDEX_FILE=" + name)
	scratch.Config = append(slices.Clone(scratch.Config), "core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false")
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

// copyIndex keeps the file's time, by which git knows the entries that it cannot trust: those
// of files that may have changed again in the second in which they were added.
func (r *Repo) copyIndex(target string) error {
	source := filepath.Join(r.GitDir, "index")
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	data, readErr := os.ReadFile(source)
	if err := errors.Join(err, readErr); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(target, data, 0o600), os.Chtimes(target, info.ModTime(), info.ModTime()))
}

// patchTree returns a tree with changes made to it.
func (r *Repo) patchTree(ctx context.Context, tree string, changes []change) (patched string, err error) {
	err = r.withIndex(ctx, tree, func(scratch git.Runner) error {
		if err := stage(ctx, scratch, changes); err != nil {
			return err
		}
		patched, err = scratch.Output(ctx, "write-tree")
		return err
	})
	return patched, err
}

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
