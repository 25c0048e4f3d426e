package box

import (
	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// builder is for Docker alone, since a cluster is given its image.
func (e *Engine) builder() images.Builder {
	d := e.backend.(docker)
	return images.Builder{
		Engine:   d.Client(),
		Config:   d.Config(),
		Network:  e.cmd.Config.Image.Network,
		Rebuild:  e.cmd.Config.Rebuild,
		Progress: func(line string, detail bool) { e.cmd.Emit(event.ImageProgress{Text: line, Detail: detail}) },
		Warn:     func(warning string) { e.cmd.Warnf("%s", warning) },
	}
}

// UseProjectImage builds or pulls the image with the project's toolchains and agents, and the images
// of its services. The boxes that follow start from it.
func (e *Engine) UseProjectImage(source *Source) error {
	var available []config.Service
	for _, service := range e.cmd.Config.Services {
		switch err := e.builder().Pull(e.cmd.Ctx, service.Image); {
		case err == nil:
			available = append(available, service)
		case service.IsOptional && e.cmd.Ctx.Err() == nil:
			warnOfService(e.cmd, service, err)
		default:
			return err
		}
	}
	e.cmd.Config.Services = available
	return e.useImage(source.Recipe())
}

// Recipe describes the project's image.
func (s *Source) Recipe() images.Recipe {
	c := s.cmd.Config
	recipe := images.Recipe{
		Agents:           c.AgentNames(),
		Packages:         c.Image.Packages,
		OptionalPackages: c.Image.OptionalPackages,
		Versions:         c.Image.Versions,
		Project:          string(s.cmd.Repo.Dir),
		Tracked:          s.Survey.Tracked,
		Custom:           s.cmd.Dockerfile,
	}
	if tree := s.tree(); tree != "" {
		recipe.Read = func(name string) ([]byte, error) {
			file, err := s.cmd.Repo.ReadAt(s.cmd.Ctx, tree, name)
			return file.Data, err
		}
	}
	return recipe
}

// useImage has the boxes that follow start from a recipe's image, or from the user's own if they name one.
func (e *Engine) useImage(recipe images.Recipe) (err error) {
	settings := e.cmd.Config.Image
	e.spec.Image = settings.Ref
	if _, isCluster := e.backend.(cluster); isCluster {
		return nil
	}
	if settings.Ref != "" {
		return e.builder().Pull(e.cmd.Ctx, settings.Ref)
	}
	recipe.Name = settings.Name
	recipe.Base = settings.Base
	recipe.CACerts = settings.CACerts
	e.spec.Image, err = e.builder().Ensure(e.cmd.Ctx, recipe)
	return err
}

// Image returns the image that the next box would start from.
func (e *Engine) Image() string { return e.spec.Image }

// BuildStandalone makes the project's image with ralph-box in it, as a cluster needs it. If push is not
// "", it pushes the image under that name. It returns the image's name.
func (e *Engine) BuildStandalone(source *Source, push string) (string, error) {
	if err := e.prepareSpec(); err != nil {
		return "", err
	}
	if err := e.UseProjectImage(source); err != nil {
		return "", err
	}
	ref, err := e.builder().WithGuest(e.cmd.Ctx, e.cmd.Config.Image.Name, e.spec.Image, e.spec.Guest)
	if err != nil || push == "" {
		return ref, err
	}
	return push, e.builder().Push(e.cmd.Ctx, ref, push)
}
