package sandbox

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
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

// The guest program reaches a box in a volume named after its content. That
// needs no path on the engine's machine, and one copy for each version.
const (
	guestDir     = "/.ralph-box/bin"
	guestPath    = guestDir + "/ralph-box"
	guestMarker  = "complete" // written last, so a copy that was cut short lacks it
	volumePrefix = "ralph-box-guest-"
)

func guestMount(name string, readOnly bool) mount.Mount {
	return mount.Mount{Type: mount.TypeVolume, Source: name, Target: guestDir, ReadOnly: readOnly}
}

func guestVolume(program string) (string, error) {
	f, err := os.Open(program)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%s%.8x", volumePrefix, sum.Sum(nil)), err
}

// ensureGuest fills the volume of a box that is created and not yet started.
func (e *Engine) ensureGuest(ctx context.Context, boxID, name string, spec Spec) error {
	complete := func() bool {
		_, err := e.client.ContainerStatPath(ctx, boxID, guestDir+"/"+guestMarker)
		return err == nil
	}
	if complete() {
		return nil
	}
	// A second copy would replace the program under a box that is starting.
	turn := flock.New(spec.Guest, flock.SetFlag(os.O_RDONLY))
	if turn.Lock() == nil {
		defer turn.Close()
		if complete() {
			return nil
		}
	}

	// The box has the volume read-only. A container that never runs has it writable.
	helper, err := e.client.ContainerCreate(ctx, spec.config(),
		&container.HostConfig{NetworkMode: "none", Mounts: []mount.Mount{guestMount(name, false)}}, nil, nil, "")
	if err != nil {
		return err
	}
	archive, w := io.Pipe()
	defer archive.Close()
	go func() { w.CloseWithError(writeGuest(w, spec.Guest)) }()
	err = e.client.CopyToContainer(ctx, helper.ID, guestDir, archive, container.CopyToContainerOptions{})
	e.dropOtherGuests(ctx, name)
	return errors.Join(err, e.remove(ctx, helper.ID))
}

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
	return errors.Join(w.WriteHeader(&tar.Header{Name: guestMarker, Mode: 0o444}), w.Close())
}

// dropOtherGuests removes the volumes of other versions that no box uses.
func (e *Engine) dropOtherGuests(ctx context.Context, keep string) {
	unused, _ := e.client.VolumeList(ctx, volume.ListOptions{
		Filters: filters.NewArgs(filters.Arg("name", volumePrefix), filters.Arg("dangling", "true")),
	})
	for _, v := range unused.Volumes {
		if v.Name != keep && strings.HasPrefix(v.Name, volumePrefix) {
			_ = e.client.VolumeRemove(ctx, v.Name, false)
		}
	}
}
