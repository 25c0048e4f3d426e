package run

import (
	"cmp"
	"context"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// BuildImage makes the project's image with ralph-box in it, and pushes it if it is
// given a name to push. It leaves the project to any run that has it.
func BuildImage(ctx context.Context, o Options, push string) (ref string, err error) {
	r := newVisit(ctx, o)
	defer r.close()
	r.start(nil)
	r.Config.Engine = config.EngineDocker
	if err := state.Make(r.State.Dir); err != nil {
		return "", err
	}
	if err := inTurn(r.surveyCheckout, func() error { return images.CheckName(push) }, r.dial, r.prepareImage); err != nil {
		return "", err
	}
	if ref, err = r.builder().WithGuest(ctx, r.Config.Image.Name, r.spec.Image, r.spec.Guest); err == nil && push != "" {
		err = r.builder().Push(ctx, ref, push)
	}
	return cmp.Or(push, ref), err
}

func (r *run) prepareImage() (err error) {
	if err = r.prepareSpec(); err == nil {
		r.spec.Image, err = r.ensureImage()
	}
	return err
}

// builder is for Docker, since a cluster is given its image.
func (r *run) builder() images.Builder {
	engine := r.engine.(docker)
	return images.Builder{
		Engine: engine.Client(), Config: engine.Config(), Network: r.Config.Image.Network, Rebuild: r.Config.Rebuild,
		Progress: func(line string, detail bool) { r.emit(event.ImageProgress{Text: line, Detail: detail}) },
		Warn:     func(warning string) { r.noticef(event.Warning, "%s", warning) },
	}
}

// ensureImage returns the project's.
func (r *run) ensureImage() (string, error) {
	c := r.Config
	for _, service := range c.Services {
		if err := r.builder().Pull(r.stopping, service.Image); err != nil {
			return "", err
		}
	}
	recipe := images.Recipe{
		Agents: []string{c.Agent, c.FallbackAgent}, Packages: c.Image.Packages, Project: string(r.Repo.Dir), Tracked: r.survey.Tracked, Custom: r.Dockerfile,
	}
	if tree := r.tree(); tree != "" {
		recipe.Read = func(name string) ([]byte, error) {
			file, err := r.Repo.ReadAt(r.stopping, tree, name)
			return file.Data, err
		}
	}
	return r.buildImage(recipe)
}

// buildImage returns the user's own image instead, if they name one.
func (r *run) buildImage(recipe images.Recipe) (string, error) {
	settings := r.Config.Image
	if _, isCluster := r.engine.(cluster); isCluster {
		return settings.Ref, nil
	}
	if settings.Ref != "" {
		return settings.Ref, r.builder().Pull(r.stopping, settings.Ref)
	}
	recipe.Name, recipe.Base, recipe.CACerts = settings.Name, settings.Base, settings.CACerts
	return r.builder().Ensure(r.stopping, recipe)
}
