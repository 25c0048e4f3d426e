package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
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
		Type:   mount.TypeVolume,
		Source: "ralph-box-" + s.Project + "-" + m.Volume,
		Target: target,
		VolumeOptions: &mount.VolumeOptions{
			NoCopy: true,
			Labels: map[string]string{
				projectLabel: s.Project,
				ownerLabel:   s.Owner,
				keptLabel:    strconv.FormatBool(m.Kept),
			},
		},
	}
}

// createLabelledVolumes creates the box's named volumes in advance on Podman, which drops the labels that a mount asks
// for.
func (e *Engine) createLabelledVolumes(ctx context.Context, spec Spec) error {
	for _, m := range spec.Mounts {
		if m.Volume == "" || !e.podman {
			continue
		}
		wanted := spec.volumeMount(m, m.Target)
		options := volume.CreateOptions{Name: wanted.Source, Labels: wanted.VolumeOptions.Labels}
		if _, err := e.client.VolumeCreate(ctx, options); err != nil {
			return fmt.Errorf("make the volume %s: %w", wanted.Source, err)
		}
	}
	return nil
}

// chownVolumes gives the named volumes to the box's user, because Docker creates them for root. It unpacks an empty
// folder over each, which sets the owner without running anything.
func (e *Engine) chownVolumes(ctx context.Context, spec Spec) error {
	if e.podman { // Podman gives a new volume to the first user who mounts it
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
		folder := tar.Header{
			Typeflag: tar.TypeDir,
			Name:     strconv.Itoa(i) + "/",
			Mode:     0o755,
			Uid:      spec.UID,
			Gid:      spec.GID,
		}
		if err := w.WriteHeader(&folder); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	if len(list) == 0 || spec.UID == 0 {
		return nil
	}
	helperID, err := e.createHelper(ctx, spec, list...)
	if err != nil {
		return err
	}
	err = e.client.CopyToContainer(ctx, helperID, dir, &archive, container.CopyToContainerOptions{})
	return e.removeAfter(ctx, helperID, err)
}

// createHelper creates a container that is never started, through which files can be copied into the given volumes.
func (e *Engine) createHelper(ctx context.Context, spec Spec, volumes ...mount.Mount) (id string, err error) {
	hostConfig := &container.HostConfig{NetworkMode: "none", Mounts: volumes}
	helper, err := e.client.ContainerCreate(ctx, spec.config(), hostConfig, nil, nil, "")
	return helper.ID, err
}

// removeTemporaryVolumes removes the owner's volumes that are not kept and that no box uses any more.
func (e *Engine) removeTemporaryVolumes(ctx context.Context, owner string) {
	unused, _ := e.client.VolumeList(ctx, volume.ListOptions{Filters: filters.NewArgs(
		filters.Arg("label", ownerLabel+"="+owner),
		filters.Arg("label", keptLabel+"=false"),
		filters.Arg("dangling", "true"),
	)})
	for _, v := range unused.Volumes {
		// The labels are checked again, in case the engine takes two label filters to mean either one.
		if v.Labels[ownerLabel] == owner && v.Labels[keptLabel] == "false" {
			_ = e.client.VolumeRemove(ctx, v.Name, false)
		}
	}
}

func (s Spec) hasTemporaryVolume() bool {
	return slices.ContainsFunc(s.Mounts, func(m mounts.Mount) bool { return m.Volume != "" && !m.Kept })
}
