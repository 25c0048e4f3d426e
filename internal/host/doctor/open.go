package doctor

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// OpenProject does what project.Open does, but goes on after each failure and returns it as a symptom. It checks trust
// too, without asking the user; trust says that they have granted it.
func OpenProject(ctx context.Context, flags *pflag.FlagSet, trust bool) (command.Options, Symptoms, error) {
	var o command.Options
	var s Symptoms
	cwd, err := os.Getwd()
	if err != nil {
		return o, s, err
	}
	o.Repo, s.Repo = repo.Open(ctx, cwd)
	if s.Repo != nil {
		o.Repo = &repo.Repo{Dir: folder.Dir(cwd)}
	}
	o.StateRoot, s.State = state.Root()
	o.State = state.Find(o.StateRoot, string(o.Repo.Dir), o.Repo.GitDir)
	o.Config, s.Config = config.Load(o.Repo.Dir, cwd, flags)
	// A ledger that cannot be opened has a check of its own.
	_ = planstore.Choose(&o.Config, o.Repo.Dir, o.State, planstore.NeedNext)
	if s.Config == nil {
		o.Dockerfile, s.Config = project.Dockerfile(o.Repo.Dir, o.Config)
	}
	project.ReadWorkflow(&o)
	s.Trust = s.State
	if s.Config == nil && s.State == nil {
		s.Trust = project.RequireTrust(o, trust)
		project.UseTrustedWorkflow(&o)
	}
	return o, s, nil
}
