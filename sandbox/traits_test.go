package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/docker/cli/cli/config"
	"github.com/docker/docker/api/types/container"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/mounts"
)

// describeCreateRequest tries to start a box on a fake engine, which describes itself with info and refuses to create
// containers. It returns a summary of the container that was asked for, or the reason why none was.
func describeCreateRequest(t *testing.T, product, info string, spec Spec) string {
	t.Helper()
	asked := make(chan container.CreateRequest, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/_ping":
			w.Header().Set("Api-Version", "1.41")
		case "/v1.41/info":
			const common = `"OSType": "linux", "NCPU": 2, "DefaultRuntime": "runc", "Runtimes": {"runc": {}, ` +
				`"runsc": {}}`
			fmt.Fprintf(w, `{%s, %s}`, common, info)
		case "/v1.41/version":
			fmt.Fprintf(w, `{"Components": [{"Name": %q}]}`, product)
		case "/v1.41/containers/create":
			var c container.CreateRequest
			if err := json.NewDecoder(r.Body).Decode(&c); err != nil {
				t.Error(err)
			}
			asked <- c
			w.WriteHeader(http.StatusInternalServerError)
		default:
			t.Errorf("unexpected call: %s %s", r.Method, r.URL)
		}
	}))
	defer server.Close()
	dir := t.TempDir()
	config.SetDir(dir)
	t.Setenv("DOCKER_HOST", strings.Replace(server.URL, "http", "tcp", 1))
	t.Setenv("DOCKER_TLS_VERIFY", "")
	Files{"guest": ""}.Write(t, dir)
	spec.Guest = dir + "/guest"
	spec.UID = 1000
	spec.GID = 100
	spec.Mounts = []mounts.Mount{{Source: dir, Target: mounts.Workspace}}

	engine, err := Connect(context.Background())
	if err == nil {
		defer engine.Close()
		_, err = engine.Start(context.Background(), spec)
	}
	if len(asked) == 0 {
		return problem.From(err).Cause
	}
	c := <-asked
	_, warnings := engine.resolveLimits(spec.Limits)
	host := c.HostConfig
	return fmt.Sprintf("%s %q %v binds=%d cpus=%d runtime=%s warnings=%d",
		c.User, host.UsernsMode, host.SecurityOpt, len(host.Binds), host.NanoCPUs/1e9, host.Runtime, len(warnings))
}

func TestEachEngineIsAskedInItsOwnWay(t *testing.T) {
	const docker, podman = "Engine", "Podman Engine"
	const plain = `"CgroupVersion": "2"`
	const rootless = `"SecurityOptions": ["name=seccomp,profile=default", "name=rootless"]`
	one := Spec{Limits: Limits{CPUs: 1}}
	for _, c := range []struct {
		product, info string
		spec          Spec
		want          string
	}{
		{docker, plain, one, `1000:100 "" [no-new-privileges] binds=0 cpus=1 runtime= warnings=0`},
		{docker, rootless, one, `0:0 "" [no-new-privileges] binds=0 cpus=1 runtime= warnings=0`},
		{docker, rootless + `, "CgroupDriver": "none"`, one, "cpus=0 runtime= warnings=1"},
		{docker, `"SecurityOptions": ["name=selinux"]`, one, `1000:100 "" [no-new-privileges label=disable] binds=0`},
		{docker, `"SecurityOptions": ["name=userns"]`, one, "userns-remap"},
		{podman, plain, one, `1000:100 "" `},
		{podman, rootless, one, `1000:100 "keep-id:uid=1000,gid=100" `},
		{podman, rootless + `, "CgroupVersion": "1"`, one, "warnings=1"},
		{docker, plain, Spec{Limits: Limits{CPUs: 2.5}}, "the engine has 2"},
		{docker, plain, Spec{Runtime: "runsc"}, "runtime=runsc"},
		{docker, plain, Spec{Runtime: "io.containerd.kata.v2"}, "runtime=io.containerd.kata.v2"},
		{docker, plain, Spec{Runtime: "kata"}, "no runtime named kata"},
		{podman, plain, Spec{Runtime: "runsc"}, "cannot be asked for runsc"},
	} {
		Contains(t, describeCreateRequest(t, c.product, c.info, c.spec), c.want)
	}
}
