package sandbox

import (
	"fmt"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"

	"github.com/ralph-box/ralph-box/mounts"
)

const (
	// projectLabel and ownerLabel are on every box and volume, with the values of Spec.Project and Spec.Owner.
	projectLabel = "ralph-box.project"
	ownerLabel   = "ralph-box.owner"
	// boxLabel is on a box and its services, with the value of Spec.Name.
	boxLabel = "ralph-box.box"
	hostname = "ralph-box"

	sharedMemory = 1 << 30 // browsers crash with the engine's default of 64 MB
)

// A Spec describes a box.
type Spec struct {
	Name     string // the container's; optional
	Project  string // boxes of one project may share volumes
	Owner    string // identifies the command that starts the box, so that Sweep can find it
	Image    string
	Guest    string   // a static Linux program on this machine, to be PID 1
	Args     []string // for the guest
	UID, GID int      // on the host
	Mounts   []mounts.Mount
	Limits   Limits
	Runtime  string // a container runtime, such as runsc; empty for the engine's default

	traits traits // of the engine; Start sets them
}

func (s Spec) config() *container.Config {
	return &container.Config{
		Image:       s.Image,
		Entrypoint:  []string{guestPath},
		Cmd:         s.Args,
		Env:         s.traits.environment(),
		User:        fmt.Sprintf("%d:%d", s.UID, s.GID),
		Hostname:    hostname,
		WorkingDir:  mounts.Workspace,
		Labels:      map[string]string{projectLabel: s.Project, ownerLabel: s.Owner, boxLabel: s.Name},
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},

		AttachStdin:  true,
		AttachStdout: true,
		AttachStderr: true,
		OpenStdin:    true,
		StdinOnce:    true, // the guest reads end-of-file when this process has gone
	}
}

func (s Spec) hostConfig(guestVolume string) *container.HostConfig {
	list := []mount.Mount{guestMount(guestVolume, true)}
	for _, m := range s.Mounts {
		if m.Volume != "" {
			list = append(list, s.volumeMount(m, m.Target))
			continue
		}
		// An unnamed volume is on disk, allows programs, takes its permissions
		// from the image, and is removed with the container.
		kind := mount.TypeVolume
		if m.Source != "" {
			kind = mount.TypeBind
		}
		list = append(list, mount.Mount{Type: kind, Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly})
	}
	if s.needsAccountsVolume() {
		list = append(list, mount.Mount{Type: mount.TypeVolume, Target: accountsDir})
	}
	return &container.HostConfig{
		NetworkMode:    network.NetworkNone,
		ExtraHosts:     []string{hostname + ":127.0.0.1"},
		CapDrop:        []string{"ALL"},
		SecurityOpt:    s.traits.securityOptions(),
		UsernsMode:     s.traits.userNamespace(s.UID, s.GID),
		ReadonlyRootfs: true,
		Mounts:         list,
		Init:           new(false), // the guest must be PID 1, whatever the engine's default
		AutoRemove:     true,
		Runtime:        s.Runtime,
		LogConfig:      container.LogConfig{Type: "none"}, // otherwise the engine would log the link's traffic
		ShmSize:        sharedMemory,
		Resources: container.Resources{
			Memory:     s.Limits.MemoryBytes,
			MemorySwap: s.Limits.MemoryBytes,
			PidsLimit:  &s.Limits.Processes,
			NanoCPUs:   int64(s.Limits.CPUs * 1e9),
		},
	}
}
