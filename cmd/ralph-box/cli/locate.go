package cli

import (
	"context"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// A location is a project and its state.
type location struct {
	repo  *repo.Repo
	root  folder.Dir
	state state.Project
}

// locate is openProject for the commands that need no settings, and so work
// while those are broken.
func locate(ctx context.Context) (l location, err error) {
	cwd, err := os.Getwd()
	if err != nil {
		return l, err
	}
	if l.repo, err = repo.Open(ctx, cwd); err != nil {
		return l, err
	}
	l.root, err = state.Root()
	l.state = state.Find(l.root, string(l.repo.Dir), l.repo.GitDir)
	return l, err
}
