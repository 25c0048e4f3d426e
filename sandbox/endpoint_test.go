package sandbox

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/docker/cli/cli/config"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEngineIsFoundAsTheCLIFindsIt(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"current", "named"} {
		path := fmt.Sprintf("contexts/meta/%x/meta.json", sha256.Sum256([]byte(name)))
		meta := fmt.Sprintf(`{"Name": %q, "Endpoints": {"docker": {"Host": "unix:///%[1]s.sock"}}}`, name)
		Files{path: meta}.Write(t, dir)
	}
	config.SetDir(dir)
	for _, c := range []struct{ current, context, host, want string }{
		{want: "unix:///var/run/docker.sock"},
		{current: "current", want: "unix:///current.sock"},
		{current: "current", context: "named", want: "unix:///named.sock"},
		{current: "current", context: "default", want: "unix:///var/run/docker.sock"},
		{current: "current", context: "named", host: "ssh://me@example.invalid", want: "ssh://me@example.invalid"},
	} {
		Files{"config.json": fmt.Sprintf(`{"currentContext": %q}`, c.current)}.Write(t, dir)
		t.Setenv("DOCKER_CONTEXT", c.context)
		t.Setenv("DOCKER_HOST", c.host)
		t.Setenv("DOCKER_TLS_VERIFY", "")
		settings, err := config.Load(dir)
		Must(t, err)
		endpoint, err := findEndpoint(settings, nil)
		Must(t, err)
		Equal(t, fmt.Sprint(c), endpoint.Host, c.want)
	}
}

func TestPodmanIsFoundWhenDockerIsAbsent(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_RUNTIME_DIR", dir)
	t.Setenv("DOCKER_TLS_VERIFY", "")
	for _, socket := range []string{"podman/podman.sock", "docker.sock"} {
		Files{socket: ""}.Write(t, dir)
		endpoint, err := endpointFromEnv("", defaultSockets()[1:]) // this machine may have the first
		Must(t, err)
		Equal(t, "engine", endpoint.Host, "unix://"+dir+"/"+socket)
	}
}

func TestVerifiedTLSNeverFallsBackToPlainHTTP(t *testing.T) {
	t.Setenv("DOCKER_TLS_VERIFY", "1")
	t.Setenv("DOCKER_CERT_PATH", t.TempDir())
	_, err := endpointFromEnv("tcp://127.0.0.1:2376", nil)
	Contains(t, fmt.Sprint(err), "no ca.pem")
}
