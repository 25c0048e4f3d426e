package sandbox

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"
	"github.com/gofrs/flock"
)

// The guest reaches a box in a volume that is named after the guest's content. That needs no path on the engine's
// machine, and only one copy for each version.
const (
	guestDir          = "/.ralph-box/bin"
	guestPath         = guestDir + "/ralph-box"
	guestMarker       = "complete" // written last, so a copy that was cut short lacks it
	guestVolumePrefix = "ralph-box-guest-"
)

func guestMount(name string, readOnly bool) mount.Mount {
	return mount.Mount{Type: mount.TypeVolume, Source: name, Target: guestDir, ReadOnly: readOnly}
}

func guestVolumeName(program string) (string, error) {
	f, err := os.Open(program)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%s%.8x", guestVolumePrefix, sum.Sum(nil)), err
}

// ensureGuest copies the guest into its volume, unless it is there. The box must be created and not yet started.
func (e *Engine) ensureGuest(ctx context.Context, boxID, name string, spec Spec) error {
	complete := func() bool {
		_, err := e.client.ContainerStatPath(ctx, boxID, guestDir+"/"+guestMarker)
		return err == nil
	}
	if complete() {
		return nil
	}
	// Only one process may copy, because a second copy would replace the guest under a box that is starting.
	lock := flock.New(spec.Guest, flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err == nil {
		defer lock.Close()
		if complete() {
			return nil
		}
	}

	// The box has the volume read-only, so the copy goes through a helper container.
	helperID, err := e.createHelper(ctx, spec, guestMount(name, false))
	if err != nil {
		return err
	}
	archive, w := io.Pipe()
	defer archive.Close()
	go func() { w.CloseWithError(writeGuest(w, spec.Guest)) }()
	err = e.client.CopyToContainer(ctx, helperID, guestDir, archive, container.CopyToContainerOptions{})
	e.removeOtherGuests(ctx, name)
	return e.removeAfter(ctx, helperID, err)
}

// writeGuest writes a tar archive of the guest and then guestMarker.
func writeGuest(archive io.Writer, program string) error {
	f, err := os.Open(program)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	w := tar.NewWriter(archive)
	if err := w.WriteHeader(&tar.Header{Name: "ralph-box", Mode: 0o555, Size: info.Size()}); err != nil {
		return err
	}
	if _, err := io.Copy(w, f); err != nil {
		return err
	}
	if err := w.WriteHeader(&tar.Header{Name: guestMarker, Mode: 0o444}); err != nil {
		return err
	}
	return w.Close()
}

// removeOtherGuests removes the volumes of other versions that no box uses.
func (e *Engine) removeOtherGuests(ctx context.Context, keep string) {
	unused, _ := e.client.VolumeList(ctx, volume.ListOptions{
		Filters: filters.NewArgs(filters.Arg("name", guestVolumePrefix), filters.Arg("dangling", "true")),
	})
	for _, v := range unused.Volumes {
		if v.Name != keep && strings.HasPrefix(v.Name, guestVolumePrefix) {
			_ = e.client.VolumeRemove(ctx, v.Name, false)
		}
	}
}
