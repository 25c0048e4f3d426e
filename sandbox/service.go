package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// serviceLabel marks a side container, with Service.Name as its value.
const serviceLabel = "ralph-box.service"

// serviceCapabilities let a stock database image take over its data folder and
// drop to its own user.
var serviceCapabilities = []string{"CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID"}

// A Service describes a side container, such as a database.
type Service struct {
	Name    string
	Image   string   // the engine must have it
	Command []string // replaces the image's command, and not its entrypoint
	Env     []string
}

// A Sidecar is a running service. It shares its box's loopback, sees none of
// its files, and ends with it.
type Sidecar struct {
	container *Box
	ports     []int
}

// StartService starts a service beside the box, under limits as large as the box's own. As with Start, cancelling ctx
// does not interrupt it.
func (b *Box) StartService(ctx context.Context, s Service) (*Sidecar, error) {
	uncancelled := context.WithoutCancel(ctx)
	ctx, cancel := context.WithTimeout(uncancelled, startTimeout)
	defer cancel()
	b.servicesMu.Lock()
	defer b.servicesMu.Unlock()

	e := b.engine
	program, ports, err := e.inspectService(ctx, s)
	if err != nil {
		return nil, err
	}
	created, err := e.client.ContainerCreate(ctx, b.serviceConfig(s, program), b.serviceHostConfig(), nil, nil, "")
	if err != nil {
		return nil, problem.Failure("the engine could not create the service %s: %v", s.Name, err).
			WithFix("check that `docker run --rm %s` works", s.Image)
	}
	c := &Box{ID: created.ID, engine: e}
	if err := c.attach(uncancelled); err != nil {
		return nil, e.removeAfter(ctx, c.ID, fmt.Errorf("attach to the service %s: %w", s.Name, err))
	}
	_ = c.stdout.Close() // the guest sends all of the service's output to standard error
	if err := e.client.ContainerStart(ctx, c.ID, container.StartOptions{}); err != nil {
		_, _ = c.Remove()
		return nil, problem.Failure("the engine could not start the service %s: %v", s.Name, err).
			WithFix("check that `docker run --rm %s` works", s.Image)
	}
	b.services = append(b.services, c)
	return &Sidecar{container: c, ports: ports}, nil
}

// inspectService returns the command line that a service is to run, and the TCP ports that its image exposes.
func (e *Engine) inspectService(ctx context.Context, s Service) (program []string, ports []int, err error) {
	image, err := e.client.ImageInspect(ctx, s.Image)
	if err != nil {
		return nil, nil, problem.Failure("the image of the service %s cannot be used: %v", s.Name, err).
			WithFix("check `docker pull %s`", s.Image)
	}
	program = s.Command
	if c := image.Config; c != nil {
		if len(program) == 0 {
			program = c.Cmd
		}
		program = slices.Concat(c.Entrypoint, program)
		for name := range c.ExposedPorts {
			if port, err := strconv.Atoi(strings.TrimSuffix(name, "/tcp")); err == nil {
				ports = append(ports, port)
			}
		}
		slices.Sort(ports)
	}
	if len(program) == 0 {
		return nil, nil, problem.Usage("the image %s names no program to run", s.Image).
			WithFix("give the service %s a command", s.Name)
	}
	return program, ports, nil
}

// serviceConfig puts the guest in front of the image's program, which would
// not notice that its standard input has closed.
func (b *Box) serviceConfig(s Service, program []string) *container.Config {
	c := b.spec.config()
	c.Image = s.Image
	c.Cmd = append([]string{"inside", "service"}, program...)
	c.Env = append(c.Env, s.Env...)
	c.User = ""       // the image's own
	c.WorkingDir = "" // the image's own
	c.Hostname = ""   // the box's, which comes with its network
	c.Labels[serviceLabel] = s.Name
	return c
}

func (b *Box) serviceHostConfig() *container.HostConfig {
	c := b.spec.hostConfig(b.guestVolume)
	c.NetworkMode = container.NetworkMode("container:" + b.ID)
	c.ExtraHosts = nil
	c.Mounts = []mount.Mount{guestMount(b.guestVolume, true)}
	c.ReadonlyRootfs = false
	c.CapAdd = serviceCapabilities
	c.UsernsMode = "" // keep-id would replace the image's user
	return c
}

// removeServices must come before the box's own removal, which Podman refuses while a container shares its network.
func (b *Box) removeServices() (err error) {
	b.servicesMu.Lock()
	defer b.servicesMu.Unlock()
	for _, c := range b.services {
		_, failed := c.Remove()
		err = errors.Join(err, failed)
	}
	return err
}

// Exec runs a command in the service, without input or output.
func (s *Sidecar) Exec(ctx context.Context, args []string) (exitCode int, err error) {
	session := Session{Command: args, Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard}
	return s.container.Exec(ctx, session)
}

// Ended is closed when the service has ended and its Output is complete.
func (s *Sidecar) Ended() <-chan struct{} { return s.container.outputDone }

// Output returns the start and the end of what the service has printed so far.
func (s *Sidecar) Output() string { return s.container.stderr.String() }

// Ports returns the TCP ports that the image exposes, lowest first.
func (s *Sidecar) Ports() []int { return s.ports }
