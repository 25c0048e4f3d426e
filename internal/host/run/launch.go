package run

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/verify/probe"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

type box = sandbox.Running

// A launch is a box that is ready to start.
type launch struct {
	start     func() (box, error)
	name      string // the container's
	spec      sandbox.Spec
	dir       string           // the checkout, as the loop will see it
	workspace *state.Workspace // nil for a box that leaves nothing to the next
	mounts.View
}

func (r *run) policy() mounts.Policy {
	p := mounts.Policy{
		Project: string(r.Repo.Dir), GitDirs: []string{r.Repo.CommonDir, r.Repo.GitDir}, Forbidden: []string{string(r.StateRoot)},
		Extra:   r.Config.Mounts,
		Sockets: []string{"/var/run/docker.sock", strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://")},
	}
	if engine, isDocker := r.engine.(docker); isDocker {
		p.Sockets = append(p.Sockets, strings.TrimPrefix(engine.Client().DaemonHost(), "unix://"))
	}
	p.Sockets = slices.DeleteFunc(p.Sockets, func(name string) bool { return !filepath.IsAbs(name) })
	return p
}

// tree is what a box's files start as: the working tree if it is given one, and else the run's commit.
func (r *run) tree() string { return cmp.Or(r.given.Tree, r.head.Commit) }

// prepareBoxes does the slow work that all of a command's boxes share.
func (r *run) prepareBoxes() error {
	r.openMemory()
	if err := inTurn(r.findProtected, r.copyExtras); err != nil || r.engine == nil {
		return err
	}
	r.warnOfExposure()
	return inTurn(r.prepareImage, r.openProxy)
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
	if r.spec.Project, err = r.State.ID(); err != nil {
		return err
	}
	r.spec.Owner, err = r.owner()
	return err
}

// container returns a box with a view. Any but the builder's has a role, and a
// name that tells it from the run's others.
func (r *run) container(view mounts.View, role event.Role, name string) launch {
	spec := r.spec
	if spec.Mounts = view.Mounts; name != "" {
		spec.Name = "ralph-box-" + name
	}
	return launch{start: func() (box, error) { return r.startContainer(spec, role) }, name: spec.Name, spec: spec, dir: mounts.Workspace, View: view}
}

func (r *run) settings(l launch, job link.Job) (s link.Settings, err error) {
	r.floor.Lock()
	defer r.floor.Unlock()
	c := r.Config
	if job.IsBlind() {
		return r.blindSettings(l, job), nil
	}
	if err := r.refreshBoxFiles(); err != nil {
		return s, err
	}
	s = link.Settings{
		Job: job, Sealed: r.isSealed(), Dir: l.dir, Kept: l.Kept, Cache: l.Cache, Image: r.spec.Image, AskTools: r.network == nil,
		Rules: r.survey.Rules, Branch: r.branchName(), Base: r.head.Commit, Zone: hostZone(),
		Files: r.boxFiles, PlanName: r.files.BoxName(c.Plan), ProgressName: r.files.BoxName(c.Progress),
		Protected: r.protected, Env: c.Env,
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
	if r.visiting && len(r.given.Changed) > 0 {
		s.Base, s.GivenTree = r.given.Base, r.given.Tree
	}
	if !job.IsThrowaway() {
		r.base, s.History = s.Base, r.keptHistory(l.workspace, s.Base)
	}
	switch job {
	case link.JobLoop:
		s.Parallel, s.Standing, s.SnapshotInterval = c.Parallel > 1, r.standing, c.SnapshotInterval
	case link.JobClean, link.JobServe:
		s.Agents, s.MemoryPath, s.Verifying.Serve = nil, "", c.Verifier.Serve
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
	s := link.Settings{Job: job, Sealed: r.isSealed(), Dir: l.dir, Kept: l.Kept, Zone: hostZone()}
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
