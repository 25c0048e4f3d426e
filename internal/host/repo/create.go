package repo

import (
	"context"
	"errors"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
)

// IsOutside reports whether dir is in no repository at all. It is false for a repository that git refuses to use.
func IsOutside(ctx context.Context, dir string) bool {
	g := git.Runner{Dir: dir, Env: []string{"LC_ALL=C"}}
	err := g.Run(ctx, "rev-parse", "--git-dir")
	failed, ok := errors.AsType[*git.Error](err)
	return ok && strings.Contains(failed.Stderr, "not a git repository (or any")
}

// Create starts a repository in dir, on the user's default branch or else on main.
func Create(ctx context.Context, dir string) error {
	g := git.Runner{Dir: dir}
	if g.Run(ctx, "config", "--get", "init.defaultBranch") != nil {
		g.Config = []string{"init.defaultBranch=main"}
	}
	return g.Run(ctx, "init", "--quiet")
}
