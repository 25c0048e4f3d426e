package images

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/cli/cli/config/configfile"
	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Engine is the part of the Docker client that a Builder uses.
type Engine interface {
	DaemonHost() string
	ImageInspect(context.Context, string, ...client.ImageInspectOption) (image.InspectResponse, error)
	ImagePull(context.Context, string, image.PullOptions) (io.ReadCloser, error)
	ImageTag(ctx context.Context, source, target string) error
	ImagePush(context.Context, string, image.PushOptions) (io.ReadCloser, error)
	ImageBuild(context.Context, io.Reader, build.ImageBuildOptions) (build.ImageBuildResponse, error)
	NetworkInspect(context.Context, string, network.InspectOptions) (network.Inspect, error)
	ContainerRemove(context.Context, string, container.RemoveOptions) error
}

// A Builder pulls and builds images.
type Builder struct {
	Engine  Engine
	Config  *configfile.ConfigFile // the docker CLI's, for logins and proxies
	Network string                 // for the build's steps; empty for the engine's default
	Rebuild bool                   // build anew, without cached layers

	// Progress gets each line to show. A detail is a step's own output.
	Progress func(line string, detail bool)
	// Warn gets what the user should know of the result.
	Warn func(warning string)
}

// Ensure returns the tag of the recipe's image, and builds it if need be.
func (b Builder) Ensure(ctx context.Context, r Recipe) (string, error) {
	if r.Custom == nil {
		ref, _, err := b.ensureStandard(ctx, r)
		return ref, err
	}
	files, onTop := r.customContext()
	arguments := map[string]*string{}
	parentID := ""
	if onTop {
		ref, id, err := b.ensureStandard(ctx, r)
		if err != nil {
			return "", err
		}
		arguments["BASE"] = &ref
		parentID = id
	}
	ref, _, err := b.ensure(ctx, r.Name, parentID, files, arguments)
	return ref, err
}

// ensureStandard provides the image with the recipe's agents and toolchains, without its custom Dockerfile.
func (b Builder) ensureStandard(ctx context.Context, r Recipe) (ref, id string, err error) {
	bundle, err := certificates(r.CACerts)
	if err != nil {
		return "", "", err
	}
	baseID, err := b.pull(ctx, r.Base)
	if err != nil {
		return "", "", err
	}
	steps, warnings := r.steps()
	for _, warning := range warnings {
		b.Warn(warning)
	}
	files, err := newContext(r.Base, steps, bundle)
	if err != nil {
		return "", "", err
	}
	var mirrors []string
	for _, s := range steps {
		mirrors = append(mirrors, s.Mirrors...)
	}
	return b.ensure(ctx, r.Name, baseID, files, hostVariables(mirrors))
}

// ensure builds an image from the files, unless the engine has the one that they and the parent image give.
func (b Builder) ensure(
	ctx context.Context, name, parentID string, files buildContext, arguments map[string]*string,
) (ref, id string, err error) {
	archive, err := files.archive()
	if err != nil {
		return "", "", err
	}
	ref = tag(name, parentID, archive)
	found, err := b.Engine.ImageInspect(ctx, ref)
	if errdefs.IsNotFound(err) || err == nil && b.Rebuild {
		if err := b.build(ctx, ref, archive, arguments); err != nil {
			return "", "", err
		}
		found, err = b.Engine.ImageInspect(ctx, ref)
	}
	if err != nil {
		return "", "", fmt.Errorf("look for the image %s: %w", ref, err)
	}
	return ref, found.ID, nil
}

func (b Builder) build(ctx context.Context, ref string, archive []byte, arguments map[string]*string) error {
	b.Progress("Building the image "+ref, false)
	maps.Copy(arguments, proxyArguments())
	options := build.ImageBuildOptions{
		Tags:        []string{ref},
		BuildArgs:   b.Config.ParseProxyConfig(b.Engine.DaemonHost(), arguments),
		AuthConfigs: b.logins(),
		NetworkMode: b.network(ctx),
		NoCache:     b.Rebuild,
		Remove:      true,
		ForceRemove: true,
	}

	log := buildLog{progress: b.Progress}
	response, err := b.Engine.ImageBuild(ctx, bytes.NewReader(archive), options)
	if err == nil {
		err = log.follow(response.Body)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		b.awaitRemoval(context.WithoutCancel(ctx), log.container)
		return ctx.Err()
	default:
		return problem.Failure("the image did not build: %v%s", err, log.failedStep()).
			WithFix("correct the step shown; if it could not reach a server, " +
				"set HTTPS_PROXY, image.ca_certs, or --build-network host")
	}
}

// network falls back to the host's network on an engine that has no bridge,
// where no step could install anything.
func (b Builder) network(ctx context.Context) string {
	if b.Network != "" {
		return b.Network
	}
	_, err := b.Engine.NetworkInspect(ctx, network.NetworkBridge, network.InspectOptions{})
	if errdefs.IsNotFound(err) {
		b.Progress("The engine has no bridge network, so the build uses the host's", false)
		return network.NetworkHost
	}
	return ""
}

// awaitRemoval removes the container of a cancelled step, so that it does not outlive ralph-box. The engine removes
// it too, but later, and answers with a conflict while it does.
func (b Builder) awaitRemoval(ctx context.Context, id string) {
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	for {
		err := b.Engine.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
		if !errdefs.IsConflict(err) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}
