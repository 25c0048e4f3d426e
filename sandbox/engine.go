// Package sandbox runs a box, from its creation to its removal, on an engine with Docker's API or as a plain process.
// Package kube does the same on Kubernetes.
//
// A box in a container has no network, no capabilities and a read-only root. Its first process is the guest: a Linux
// build of ralph-box that the host copies in. The guest ends when its standard input closes, and the container then
// removes itself, so a box cannot outlive the process that started it.
//
// Engine.Start in box.go is the place to begin. spec.go has the container's settings, and traits.go the differences
// between Docker, rootless Docker and Podman.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/configfile"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// connectTimeout leaves room for ssh to log in.
const connectTimeout = 30 * time.Second

// maxStarting limits how many boxes start at once. Above ten logins at once, sshd drops some.
const maxStarting = 4

// Engine is a connection to Docker, or to another engine with its API.
type Engine struct {
	client  *client.Client
	config  *configfile.ConfigFile
	info    system.Info
	address string
	traits
	starting chan struct{} // a semaphore of size maxStarting
}

// Connect finds the engine as the docker CLI does: by DOCKER_HOST, else DOCKER_CONTEXT, else the current context, else
// the default socket. If Docker has no socket, it takes Podman's.
func Connect(ctx context.Context) (*Engine, error) {
	settings, err := config.Load(config.Dir())
	if err != nil {
		return nil, problem.Failure("docker's own config cannot be read: %v", err).
			WithFix("correct or remove that file")
	}
	api, address, err := newClient(settings)
	if err != nil {
		return nil, problem.Failure("the engine's address is unusable: %v", err).
			WithFix("correct DOCKER_HOST or DOCKER_CONTEXT, or choose a context with `docker context use`")
	}

	e := &Engine{client: api, config: settings, address: address, starting: make(chan struct{}, maxStarting)}
	if err := e.inspect(ctx); err != nil {
		api.Close()
		return nil, err
	}
	return e, nil
}

// inspect asks the engine what it is, and refuses one that cannot run a box.
func (e *Engine) inspect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	info, err := e.client.Info(ctx)
	if err != nil {
		return e.noAnswer(err)
	}
	version, err := e.client.ServerVersion(ctx)
	if err != nil {
		return e.noAnswer(err)
	}
	e.info = info
	e.traits, err = detectTraits(info, version)
	return err
}

func (e *Engine) noAnswer(err error) error {
	return problem.Failure("no container engine answers at %s: %s", e.address, text.Line(err.Error(), 300)).
		WithFix("start Docker and check `docker info`, or start podman.socket, or set DOCKER_HOST; " +
			"on a machine that is itself a sandbox, pass --engine none")
}

// goArch translates what uname calls a CPU.
func goArch(machine string) string {
	switch {
	case machine == "x86_64":
		return "amd64"
	case machine == "aarch64":
		return "arm64"
	case strings.HasPrefix(machine, "armv"):
		return "arm"
	default:
		return machine
	}
}

func (e *Engine) String() string {
	return fmt.Sprintf("version %s at %s", e.info.ServerVersion, e.address)
}

// Client returns the connection, for building images.
func (e *Engine) Client() *client.Client { return e.client }

// Config returns the docker CLI's settings.
func (e *Engine) Config() *configfile.ConfigFile { return e.config }

// Arch returns the engine's CPU as a GOARCH.
func (e *Engine) Arch() string { return goArch(e.info.Architecture) }

// Close ends the connection.
func (e *Engine) Close() error { return e.client.Close() }

// IsRemote reports whether the engine is reached over ssh or TCP, and so may not have
// this machine's files.
func (e *Engine) IsRemote() bool { return !strings.HasPrefix(e.address, "unix://") }

// DataDir returns the folder in which the engine keeps its images, and whether this process can see that folder. If it
// cannot, the folder may be in a virtual machine, on another machine, or outside the container that this process is in.
func (e *Engine) DataDir() (dir string, isHere bool) {
	here, _ := os.Hostname()
	_, err := os.Stat(e.info.DockerRootDir)
	return e.info.DockerRootDir, err == nil && e.info.Name == here && !e.IsRemote()
}
