package images

import (
	"context"
	"os"

	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// GuestPath is where WithGuest puts ralph-box.
const GuestPath = "/usr/local/bin/ralph-box"

// WithGuest returns the tag of an image that is base with the guest program in it.
func (b Builder) WithGuest(ctx context.Context, name, base, guest string) (string, error) {
	parent, err := b.pull(ctx, base)
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(guest)
	if err != nil {
		return "", err
	}
	files := buildContext{
		"Dockerfile": []byte("FROM " + base + "\nCOPY ralph-box " + GuestPath + "\n"),
		"ralph-box":  program,
	}
	ref, _, err := b.ensure(ctx, job{name: name, parentID: parent.ID, files: files})
	return ref, err
}

// CheckName refuses a name to push that is neither empty nor an image's.
func CheckName(ref string) error {
	if _, err := reference.ParseNormalizedNamed(ref); err != nil && ref != "" {
		return problem.Usage("%q is no name for an image: %v", ref, err).
			WithFix("write it like registry.example.com/team/ralph-box:1")
	}
	return nil
}

// Push sends an image to a registry under another name, with the docker CLI's login.
func (b Builder) Push(ctx context.Context, local, ref string) error {
	b.Progress("Pushing "+ref, false)
	if err := b.upload(ctx, local, ref); err != nil {
		return problem.Failure("%s could not be pushed: %v", ref, err).
			WithFix("check the name, the engine's network and `docker login`")
	}
	return nil
}

func (b Builder) upload(ctx context.Context, local, ref string) error {
	auth, err := b.login(ref)
	if err != nil {
		return err
	}
	if err := b.Engine.ImageTag(ctx, local, ref); err != nil {
		return err
	}
	stream, err := b.Engine.ImagePush(ctx, ref, image.PushOptions{RegistryAuth: auth})
	if err != nil {
		return err
	}
	log := buildLog{progress: b.Progress}
	return log.follow(stream)
}
