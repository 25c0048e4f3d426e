package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// traits are the ways in which an engine differs from a plain Docker.
type traits struct{ podman, rootless, selinux bool }

func detectTraits(info system.Info, version types.Version) (traits, error) {
	var features []string
	for _, option := range info.SecurityOptions { // such as "name=seccomp,profile=default"
		features = append(features, strings.Split(option, ",")...)
	}
	has := func(name string) bool { return slices.Contains(features, "name="+name) }
	isPodman := func(c types.ComponentVersion) bool { return c.Name == "Podman Engine" }
	if info.OSType != "linux" {
		return traits{}, problem.Failure("the engine runs %s containers", info.OSType).
			WithFix("switch it to Linux containers")
	}
	if has("userns") {
		return traits{}, problem.Failure("the engine remaps user ids (userns-remap), which ralph-box does not support").
			WithFix("set DOCKER_HOST to rootless Docker or Podman, " +
				"or remove userns-remap from the engine's daemon.json")
	}
	return traits{
		podman:   slices.ContainsFunc(version.Components, isPodman),
		rootless: has("rootless"),
		selinux:  has("selinux"),
	}, nil
}

// user returns the ids that the host's user has in a box. Rootless Docker has only one mapping, in which that user is
// root.
func (t traits) user(uid, gid int) (int, int) {
	if t.rootless && !t.podman {
		return 0, 0
	}
	return uid, gid
}

func (t traits) userNamespace(uid, gid int) container.UsernsMode {
	if t.rootless && t.podman && uid != 0 {
		return container.UsernsMode(fmt.Sprintf("keep-id:uid=%d,gid=%d", uid, gid))
	}
	return ""
}

func (t traits) securityOptions() []string {
	if t.selinux {
		// The only other way to let a box read a --mount is to relabel the user's files permanently.
		return []string{"no-new-privileges", "label=disable"}
	}
	return []string{"no-new-privileges"}
}

// environment blanks the proxy settings that Podman copies from its own
// environment into every container. They can hold a password.
func (t traits) environment() (env []string) {
	if t.podman {
		for _, name := range []string{"http_proxy=", "https_proxy=", "ftp_proxy=", "no_proxy="} {
			env = append(env, name, strings.ToUpper(name))
		}
	}
	return env
}
