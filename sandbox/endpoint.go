package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/configfile"
	clicontext "github.com/docker/cli/cli/context"
	"github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
	"github.com/docker/cli/opts"
	"github.com/docker/docker/client"
)

// newClient returns a client for the engine that the environment and docker's settings name, and its address.
func newClient(settings *configfile.ConfigFile) (*client.Client, string, error) {
	endpoint, err := findEndpoint(settings, defaultSockets())
	if err != nil {
		return nil, "", err
	}
	options, err := endpoint.ClientOpts()
	if err != nil {
		return nil, "", err
	}
	api, err := client.NewClientWithOpts(append(options, client.WithAPIVersionNegotiation())...)
	return api, endpoint.Host, err
}

// defaultSockets returns the sockets of Docker, rootless Docker, rootless Podman and Podman, in that order.
func defaultSockets() []string {
	runtimeDir := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid()))
	return []string{
		"/var/run/docker.sock",
		runtimeDir + "/docker.sock",
		runtimeDir + "/podman/podman.sock",
		"/run/podman/podman.sock",
	}
}

// firstSocket returns the address of the first socket that exists, or "".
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
	endpointType := store.EndpointTypeGetter(docker.DockerEndpoint, func() any { return &docker.EndpointMeta{} })
	contexts := store.New(config.ContextStoreDir(), store.NewConfig(nil, endpointType))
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

// endpointFromEnv returns the endpoint at host, with the TLS settings in the environment. An empty host means the first
// of the sockets that exists.
func endpointFromEnv(host string, sockets []string) (docker.Endpoint, error) {
	verify := os.Getenv(client.EnvTLSVerify) != ""
	secure := verify || os.Getenv("DOCKER_TLS") != ""
	if host == "" && !secure {
		host = firstSocket(sockets)
	}
	var endpoint docker.Endpoint
	var err error
	endpoint.Host, err = opts.ParseHost(secure, host)
	if err != nil || !secure {
		return endpoint, err
	}
	endpoint.SkipTLSVerify = !verify
	endpoint.TLSData, err = clicontext.TLSDataFromFiles(tlsFile("ca.pem"), tlsFile("cert.pem"), tlsFile("key.pem"))
	if err == nil && verify && endpoint.TLSData == nil { // the client would fall back to plain HTTP
		err = fmt.Errorf("%s is set, but there is no ca.pem in %s", client.EnvTLSVerify, client.EnvOverrideCertPath)
	}
	return endpoint, err
}

// tlsFile returns the path of a file in docker's folder of certificates, or "" if it is not there.
func tlsFile(name string) string {
	path := filepath.Join(cmp.Or(os.Getenv(client.EnvOverrideCertPath), config.Dir()), name)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
