// Package box starts a command's boxes and serves their links. It decides what a box starts from (Source),
// where it runs (Engine) and what it can reach (network), and it runs one from start to removal (Runner).
// What a box is there to do is its caller's business.
package box

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
	"github.com/ralph-box/ralph-box/sandbox/kube"
)

// podMargin lets a run end its pods before their deadline does.
const podMargin = 10 * time.Minute

// A backend is Docker's API or a Kubernetes cluster.
type backend interface {
	String() string
	Arch() string
	Check(limits sandbox.Limits, runtime string) error
	start(ctx context.Context, spec sandbox.Spec) (started, error)
	// Discard removes one box by its name.
	Discard(ctx context.Context, name string) error
	// Sweep removes all the boxes of an owner.
	Sweep(ctx context.Context, owner string) error
	Close() error
}

// started is a new container, and what its backend says of it.
type started struct {
	sandbox.Running
	id       string
	uid      int
	limits   sandbox.Limits
	warnings []string
}

// docker is the one backend that can build images.
type docker struct{ *sandbox.Engine }

func (d docker) start(ctx context.Context, spec sandbox.Spec) (started, error) {
	b, err := d.Start(ctx, spec)
	if err != nil {
		return started{}, err
	}
	return started{Running: b, id: b.ID, uid: b.UID, limits: b.Limits, warnings: b.Warnings}, nil
}

type cluster struct{ *kube.Cluster }

func (c cluster) start(ctx context.Context, spec sandbox.Spec) (started, error) {
	pod, err := c.Start(ctx, spec)
	if err != nil {
		return started{}, err
	}
	limits := sandbox.Limits{MemoryBytes: pod.Limits.MemoryBytes} // a pod has no limit on processes
	return started{Running: pod, id: pod.Name, uid: pod.UID, limits: limits}, nil
}

// An Engine is where a command's boxes run. Under --engine none it connects to nothing.
type Engine struct {
	cmd        *command.Command
	backend    backend // nil until it is connected
	connectErr error
	// ownerSuffix tells this command's boxes from those of others that work on the project beside it.
	ownerSuffix string
	// spec is what all of the command's boxes have in common.
	spec sandbox.Spec
}

// NewEngine returns an engine that is not connected yet. Close must follow.
func NewEngine(cmd *command.Command) *Engine { return &Engine{cmd: cmd} }

// Close ends the connection, if there is one.
func (e *Engine) Close() {
	if e.backend != nil {
		e.backend.Close()
	}
}

// Dial connects, and touches no box.
func (e *Engine) Dial() error {
	if e.cmd.Config.Engine != config.EngineDocker {
		return e.dialCluster()
	}
	connected, err := sandbox.Connect(e.cmd.Ctx)
	if err != nil {
		return err
	}
	e.backend = docker{connected}
	return nil
}

func (e *Engine) dialCluster() error {
	c := e.cmd.Config
	switch {
	case c.Image.Ref == "":
		return problem.Usage("a cluster needs an image that it can pull").
			WithFix("make one with `ralph-box image build --push REF`, and pass --image REF")
	case len(c.Services) > 0:
		return problem.Usage("the service %s cannot run in a restricted pod", c.Services[0].Name).
			WithFix("start it from .ralph/init.sh, or use Docker")
	case len(c.Mounts) > 0:
		return problem.Usage("a pod cannot mount %s", c.Mounts[0].Source).
			WithFix("put those files in the image, or name them in show_files")
	}
	options := kube.Options{Namespace: c.Namespace, OpenNetwork: c.OpenNetwork}
	if c.MaxTime > 0 {
		options.Deadline = c.MaxTime + podMargin
	}
	connected, err := kube.Connect(e.cmd.Ctx, options)
	if err != nil {
		return err
	}
	e.backend = cluster{connected}
	if c.OpenNetwork {
		e.cmd.Warnf("With --allow-open-network, nothing shows that the cluster closes a box's network; " +
			"it may reach whatever a pod can")
	}
	return nil
}

// Connect connects for a run, and removes any box that an earlier run has left. A second call gives
// the first one's result.
func (e *Engine) Connect() error {
	if e.backend == nil && e.connectErr == nil && e.cmd.IsSealed() {
		e.connectErr = command.InOrder(e.Dial, e.checkMounts, e.sweep)
	}
	return e.connectErr
}

// ConnectFor is Connect for a command that works in a workspace, perhaps beside a run.
func (e *Engine) ConnectFor(w *state.Workspace) error {
	e.ownerSuffix = fmt.Sprint("-", w.Number)
	return e.Connect()
}

