// Package project finds the project that a command is run in: its repository, its state folder and its settings. It
// also decides whether the user trusts what those settings ask for.
package project

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// A Location is where a project and its state are.
type Location struct {
	Repo      *repo.Repo
	StateRoot folder.Dir
	State     state.Project
}

// Locate finds the project around the current directory. It reads no settings, so it works while those are broken.
func Locate(ctx context.Context) (Location, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return Location{}, err
	}
	r, err := repo.Open(ctx, cwd)
	if err != nil {
		return Location{}, err
	}
	root, err := state.Root()
	if err != nil {
		return Location{}, err
	}
	return Location{Repo: r, StateRoot: root, State: state.Find(root, string(r.Dir), r.GitDir)}, nil
}

// Open finds the project around the current directory and reads its settings. It acts on none of them, because they may
// need trust. If no setting names a plan, need decides which it is.
func Open(ctx context.Context, flags *pflag.FlagSet, need planstore.Need) (command.Options, error) {
	here, err := Locate(ctx)
	if err != nil {
		return command.Options{}, err
	}
	o := command.Options{Repo: here.Repo, StateRoot: here.StateRoot, State: here.State}
	o.Config, err = LoadConfig(o.Repo.Dir, flags)
	if err != nil {
		return o, err
	}
	if err := planstore.Choose(&o.Config, o.Repo.Dir, o.State, need); err != nil {
		return o, err
	}
	o.Dockerfile, err = Dockerfile(o.Repo.Dir, o.Config)
	return o, err
}

// LoadConfig reads the settings of the project in dir. Paths in the flags are relative to the current directory.
func LoadConfig(dir folder.Dir, flags *pflag.FlagSet) (config.Config, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return config.Config{}, err
	}
	return config.Load(dir, cwd, flags)
}

// LoadConfigWith is LoadConfig as it would be if the project's config file had this content.
func LoadConfigWith(dir folder.Dir, flags *pflag.FlagSet, content []byte) (config.Config, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return config.Config{}, err
	}
	return config.LoadWith(dir, cwd, flags, content)
}

// Dockerfile returns the build context of .ralph/Dockerfile, or nil if these settings do not use one.
func Dockerfile(dir folder.Dir, c config.Config) (map[string][]byte, error) {
	if c.Engine == config.EngineNone || c.Image.Ref != "" {
		return nil, nil
	}
	return c.Layout(dir).Dockerfile()
}

// A PlanLocation is a project as the commands that only read or edit its plan see it.
type PlanLocation struct {
	Dir    folder.Dir
	Repo   *repo.Repo // nil outside a repository
	State  state.Project
	Config config.Config
}

// LocatePlan finds the project around the current directory and reads its settings. Unlike Open, it also works outside
// a repository, where the current directory is the project.
func LocatePlan(ctx context.Context, flags *pflag.FlagSet, need planstore.Need) (PlanLocation, error) {
	dir, r, err := findFolder(ctx)
	if err != nil {
		return PlanLocation{}, err
	}
	root, err := state.Root()
	if err != nil {
		return PlanLocation{}, err
	}
	l := PlanLocation{Dir: dir, Repo: r, State: state.ForProject(root, string(dir))}
	if r != nil {
		l.State = state.Find(root, string(dir), r.GitDir)
	}
	l.Config, err = LoadConfig(dir, flags)
	if err != nil {
		return l, err
	}
	err = planstore.Choose(&l.Config, dir, l.State, need)
	return l, err
}

// findFolder returns the repository around the current directory and its folder or, outside one, that directory.
func findFolder(ctx context.Context) (folder.Dir, *repo.Repo, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return "", nil, err
	}
	r, openErr := repo.Open(ctx, cwd)
	if openErr == nil {
		return r.Dir, r, nil
	}
	resolved, err := filepath.EvalSymlinks(cwd)
	if err != nil || !repo.IsOutside(ctx, cwd) {
		return "", nil, openErr
	}
	return folder.Dir(resolved), nil, nil
}
