package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/sandbox"
)

// builtTag is how the tag of an image that ralph-box built ends.
var builtTag = lazy.Regexp(`:[0-9a-f]{16}$`)

// cleanEngine removes the project's containers, volumes and old images from the container engine.
func (c *cleaner) cleanEngine(ctx context.Context) error {
	if !c.State.HasID() { // The project has never been on an engine.
		return nil
	}
	owner, err := c.State.ID()
	if err != nil {
		return err
	}
	engine, err := sandbox.Connect(ctx)
	if err != nil {
		c.leave("containers, volumes and images, since %v", err)
		return nil
	}
	defer engine.Close()
	containers, volumes, err := engine.ListProjectResources(ctx, owner)
	if err != nil {
		return err
	}
	if !c.DryRun {
		if err := engine.SweepProject(ctx, owner); err != nil {
			return err
		}
	}
	for _, id := range containers {
		c.report.Containers = append(c.report.Containers, fmt.Sprintf("%.12s", id))
	}

	api := engine.Client()
	var errs []error
	if !c.keepsWorkspaces {
		for _, name := range volumes {
			remove := func() error {
				err := api.VolumeRemove(ctx, name, false)
				if errdefs.IsNotFound(err) { // The sweep has removed it.
					return nil
				}
				return err
			}
			errs = append(errs, c.removeUnlessUsed(&c.report.Volumes, name, remove))
		}
	}
	images, imagesErr := c.oldImages()
	for _, ref := range images {
		if _, err := api.ImageInspect(ctx, ref); err != nil { // It is gone already.
			continue
		}
		remove := func() error {
			_, err := api.ImageRemove(ctx, ref, image.RemoveOptions{PruneChildren: true})
			return err
		}
		errs = append(errs, c.removeUnlessUsed(&c.report.Images, ref, remove))
	}
	return errors.Join(append(errs, imagesErr)...)
}

// removeUnlessUsed is remove for a volume or an image. Nothing is forced, so one that another container uses stays,
// which is no error.
func (c *cleaner) removeUnlessUsed(list *[]string, name string, remove func() error) error {
	err := c.remove(list, name, remove)
	if errdefs.IsConflict(err) {
		c.leave("%s, which is in use", name)
		return nil
	}
	return err
}

// oldImages returns the images that were built for this project, except the one that it used last and any that another
// project used last.
func (c *cleaner) oldImages() ([]string, error) {
	images, err := c.ledger.Images()
	images = slices.DeleteFunc(images, func(ref string) bool { return !builtTag.MatchString(ref) })
	if len(images) < 2 {
		return nil, err
	}
	images = images[1:]
	for _, project := range state.Projects(c.StateRoot) {
		last, err := lastImage(project)
		if err != nil {
			c.leave("the old images, since %s may need one: %v", project.Dir, err)
			return nil, nil
		}
		images = slices.DeleteFunc(images, func(ref string) bool { return ref == last })
	}
	return images, nil
}

// lastImage returns the image that a project's latest box was started from, or "".
func lastImage(project state.Project) (ref string, err error) {
	err = ledger.WithExisting(project.Ledger(), func(l *ledger.Ledger) error {
		started, err := ledger.Last[event.BoxStarted](l)
		if started != nil {
			ref = started.Payload.Image
		}
		return err
	})
	return ref, err
}
