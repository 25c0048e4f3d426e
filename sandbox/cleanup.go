package sandbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// ListProjectResources returns the ids of the containers and the names of the volumes that the engine has for a
// project.
func (e *Engine) ListProjectResources(ctx context.Context, project string) (containers, volumes []string, err error) {
	label := filters.NewArgs(filters.Arg("label", projectLabel+"="+project))
	boxes, err := e.client.ContainerList(ctx, container.ListOptions{All: true, Filters: label})
	if err != nil {
		return nil, nil, err
	}
	for _, c := range boxes {
		containers = append(containers, c.ID)
	}
	found, err := e.client.VolumeList(ctx, volume.ListOptions{Filters: label})
	for _, v := range found.Volumes {
		if v.Labels[projectLabel] == project {
			volumes = append(volumes, v.Name)
		}
	}
	return containers, volumes, err
}

// removeContainer kills and removes a container, even if ctx is cancelled.
func (e *Engine) removeContainer(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
	defer cancel()
	for {
		err := e.client.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
		switch {
		case err == nil, errdefs.IsNotFound(err):
			return nil
		case errdefs.IsConflict(err): // it is removing itself
			time.Sleep(10 * time.Millisecond)
		default:
			return problem.Failure("the container %.12s could not be removed: %v", id, err).
				WithFix("when the engine answers again, the next run removes it")
		}
	}
}

// removeAfter removes a container after the work on it has ended with err, which may be nil. It returns err joined with
// any failure to remove.
func (e *Engine) removeAfter(ctx context.Context, id string, err error) error {
	removeErr := e.removeContainer(ctx, id)
	return errors.Join(err, removeErr)
}

// Sweep removes every box and service of an owner, and their temporary volumes. A box can be left behind if the process
// that created it was killed before it could attach.
func (e *Engine) Sweep(ctx context.Context, owner string) error {
	if err := e.removeLabelled(ctx, ownerLabel+"="+owner); err != nil {
		return err
	}
	e.removeTemporaryVolumes(ctx, owner)
	return nil
}

// SweepProject removes the boxes of all of a project's owners.
func (e *Engine) SweepProject(ctx context.Context, project string) error {
	return e.removeLabelled(ctx, projectLabel+"="+project)
}

// Discard removes the box of this name and its services, if they are still there.
func (e *Engine) Discard(ctx context.Context, name string) error {
	return e.removeLabelled(ctx, boxLabel+"="+name)
}

// removeLabelled removes the containers that have a label, which is written name=value.
func (e *Engine) removeLabelled(ctx context.Context, label string) error {
	// A connection that the network has dropped takes a request and never answers.
	listCtx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	options := container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", label))}
	left, err := e.client.ContainerList(listCtx, options)
	slices.SortFunc(left, func(a, b container.Summary) int { // services first
		return cmp.Compare(b.Labels[serviceLabel], a.Labels[serviceLabel])
	})
	for _, c := range left {
		err = e.removeAfter(ctx, c.ID, err)
	}
	return err
}
