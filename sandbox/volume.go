package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"

	"github.com/ralph-box/ralph-box/mounts"
)

// keptLabel says whether a volume outlasts its box.
const keptLabel = "ralph-box.kept"

func (s Spec) volumeMount(m mounts.Mount, target string) mount.Mount {
	return mount.Mount{
		Type: mount.TypeVolume, Source: "ralph-box-" + s.Project + "-" + m.Volume, Target: target,
		VolumeOptions: &mount.VolumeOptions{
			NoCopy: true, Labels: map[string]string{projectLabel: s.Project, ownerLabel: s.Owner, keptLabel: strconv.FormatBool(m.Kept)},
		},
	}
}

// labelVolumes makes the named volumes for Podman, which drops the labels that a mount asks for.
func (e *Engine) labelVolumes(ctx context.Context, spec Spec) error {
	for _, m := range spec.Mounts {
		if m.Volume == "" || !e.podman {
			continue
		}
		wanted := spec.volumeMount(m, m.Target)
		if _, err := e.client.VolumeCreate(ctx, volume.CreateOptions{Name: wanted.Source, Labels: wanted.VolumeOptions.Labels}); err != nil {
			return fmt.Errorf("make the volume %s: %w", wanted.Source, err)
		}
	}
	return nil
}

// handOverVolumes gives the box's user the named volumes, which Docker makes
// for root. Unpacking a folder over each sets its owner, and runs nothing.
func (e *Engine) handOverVolumes(ctx context.Context, spec Spec) error {
	if e.podman { // it gives a new volume to the first user
		return nil
	}
	const dir = "/.ralph-box"
	var list []mount.Mount
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for i, m := range spec.Mounts {
		if m.Volume == "" {
			continue
		}
		list = append(list, spec.volumeMount(m, dir+"/"+strconv.Itoa(i)))
		if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: strconv.Itoa(i) + "/", Mode: 0o755, Uid: spec.UID, Gid: spec.GID}); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil || list == nil || spec.UID == 0 {
		return err
	}
	helper, err := e.client.ContainerCreate(ctx, spec.config(), &container.HostConfig{NetworkMode: "none", Mounts: list}, nil, nil, "")
	if err != nil {
		return err
	}
	err = e.client.CopyToContainer(ctx, helper.ID, dir, &archive, container.CopyToContainerOptions{})
	return errors.Join(err, e.remove(ctx, helper.ID))
}

// dropVolumes removes an owner's volumes that were to end with a box which has gone.
func (e *Engine) dropVolumes(ctx context.Context, owner string) {
	unused, _ := e.client.VolumeList(ctx, volume.ListOptions{Filters: filters.NewArgs(
		filters.Arg("label", ownerLabel+"="+owner), filters.Arg("label", keptLabel+"=false"), filters.Arg("dangling", "true"),
	)})
	for _, v := range unused.Volumes {
		if v.Labels[ownerLabel] == owner && v.Labels[keptLabel] == "false" { // whatever an engine makes of two filters
			_ = e.client.VolumeRemove(ctx, v.Name, false)
		}
	}
}

func (s Spec) hasPassingVolume() bool {
	return slices.ContainsFunc(s.Mounts, func(m mounts.Mount) bool { return m.Volume != "" && !m.Kept })
}
