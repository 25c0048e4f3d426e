// Package sandbox runs a box on a container engine, from creation to removal.
//
// A box has no network, no capabilities and a read-only root. It is tied to
// its standard input and removes itself, so it cannot outlive the process that
// started it.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/configfile"
	clicontext "github.com/docker/cli/cli/context"
	"github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
	"github.com/docker/cli/opts"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// connectTimeout leaves room for ssh to log in.
const connectTimeout = 30 * time.Second

// maxStarting stays below the ten logins at once after which sshd drops some.
const maxStarting = 4

// Engine is a connection to Docker, or to another engine with its API.
type Engine struct {
	client  *client.Client
	config  *configfile.ConfigFile
	info    system.Info
	address string
	traits
	starting chan struct{} // has a place for each box that may be starting
}

// Connect finds the engine as the docker CLI does: DOCKER_HOST, else
// DOCKER_CONTEXT, else the current context, else the usual socket. Where Docker
// has none, it takes Podman's.
func Connect(ctx context.Context) (*Engine, error) {
	settings, err := config.Load(config.Dir())
	if err != nil {
		return nil, problem.Failure("docker's own config cannot be read: %v", err).WithFix("correct or remove that file")
	}
	endpoint, err := findEndpoint(settings, usualSockets())
	var api *client.Client
	if err == nil {
		api, err = newClient(endpoint)
	}
	if err != nil {
		return nil, problem.Failure("the engine's address is unusable: %v", err).
			WithFix("correct DOCKER_HOST or DOCKER_CONTEXT, or choose a context with `docker context use`")
	}

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var version types.Version
	info, err := api.Info(ctx)
	if err == nil {
		version, err = api.ServerVersion(ctx)
	}
	if err != nil {
		api.Close()
		return nil, problem.Failure("no container engine answers at %s: %s", endpoint.Host, text.Line(err.Error(), 300)).
			WithFix("start Docker and check `docker info`, or start podman.socket, or set DOCKER_HOST; on a machine that is itself a sandbox, pass --engine none")
	}
	found, err := traitsOf(info, version)
	if err != nil {
		api.Close()
		return nil, err
	}
	return &Engine{client: api, config: settings, info: info, address: endpoint.Host, traits: found, starting: make(chan struct{}, maxStarting)}, nil
}

// usualSockets are Docker's, rootless Docker's, and then Podman's two.
func usualSockets() []string {
	own := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid()))
	return []string{"/var/run/docker.sock", own + "/docker.sock", own + "/podman/podman.sock", "/run/podman/podman.sock"}
}

// firstSocket returns the address of the first that exists, or nothing.
func firstSocket(paths []string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return "unix://" + path
		}
	}
	return ""
}

func findEndpoint(settings *configfile.ConfigFile, sockets []string) (docker.Endpoint, error) {
	host := os.Getenv(client.EnvOverrideHost)
	name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), settings.CurrentContext, "default")
	if host != "" || name == "default" {
		return endpointFromEnv(host, sockets)
	}
	contexts := store.New(config.ContextStoreDir(), store.NewConfig(nil,
		store.EndpointTypeGetter(docker.DockerEndpoint, func() any { return &docker.EndpointMeta{} })))
	stored, err := contexts.GetMetadata(name)
	if err != nil {
		return docker.Endpoint{}, err
	}
	meta, err := docker.EndpointFromContext(stored)
	if err != nil {
		return docker.Endpoint{}, err
	}
	return docker.WithTLSData(contexts, name, meta)
}

func endpointFromEnv(host string, sockets []string) (endpoint docker.Endpoint, err error) {
	verify := os.Getenv(client.EnvTLSVerify) != ""
	secure := verify || os.Getenv("DOCKER_TLS") != ""
	if host == "" && !secure {
		host = firstSocket(sockets)
	}
	if endpoint.Host, err = opts.ParseHost(secure, host); err != nil || !secure {
		return endpoint, err
	}
	ifPresent := func(name string) string {
		name = filepath.Join(cmp.Or(os.Getenv(client.EnvOverrideCertPath), config.Dir()), name)
		if _, err := os.Stat(name); err != nil {
			return ""
		}
		return name
	}
	endpoint.SkipTLSVerify = !verify
	endpoint.TLSData, err = clicontext.TLSDataFromFiles(ifPresent("ca.pem"), ifPresent("cert.pem"), ifPresent("key.pem"))
	if err == nil && verify && endpoint.TLSData == nil { // the client would fall back to plain HTTP
		err = fmt.Errorf("%s is set, but there is no ca.pem in %s", client.EnvTLSVerify, client.EnvOverrideCertPath)
	}
	return endpoint, err
}

func newClient(endpoint docker.Endpoint) (*client.Client, error) {
	options, err := endpoint.ClientOpts()
	if err != nil {
		return nil, err
	}
	return client.NewClientWithOpts(append(options, client.WithAPIVersionNegotiation())...)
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

// DataDir returns where the engine keeps its images, if that is among this
// process's own files. If not, it may be in a virtual machine, on another machine, or
// outside the container that this process is in.
func (e *Engine) DataDir() (dir string, isHere bool) {
	here, _ := os.Hostname()
	_, err := os.Stat(e.info.DockerRootDir)
	return e.info.DockerRootDir, err == nil && e.info.Name == here && !e.IsRemote()
}
