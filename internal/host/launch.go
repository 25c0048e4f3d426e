package host

import (
	"io"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

// A box is where the loop runs, as seen from the link.
type box interface {
	io.ReadWriteCloser
	// Remove returns when nothing of the box is left.
	Remove() (sandbox.Exit, error)
}

// A launch is a box that is ready to start.
type launch struct {
	start                func() (box, error)
	dir, gitDir, history string // as the loop will see them
}

func (r *run) policy() mounts.Policy {
	p := mounts.Policy{
		Project: string(r.Repo.Dir), Private: string(r.State.Box()), GitDirs: []string{r.Repo.CommonDir, r.Repo.GitDir},
		Submodules: r.survey.Rules.Submodules, Forbidden: []string{string(r.StateRoot)},
	}
	if r.history != nil {
		p.History = r.history.Objects()
	}
	return p
}

// boxGitDir is the agent's git directory, as the host sees it.
func (r *run) boxGitDir() folder.Dir { return folder.Dir(r.State.Box().Path("git")) }

// prepareBox does the slow work, during which the project is still the user's.
func (r *run) prepareBox() (l launch, err error) {
	if r.history, err = r.Repo.History(r.stopping, r.State.History(), r.head.Commit); err != nil {
		return l, err
	}
	if r.engine == nil {
		return launch{
			start: startUnsealed,
			dir:   string(r.Repo.Dir), gitDir: string(r.boxGitDir()), history: r.history.Objects(),
		}, nil
	}

	spec := sandbox.Spec{Name: "ralph-box-" + r.id, Args: []string{"inside"}, UID: r.Repo.Owner.UID, GID: r.Repo.Owner.GID}
	if spec.Guest, err = images.Guest(r.stopping, r.engine.Arch(), r.StateRoot.Path("guests"), func(line string) {
		r.emit(event.ImageProgress{Text: line})
	}); err != nil {
		return l, err
	}
	if spec.Image, err = r.ensureImage(); err != nil {
		return l, err
	}
	if spec.Owner, err = r.State.ID(); err != nil {
		return l, err
	}
	view, err := r.policy().Prepare()
	if err != nil {
		return l, err
	}
	spec.Mounts = view.Mounts
	r.covers, err = openCovers(r.Repo.Dir, view.Mounts)
	return launch{
		start: func() (box, error) { return r.startContainer(spec) },
		dir:   mounts.Workspace, gitDir: view.GitDir, history: mounts.History,
	}, err
}

func (r *run) ensureImage() (string, error) {
	settings := r.Config.Image
	builder := images.Builder{
		Engine: r.engine.Client(), Config: r.engine.Config(), Network: settings.Network, Rebuild: r.Config.Rebuild,
		Progress: func(line string, detail bool) { r.emit(event.ImageProgress{Text: line, Detail: detail}) },
		Warn:     func(warning string) { r.noticef(event.Warning, "%s", warning) },
	}
	if settings.Ref != "" {
		return settings.Ref, builder.Pull(r.stopping, settings.Ref)
	}
	return builder.Ensure(r.stopping, images.Recipe{
		Name: settings.Name, Base: settings.Base, Agent: r.Config.Agent, Packages: settings.Packages, CACerts: settings.CACerts,
		Project: string(r.Repo.Dir), Tracked: r.survey.Tracked, Custom: r.Dockerfile,
	})
}

func (r *run) startContainer(spec sandbox.Spec) (box, error) {
	b, err := r.engine.Start(r.lasting, spec)
	if err != nil {
		return nil, err
	}
	r.emit(event.BoxStarted{Container: b.ID, Image: spec.Image, UID: spec.UID, MemoryBytes: b.Limits.MemoryBytes, Processes: b.Limits.Processes})
	for _, warning := range b.Warnings {
		r.noticef(event.Warning, "The engine says: %s", text.Line(warning, 300))
	}
	return b, nil
}

func (r *run) settings(l launch, shell bool) (link.Settings, error) {
	files, err := r.files.ForBox()
	c := r.Config
	return link.Settings{
		Shell: shell, Sealed: r.files.Sealed, Dir: l.dir, GitDir: l.gitDir, History: l.history,
		Rules: r.survey.Rules, Branch: r.head.Branch, Base: r.head.Commit,
		Files: files, PlanName: r.files.BoxName(c.Plan), ProgressName: r.files.BoxName(c.Progress),
		Agent: r.agent, PromptRules: r.promptRules, Gates: c.Gates, SkipGates: !c.Verify, KeepFailed: !c.Rollback,
		FixAttempts: c.FixAttempts, IterationTimeout: c.IterationTimeout, GateTimeout: c.GateTimeout, InitWait: c.InitWait,
	}, err
}
