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

func traitsOf(info system.Info, version types.Version) (traits, error) {
	has := func(name string) bool {
		return slices.ContainsFunc(info.SecurityOptions, func(option string) bool {
			return slices.Contains(strings.Split(option, ","), "name="+name)
		})
	}
	if info.OSType != "linux" {
		return traits{}, problem.Failure("the engine runs %s containers", info.OSType).WithFix("switch it to Linux containers")
	}
	if has("userns") {
		return traits{}, problem.Failure("the engine remaps user ids (userns-remap), which ralph-box does not support").
			WithFix("set DOCKER_HOST to rootless Docker or Podman, or remove userns-remap from the engine's daemon.json")
	}
	return traits{
		podman:   slices.ContainsFunc(version.Components, func(c types.ComponentVersion) bool { return c.Name == "Podman Engine" }),
		rootless: has("rootless"),
		selinux:  has("selinux"),
	}, nil
}

// user returns who, in a box, is the given user of the host. Rootless Docker
// has one mapping only, in which its user is root.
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
	if t.selinux { // the other way to let a box into a --mount is to relabel the user's files for good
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
