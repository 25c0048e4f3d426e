package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/problem"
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
	err := write()
	for pause := 10 * time.Millisecond; err != nil && pause < 3*time.Second; pause *= 2 {
		time.Sleep(pause)
		err = write()
	}
	if lock := filepath.Join(r.GitDir, "index.lock"); err != nil {
		if _, statErr := os.Lstat(lock); statErr == nil {
			return problem.Failure("git's index is locked").WithFix("if no other git is running, remove %s; then run again", lock)
		}
	}
	return err
}

func stage(ctx context.Context, g git.Runner, changes []change) error {
	records := make([]string, len(changes))
	for i, c := range changes {
		records[i] = fmt.Sprintf("%s %s\t%s", c.mode, c.id, c.name)
	}
	_, err := g.List(ctx, records, "update-index", "-z", "--index-info")
	return err
}