// ConnectForVerifier is Connect for the verifier, whose boxes and volumes are apart from the builders'.
func (e *Engine) ConnectForVerifier() error {
	if e.backend != nil || !e.cmd.IsSealed() {
		return nil
	}
	e.ownerSuffix = "-verify"
	if err := command.InOrder(e.Dial, e.prepareSpec); err != nil {
		return err
	}
	e.spec.Project = e.spec.Owner
	return e.sweep()
}

func (e *Engine) checkMounts() error {
	c := e.cmd.Config
	if !e.isRemoteDocker() || len(c.Mounts) == 0 || c.Workspace == config.WorkspaceMount {
		return nil
	}
	return problem.Usage("%s is to be mounted, but a remote engine cannot see this machine's folders",
		c.Mounts[0].Source).
		WithFix("leave out --mount, and put those files in the image or name them in show_files")
}

func (e *Engine) sweep() error {
	id, err := e.cmd.State.ID()
	if err != nil {
		return err
	}
	return e.backend.Sweep(e.cmd.Ctx, id+e.ownerSuffix)
}

func (e *Engine) isRemoteDocker() bool {
	d, isDocker := e.backend.(docker)
	return isDocker && d.IsRemote()
}

// IsRemote reports whether boxes are known to run on another machine.
func (e *Engine) IsRemote() bool {
	return e.cmd.Config.Engine == config.EngineKubernetes || e.isRemoteDocker()
}

// String names a connected engine and its version.
func (e *Engine) String() string { return e.backend.String() }

// DataDir returns the folder in which the engine keeps its images, or "" if that is not on this machine.
func (e *Engine) DataDir() string {
	if d, isDocker := e.backend.(docker); isDocker {
		if dir, isHere := d.DataDir(); isHere {
			return dir
		}
	}
	return ""
}

// Check refuses limits or a runtime that a connected engine cannot give.
func (e *Engine) Check() error { return e.backend.Check(e.limits(), e.cmd.Config.Runtime) }

func (e *Engine) limits() sandbox.Limits {
	c := e.cmd.Config
	return sandbox.Limits{MemoryBytes: c.Memory, Processes: int64(c.Processes), CPUs: c.CPUs}
}

// prepareSpec fills in all that the boxes have in common but the image.
func (e *Engine) prepareSpec() error {
	if err := e.Check(); err != nil {
		return err
	}
	progress := func(line string) { e.cmd.Emit(event.ImageProgress{Text: line}) }
	guest, err := images.Guest(e.cmd.Ctx, e.backend.Arch(), e.cmd.StateRoot.Path("guests"), progress)
	if err != nil {
		return err
	}
	project, err := e.cmd.State.ID()
	e.spec = sandbox.Spec{
		Args:    []string{"inside"},
		UID:     e.cmd.Repo.Owner.UID,
		GID:     e.cmd.Repo.Owner.GID,
		Limits:  e.limits(),
		Runtime: e.cmd.Config.Runtime,
		Guest:   guest,
		Project: project,
		Owner:   project + e.ownerSuffix,
	}
	return err
}

// MountPolicy returns what no box of a command may be given. Its Check method refuses settings that
// would give it anyway.
func MountPolicy(cmd *command.Command) mounts.Policy {
	policy := mounts.Policy{
		Project:   string(cmd.Repo.Dir),
		GitDirs:   []string{cmd.Repo.CommonDir, cmd.Repo.GitDir},
		Forbidden: []string{string(cmd.StateRoot)},
		Extra:     cmd.Config.Mounts,
		Sockets:   []string{"/var/run/docker.sock"},
	}
	return withSocket(policy, os.Getenv("DOCKER_HOST"))
}

// CheckPlaces refuses a project or mounts that would show a box too much, and makes the state folder.
func CheckPlaces(cmd *command.Command) error {
	if err := MountPolicy(cmd).Check(); err != nil {
		return err
	}
	return state.Make(cmd.State.Dir)
}

// mountPolicy also knows the socket that the engine has turned out to use.
func (e *Engine) mountPolicy() mounts.Policy {
	policy := MountPolicy(e.cmd)
	if d, isDocker := e.backend.(docker); isDocker {
		return withSocket(policy, d.Client().DaemonHost())
	}
	return policy
}

func withSocket(policy mounts.Policy, address string) mounts.Policy {
	if socket := strings.TrimPrefix(address, "unix://"); filepath.IsAbs(socket) {
		policy.Sockets = append(policy.Sockets, socket)
	}
	return policy
}
