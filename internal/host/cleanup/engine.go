package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"

	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/sandbox"
)

// builtTag is how the tag of an image that ralph-box built ends.
var builtTag = lazy.Regexp(`:[0-9a-f]{16}$`)

func (c *cleaner) engine(ctx context.Context) error {
	if !c.State.HasID() { // and so it has never been on an engine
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
	containers, volumes, err := engine.Owned(ctx, owner)
	if err == nil && !c.DryRun {
		err = engine.SweepProject(ctx, owner)
	}
	if err != nil {
		return err
	}
	for _, id := range containers {
		c.report.Containers = append(c.report.Containers, fmt.Sprintf("%.12s", id))
	}

	api := engine.Client()
	// Nothing is forced, so what another container uses stays.
	spareUsed := func(name string, removeErr error) {
		if errdefs.IsConflict(removeErr) {
			c.leave("%s, which is in use", name)
		} else {
			err = errors.Join(err, removeErr)
		}
	}
	if c.keepsWorkspaces {
		volumes = nil
	}
	for _, name := range volumes {
		spareUsed(name, c.remove(&c.report.Volumes, name, func() error {
			if err := api.VolumeRemove(ctx, name, false); !errdefs.IsNotFound(err) { // or the sweep took it
				return err
			}
			return nil
		}))
	}
	images, imagesErr := c.oldImages()
	for _, ref := range images {
		if _, missing := api.ImageInspect(ctx, ref); missing == nil {
			spareUsed(ref, c.remove(&c.report.Images, ref, func() error {
				_, err := api.ImageRemove(ctx, ref, image.RemoveOptions{PruneChildren: true})
				return err
			}))
		}
	}
	return errors.Join(err, imagesErr)
}

// oldImages returns those built for this project, but for the one that it, or
// any other project, used last.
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

func lastImage(project state.Project) (string, error) {
	l, err := ledger.OpenExisting(project.Ledger())
	if errors.Is(err, ledger.ErrNone) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer l.Close()
	started, err := ledger.Last[event.BoxStarted](l)
	if started == nil {
		return "", err
	}
	return started.Payload.Image, err
}
