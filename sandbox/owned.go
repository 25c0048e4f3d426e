package sandbox

import (
	"context"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
)

// Owned names the containers and volumes that the engine has for a project.
func (e *Engine) Owned(ctx context.Context, project string) (containers, volumes []string, err error) {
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
