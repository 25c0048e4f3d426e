package box

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

const (
	// checkoutName is the folder that stands in for a box's /workspace under --engine none.
	checkoutName = "checkout"
	// enginePatience is how long an engine has to restart.
	enginePatience = 2 * time.Minute
)

// A Launch is a box that is ready to start.
type Launch struct {
	role event.Role   // "" for a box that builds or does a task
	spec sandbox.Spec // empty under --engine none
	view mounts.View
	// dir is the checkout, as the loop will see it.
	dir string
	// workspace is nil for a box that leaves nothing to the next.
	workspace *state.Workspace
}

// UnsealedCheckout returns the folder in which a workspace's box works under --engine none.
func UnsealedCheckout(w *state.Workspace) string { return w.Dir.Path(checkoutName) }

// Persistent returns a box in a workspace, whose files outlast it. On a cluster they do not.
func (e *Engine) Persistent(w *state.Workspace, name string) (l Launch, err error) {
	if !e.cmd.IsSealed() {
		l, err = unsealed(w.Dir)
	} else {
		// The uid is part of the volumes' name, since another user could not clear what this one leaves.
		var view mounts.View
		view, err = e.mountPolicy().Lasting(fmt.Sprint(w.Number, "-", e.spec.UID), name)
		l = e.container(view, "", name)
	}
	l.workspace = w
	return l, err
}

// Throwaway returns a box that starts with nothing from earlier boxes. Under --engine none it works in scratch.
func (e *Engine) Throwaway(role event.Role, name string, scratch folder.Dir) (Launch, error) {
	if !e.cmd.IsSealed() {
		return unsealed(scratch)
	}
	view, err := e.mountPolicy().Throwaway(name)
	return e.container(view, role, name), err
}

// Blind returns a box with an empty folder in the project's place, and an image that has only what the
// recipe asks for. Under --engine none it works in scratch.
func (e *Engine) Blind(role event.Role, name string, scratch folder.Dir, recipe images.Recipe) (Launch, error) {
	if !e.cmd.IsSealed() {
		return unsealed(scratch)
	}
	err := e.useImage(recipe)
	return e.container(mounts.Blind(name), role, name), err
}

func (e *Engine) container(view mounts.View, role event.Role, name string) Launch {
	spec := e.spec
	spec.Name = "ralph-box-" + name
	spec.Mounts = view.Mounts
	return Launch{role: role, spec: spec, view: view, dir: mounts.Workspace}
}

// unsealed returns a box that works below dir, and shares the user's own caches.
func unsealed(dir folder.Dir) (Launch, error) {
	l := Launch{dir: dir.Path(checkoutName), view: mounts.View{Kept: dir.Path("kept"), Cache: os.Getenv("HOME")}}
	return l, state.Make(folder.Dir(l.dir))
}

// start starts a box, and emits no event.
func (e *Engine) start(ctx context.Context, l Launch) (started, error) {
	if e.cmd.IsSealed() {
		return e.backend.start(ctx, l.spec)
	}
	env := forge.WithoutTokens(credential.Scrub(os.Environ()))
	env = append(env, "RALPH_NOTIFY_URL=", "SANITY_TOKEN=", "LINEAR_API_KEY=")
	process, err := e.cmd.StartProcess(env)
	return started{Running: process}, err
}

// reportStart tells the user of a new container.
func reportStart(cmd *command.Command, l Launch, container started) {
	network := cmd.Config.Network
	if l.role.IsBlind() {
		network = proxy.None
	}
	cmd.Emit(event.BoxStarted{
		Container:   container.id,
		Image:       l.spec.Image,
		ImageGiven:  cmd.Config.Image.Ref != "",
		UID:         container.uid,
		MemoryBytes: container.limits.MemoryBytes,
		Processes:   container.limits.Processes,
		Network:     string(network),
		Clean:       l.role == event.RoleClean,
		Role:        l.role,
	})
	for _, warning := range container.warnings {
		cmd.Warnf("The engine says: %s", text.Line(warning, 300))
	}
}

// AwaitRemoval removes the container of a lost box, and reports whether it is surely gone. If the
// engine has crashed, it waits for it to come back.
func (e *Engine) AwaitRemoval(cmd *command.Command, l Launch) bool {
	began := awake.Now()
	for tries := 0; e.backend.Discard(cmd.Ctx, l.spec.Name) != nil; tries++ {
		if tries == 0 {
			cmd.Warnf("Waiting up to %s for the engine to answer", text.Duration(enginePatience))
		}
		if awake.Since(began) > enginePatience || !command.Sleep(cmd.Ctx, time.Second) {
			return false
		}
	}
	return true
}
