package run

import (
	"context"
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/sandbox"
	"github.com/ralph-box/ralph-box/sandbox/kube"
)

// An engine is where boxes run.
type engine interface {
	String() string
	Arch() string
	Check(limits sandbox.Limits, runtime string) error
	// start fills in what the event tells of the box.
	start(ctx context.Context, spec sandbox.Spec, told *event.BoxStarted) (b box, warnings []string, err error)
	// Discard removes one box by its name, and Sweep all of an owner's.
	Discard(ctx context.Context, name string) error
	Sweep(ctx context.Context, owner string) error
	Close() error
}

// docker is the one engine that can build images.
type docker struct{ *sandbox.Engine }

func (d docker) start(ctx context.Context, spec sandbox.Spec, told *event.BoxStarted) (box, []string, error) {
	b, err := d.Start(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	told.Container, told.UID, told.MemoryBytes, told.Processes = b.ID, b.UID, b.Limits.MemoryBytes, b.Limits.Processes
	return b, b.Warnings, nil
}

type cluster struct{ *kube.Cluster }

func (c cluster) start(ctx context.Context, spec sandbox.Spec, told *event.BoxStarted) (box, []string, error) {
	pod, err := c.Start(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	told.Container, told.UID, told.MemoryBytes = pod.Name, pod.UID, pod.Limits.MemoryBytes
	return pod, nil, nil
}

// podMargin lets a run end its pods before their deadline does.
const podMargin = 10 * time.Minute

// dial connects, and touches no box.
func (r *run) dial() error {
	c := r.Config
	if c.Engine == config.EngineDocker {
		connected, err := sandbox.Connect(r.stopping)
		if err == nil {
			r.engine = docker{connected}
		}
		return err
	}
	switch {
	case c.Image.Ref == "":
		return problem.Usage("a cluster needs an image that it can pull").WithFix("make one with `ralph-box image build --push REF`, and pass --image REF")
	case len(c.Services) > 0:
		return problem.Usage("the service %s cannot run in a restricted pod", c.Services[0].Name).WithFix("start it from .ralph/init.sh, or use Docker")
	case len(c.Mounts) > 0:
		return problem.Usage("a pod cannot mount %s", c.Mounts[0].Source).WithFix("put those files in the image, or name them in show_files")
	}
	options := kube.Options{Namespace: c.Namespace, OpenNetwork: c.OpenNetwork}
	if c.MaxTime > 0 {
		options.Deadline = c.MaxTime + podMargin
	}
	connected, err := kube.Connect(r.stopping, options)
	if err != nil {
		return err
	}
	if r.engine = (cluster{connected}); c.OpenNetwork {
		r.noticef(event.Warning, "With --allow-open-network, nothing shows that the cluster closes a box's network; it may reach whatever a pod can")
	}
	return nil
}

// connect also removes any box that an earlier run left.
func (r *run) connect() (err error) {
	if r.engine != nil || r.noEngine != nil || r.Config.Engine == config.EngineNone {
		return r.noEngine
	}
	defer func() { r.noEngine = err }()
	if err := r.dial(); err != nil {
		return err
	}
	if engine, isDocker := r.engine.(docker); isDocker && engine.IsRemote() && len(r.Config.Mounts) > 0 && r.Config.Workspace != config.WorkspaceMount {
		return problem.Usage("%s is to be mounted, but a remote engine cannot see this machine's folders", r.Config.Mounts[0].Source).
			WithFix("leave out --mount, and put those files in the image or name them in show_files")
	}
	owner, err := r.owner()
	if err != nil {
		return err
	}
	return r.engine.Sweep(r.stopping, owner)
}

// owner tells this command's boxes from those of others that run beside it.
func (r *run) owner() (string, error) {
	id, err := r.State.ID()
	if r.visiting && r.workspace != nil {
		id = fmt.Sprint(id, "-", r.workspace.Number)
	}
	return id, err
}

func (r *run) isSealed() bool { return r.Config.Engine != config.EngineNone }

func (r *run) startContainer(spec sandbox.Spec, role event.Role) (box, error) {
	started := event.BoxStarted{Image: spec.Image, ImageGiven: r.Config.Image.Ref != "", Network: string(r.Config.Network), Clean: role == event.RoleClean, Role: role}
	if role.IsBlind() {
		started.Network = string(proxy.None)
	}
	b, warnings, err := r.engine.start(r.stopping, spec, &started)
	if err != nil {
		return nil, err
	}
	r.emit(started)
	for _, warning := range warnings {
		r.noticef(event.Warning, "The engine says: %s", text.Line(warning, 300))
	}
	return b, nil
}
