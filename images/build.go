package images

import (
	"bytes"
	"context"
	"errors"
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
	custom := job{name: r.Name, files: files}
	if onTop {
		ref, id, err := b.ensureStandard(ctx, r)
		if err != nil {
			return "", err
		}
		custom.parentID = id
		custom.arguments = func() (arguments, error) { return arguments{"BASE": &ref}, nil }
	}
	ref, _, err := b.ensure(ctx, custom)
	return ref, err
}

// ensureStandard provides the image with the recipe's agents and toolchains, without its custom Dockerfile.
func (b Builder) ensureStandard(ctx context.Context, r Recipe) (ref, id string, err error) {
	bundle, err := certificates(r.CACerts)
	if err != nil {
		return "", "", err
	}
	base, err := b.pull(ctx, r.Base)
	if err != nil {
		return "", "", err
	}
	var baseEnv []string
	if base.Config != nil {
		baseEnv = base.Config.Env
	}
	needs := r.Needs(baseEnv)
	for _, warning := range needs.Warnings {
		b.Warn(warning)
	}
	steps := r.steps(needs)
	standard := job{name: r.Name, parentID: base.ID}
	if standard.files, err = newContext(r.Base, steps, bundle); err != nil {
		return "", "", err
	}
	standard.arguments = func() (arguments, error) {
		given := mirrorArguments(steps)
		if !needMicromamba(steps) {
			return given, nil
		}
		source, err := b.micromambaImage(ctx, r.Name, base.Architecture)
		given["MICROMAMBA"] = &source
		return given, err
	}
	ref, id, err = b.ensure(ctx, standard)
	if missing, ok := errors.AsType[*missingRelease](err); ok {
		err = missing.explain(needs.Choices)
	}
	return ref, id, err
}

// arguments are the values of a Dockerfile's ARG lines.
type arguments map[string]*string

// A job is an image to build, unless the engine has the one that its files and its parent give.
type job struct {
	name, parentID string
	files          buildContext
	// arguments, if set, is called only if there is something to build.
	arguments func() (arguments, error)
}

func (b Builder) ensure(ctx context.Context, j job) (ref, id string, err error) {
	archive, err := j.files.archive()
	if err != nil {
		return "", "", err
	}
	ref = tag(j.name, j.parentID, archive)
	found, err := b.Engine.ImageInspect(ctx, ref)
	if errdefs.IsNotFound(err) || err == nil && b.Rebuild {
		given := arguments{}
		if j.arguments != nil {
			if given, err = j.arguments(); err != nil {
				return "", "", err
			}
		}
		if err := b.build(ctx, ref, archive, given); err != nil {
			return "", "", err
		}
		found, err = b.Engine.ImageInspect(ctx, ref)
	}
	if err != nil {
		return "", "", fmt.Errorf("look for the image %s: %w", ref, err)
	}
	return ref, found.ID, nil
}

func (b Builder) build(ctx context.Context, ref string, archive []byte, given arguments) error {
	b.Progress("Building the image "+ref, false)
	maps.Copy(given, proxyArguments())
	options := build.ImageBuildOptions{
		Tags:        []string{ref},
		BuildArgs:   b.Config.ParseProxyConfig(b.Engine.DaemonHost(), given),
		AuthConfigs: b.logins(),
		NetworkMode: b.network(ctx),
		NoCache:     b.Rebuild,
		Remove:      true,
		ForceRemove: true,
	}

	log := buildLog{progress: b.Progress, passwords: passwordsIn(given)}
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
	case log.missing != nil:
		return log.missing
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
