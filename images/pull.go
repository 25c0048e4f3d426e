package images

import (
	"context"
	"fmt"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// hubLogin is the name under which the docker CLI files a Docker Hub login.
const hubLogin = "https://index.docker.io/v1/"

// Pull fetches an image if the engine does not have it.
func (b Builder) Pull(ctx context.Context, ref string) error {
	_, err := b.pull(ctx, ref)
	return err
}

func (b Builder) pull(ctx context.Context, ref string) (image.InspectResponse, error) {
	found, err := b.Engine.ImageInspect(ctx, ref)
	if errdefs.IsNotFound(err) {
		if err := b.download(ctx, ref); err != nil {
			return found, problem.Failure("the engine has no image %s and could not pull it: %v", ref, err).
				WithFix("check the name, the engine's network and `docker login`, " +
					"or name an image that the engine has")
		}
		found, err = b.Engine.ImageInspect(ctx, ref)
	}
	if err != nil {
		return found, fmt.Errorf("look for the image %s: %w", ref, err)
	}
	return found, nil
}

func (b Builder) download(ctx context.Context, ref string) error {
	b.Progress("Pulling "+ref, false)
	auth, err := b.login(ref)
	if err != nil {
		return err
	}
	stream, err := b.Engine.ImagePull(ctx, ref, image.PullOptions{RegistryAuth: auth})
	if err != nil {
		return err
	}
	log := buildLog{progress: b.Progress}
	return log.follow(stream)
}

// login returns the docker CLI's login for an image's registry, encoded for the engine.
func (b Builder) login(ref string) (string, error) {
	named, err := reference.ParseNormalizedNamed(ref)
	if err != nil {
		return "", err
	}
	server := reference.Domain(named)
	if server == "docker.io" {
		server = hubLogin
	}
	login, _ := b.Config.GetAuthConfig(server) // a public image needs none
	return registry.EncodeAuthConfig(registry.AuthConfig(login))
}

// logins lets the engine pull what a Dockerfile's FROM lines name.
func (b Builder) logins() map[string]registry.AuthConfig {
	stored, _ := b.Config.GetAllCredentials()
	logins := map[string]registry.AuthConfig{}
	for server, login := range stored {
		logins[server] = registry.AuthConfig(login)
	}
	return logins
}
