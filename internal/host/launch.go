package host

import (
	"cmp"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/detect"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/gate"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/probe"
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
	start func() (box, error)
	name  string // the container's
	dir   string // the project, as the loop will see it
	mounts.View
}

func (r *run) policy() mounts.Policy {
	p := mounts.Policy{
		Project: string(r.Repo.Dir), Private: string(r.State.Box()), GitDirs: []string{r.Repo.CommonDir, r.Repo.GitDir},
		Submodules: r.survey.Rules.Submodules, Forbidden: []string{string(r.StateRoot)},
		Hidden: r.ignored.hidden, Extra: r.Config.Mounts,
		Sockets: []string{"/var/run/docker.sock", strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://")},
	}
	if engine, isDocker := r.engine.(docker); isDocker {
		p.Sockets = append(p.Sockets, strings.TrimPrefix(engine.Client().DaemonHost(), "unix://"))
	}
	p.Sockets = slices.DeleteFunc(p.Sockets, func(name string) bool { return !filepath.IsAbs(name) })
	if r.Config.Install != gate.Off {
		tree := gate.Tree{Names: slices.Sorted(slices.Values(r.survey.Tracked))}
		p.Dependencies, p.KeepCache, p.Image = detect.DependencyFolders(tree), detect.HasManifest(tree), r.spec.Image
		for _, entry := range r.survey.Ignored { // the host may have more than its manifests explain
			name, isFolder := strings.CutSuffix(entry, "/")
			if base := path.Base(name); isFolder && (base == "node_modules" || base == ".venv") && !slices.Contains(p.Dependencies, name) {
				p.Dependencies = append(p.Dependencies, name)
			}
		}
	}
	if r.history != nil {
		p.History, p.SubmoduleGitDirs = r.history.Objects(), r.history.Submodules
	}
	return p
}

// boxGitDir is the agent's git directory, as the host sees it.
func (r *run) boxGitDir() folder.Dir { return folder.Dir(r.State.Box().Path("git")) }

// prepareBox does the slow work, during which the project is still the user's.
func (r *run) prepareBox() (l launch, err error) {
	r.openMemory()
	if r.history, err = r.Repo.History(r.stopping, r.State.History(), r.head.Commit); err != nil {
		return l, err
	}
	if r.engine == nil {
		return launch{start: startUnsealed, dir: string(r.Repo.Dir), View: unsealedView(string(r.boxGitDir()), r.history.Objects())}, r.sortIgnored()
	}

	if err := r.prepareImage(); err != nil {
		return l, err
	}
	// A build can take minutes, in which the user may have added a secret file.
	now, err := r.Repo.Survey(r.stopping, r.head, r.files.Reserved())
	if r.survey.Ignored = now.Ignored; err != nil {
		return l, err
	}
	if err := r.sortIgnored(); err != nil {
		return l, err
	}
	if len(r.ignored.hidden) > 0 {
		r.noticef(event.Info, "Hidden from the box: %s; show_files in .ralph/config.yaml shows one", text.List(r.ignored.hidden))
	}
	if err := r.history.AddSubmodules(r.stopping); err != nil {
		r.noticef(event.Warning, "In the box, git will not work inside the submodule %s", text.Line(err.Error(), 400))
	}
	r.warnOfExposure()
	view, err := r.policy().Prepare()
	if err != nil {
		return l, err
	}
	r.covers, err = openCovers(r.Repo.Dir, view.Mounts)
	return r.container(view, "", ""), cmp.Or(err, r.openProxy())
}

// prepareSpec fills in all that the boxes have in common but the image.
func (r *run) prepareSpec() (err error) {
	r.spec = sandbox.Spec{
		Name: "ralph-box-" + r.id, Args: []string{"inside"}, UID: r.Repo.Owner.UID, GID: r.Repo.Owner.GID,
		Limits: sandbox.Limits{MemoryBytes: r.Config.Memory, Processes: int64(r.Config.Processes), CPUs: r.Config.CPUs}, Runtime: r.Config.Runtime,
	}
	if err := r.engine.Check(r.spec.Limits, r.spec.Runtime); err != nil {
		return err
	}
	if r.spec.Guest, err = images.Guest(r.stopping, r.engine.Arch(), r.StateRoot.Path("guests"), func(line string) {
		r.emit(event.ImageProgress{Text: line})
	}); err != nil {
		return err
	}
	r.spec.Owner, err = r.State.ID()
	return err
}

// container returns a box with a view. Any but the builder's has a role, and a
// name that tells it from the run's others.
func (r *run) container(view mounts.View, role event.Role, name string) launch {
	spec := r.spec
	if spec.Mounts = view.Mounts; name != "" {
		spec.Name = "ralph-box-" + name
	}
	return launch{start: func() (box, error) { return r.startContainer(spec, role) }, name: spec.Name, dir: mounts.Workspace, View: view}
}

func (r *run) settings(l launch, job link.Job) (s link.Settings, err error) {
	r.floor.Lock()
	defer r.floor.Unlock()
	c := r.Config
	if job.IsBlind() {
		return r.blindSettings(l, job), nil
	}
	if err := r.refreshGiven(); err != nil {
		return s, err
	}
	s = link.Settings{
		Job: job, Sealed: r.files.Sealed, Dir: l.dir, GitDir: l.GitDir, History: l.History, Cache: l.Cache, AskTools: r.network == nil,
		Guarded: r.guarded, Rules: r.survey.Rules, Branch: r.head.Branch, Base: r.head.Commit,
		Files: r.given, PlanName: r.files.BoxName(c.Plan), ProgressName: r.files.BoxName(c.Progress),
		AllowPaths: c.AllowPaths, Env: c.Env,
		Agents: r.agents, MemoryPath: r.memoryPath, StopWaiver: r.stopWaiver(), PromptRules: r.promptRules, KeepFailed: !c.Rollback, Mend: r.selection.Fix,
		FixAttempts: c.FixAttempts, IterationTimeout: c.IterationTimeout, IdleTimeout: c.IdleTimeout, InitWait: c.InitWait,
		Checks: link.Checks{
			Gates: c.Gates, Install: c.Install, Setup: c.Setup, Timeout: c.GateTimeout, Output: c.TestOutput,
			Skip: !c.Verify, Serial: c.Serial || r.serial, AutoFix: c.AutoFix, RequireTests: c.RequireTests,
			AllowKnown: c.Baseline == config.BaselineAllow, KnownBefore: r.known,
			TestOnly: r.selection.TestOnly, Quick: r.selection.Quick, Provisional: job == link.JobCheck,
			InstallOnly: r.selection.installOnly, Tidy: r.selection.tidy,
		},
	}
	for _, m := range l.Mounts {
		if name, inside := strings.CutPrefix(m.Target, l.dir+"/"); inside && m.Volume != "" {
			s.Volumes = append(s.Volumes, name)
		}
	}
	if !job.IsCopy() {
		r.base = s.Base
	}
	switch job {
	case link.JobLoop:
		s.Copy, s.Parallel, s.Standing, s.SnapshotInterval = r.files.Copy, c.Parallel > 1, r.standing, c.SnapshotInterval
	case link.JobClean, link.JobServe:
		s.Agents, s.Guarded, s.MemoryPath, s.Verifying.Serve = nil, nil, "", c.Verifier.Serve
	case link.JobInit:
		s.Brief = r.brief
		// An agent's tools may refuse to write over a file that it has not read.
		s.Files = slices.DeleteFunc(slices.Clone(s.Files), func(f folder.File) bool { return f.Name == r.brief.File() })
	case link.JobCheck:
		if s.PlanName, s.ProgressName = "", ""; !s.Mend {
			s.Agents = nil
		}
	}
	return s, nil
}

// blindSettings have nothing of the project's: no file, no variable, no memory.
func (r *run) blindSettings(l launch, job link.Job) link.Settings {
	s := link.Settings{Job: job, Sealed: r.files.Sealed, Dir: l.dir, GitDir: l.GitDir}
	if job == link.JobBrowse {
		s.Verifying.Chromium = probe.Flags(link.ProxyMark, link.ProfileMark)
	} else {
		s.Agents, s.IdleTimeout, s.IterationTimeout = r.agents, r.Config.IdleTimeout, r.Config.IterationTimeout
	}
	return s
}

func (r *run) stopWaiver() string {
	switch c := r.Config; {
	case !c.Verify:
		return "VERIFY_BEFORE_COMPLETE is false"
	case c.ForceExit:
		return "ANVIL_FORCE_EXIT is true"
	case !c.StopHook:
		return "ANVIL_REQUIRE_VERIFICATION is false"
	default:
		return ""
	}
}

// refreshGiven reads the host's files for the box. Outside a run, those that do
// not exist are not made.
func (r *run) refreshGiven() (err error) {
	if r.given, err = r.files.ForBox(); r.visiting {
		r.given = slices.DeleteFunc(r.given, func(f folder.File) bool { return f.Data == nil })
	}
	return err
}
