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

// StartService starts a service beside the box, under limits as large as the
// box's own. Like Start, it is not cut short by ctx.
func (b *Box) StartService(ctx context.Context, s Service) (*Sidecar, error) {
	lasting := context.WithoutCancel(ctx)
	ctx, cancel := context.WithTimeout(lasting, startTimeout)
	defer cancel()
	b.adding.Lock()
	defer b.adding.Unlock()

	e := b.engine
	image, err := e.client.ImageInspect(ctx, s.Image)
	if err != nil {
		return nil, problem.Failure("the image of the service %s cannot be used: %v", s.Name, err).WithFix("check `docker pull %s`", s.Image)
	}
	var program []string
	sidecar := &Sidecar{container: &Box{engine: e}}
	if c := image.Config; c != nil {
		if len(s.Command) == 0 {
			s.Command = c.Cmd
		}
		program = c.Entrypoint
		for name := range c.ExposedPorts {
			if port, err := strconv.Atoi(strings.TrimSuffix(name, "/tcp")); err == nil {
				sidecar.ports = append(sidecar.ports, port)
			}
		}
		slices.Sort(sidecar.ports)
	}
	if program = slices.Concat(program, s.Command); len(program) == 0 {
		return nil, problem.Usage("the image %s names no program to run", s.Image).WithFix("give the service %s a command", s.Name)
	}

	created, err := e.client.ContainerCreate(ctx, b.serviceConfig(s, program), b.serviceHostConfig(), nil, nil, "")
	if err != nil {
		return nil, problem.Failure("the engine could not create the service %s: %v", s.Name, err).WithFix("check that `docker run --rm %s` works", s.Image)
	}
	c := sidecar.container
	c.ID = created.ID
	if err := c.attach(lasting); err != nil {
		return nil, errors.Join(fmt.Errorf("attach to the service %s: %w", s.Name, err), e.remove(ctx, c.ID))
	}
	_ = c.stdout.Close() // the guest passes all on as standard error
	if err := e.client.ContainerStart(ctx, c.ID, container.StartOptions{}); err != nil {
		_, _ = c.Remove()
		return nil, problem.Failure("the engine could not start the service %s: %v", s.Name, err).WithFix("check that `docker run --rm %s` works", s.Image)
	}
	b.services = append(b.services, c)
	return sidecar, nil
}

// serviceConfig puts the guest in front of the image's program, which would
// not notice that its standard input has closed.
func (b *Box) serviceConfig(s Service, program []string) *container.Config {
	c := b.spec.config()
	c.Image, c.Cmd, c.Env = s.Image, append([]string{"inside", "service"}, program...), append(c.Env, s.Env...)
	c.User, c.WorkingDir, c.Hostname = "", "", "" // the image's own, and the box's name
	c.Labels[serviceLabel] = s.Name
	return c
}

func (b *Box) serviceHostConfig() *container.HostConfig {
	c := b.spec.hostConfig(b.guest)
	c.NetworkMode, c.ExtraHosts = container.NetworkMode("container:"+b.ID), nil
	c.Mounts, c.ReadonlyRootfs = []mount.Mount{guestMount(b.guest, true)}, false
	c.CapAdd, c.UsernsMode = serviceCapabilities, "" // keep-id would replace the image's user
	return c
}

// removeServices goes before the box's own removal, which Podman refuses while
// a container shares its network.
func (b *Box) removeServices() (err error) {
	b.adding.Lock()
	defer b.adding.Unlock()
	for _, c := range b.services {
		_, failed := c.Remove()
		err = errors.Join(err, failed)
	}
	return err
}

// Exec runs a command in the service, without input or output.
func (s *Sidecar) Exec(ctx context.Context, args []string) (exitCode int, err error) {
	return s.container.Exec(ctx, Session{Command: args, Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard})
}

// Ended is closed when the service has ended and its Output is complete.
func (s *Sidecar) Ended() <-chan struct{} { return s.container.copied }

// Output returns the start and the end of what the service has printed so far.
func (s *Sidecar) Output() string { return s.container.stderr.String() }

// Ports returns the TCP ports that the image exposes, lowest first.
func (s *Sidecar) Ports() []int { return s.ports }
