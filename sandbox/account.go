package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"io"

	"github.com/docker/docker/api/types/container"

	"github.com/ralph-box/ralph-box/mounts"
)

// accountsDir holds passwd and group. In a box whose user needs an account it is a volume, because Docker copies
// nothing to a read-only root. The engine fills the volume from the image, and root still owns it.
const accountsDir = "/etc"

// needsAccountsVolume is false for Podman, which does copy to a read-only root.
func (s Spec) needsAccountsVolume() bool { return s.UID != 0 && !s.traits.podman }

// addAccount gives the box's user a name and a home folder, without which many tools fail. The box must be created and
// not yet started.
func (e *Engine) addAccount(ctx context.Context, boxID string, spec Spec) error {
	if spec.UID == 0 {
		return nil
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for name, content := range map[string]string{
		"passwd": mounts.WithUser(e.readFile(ctx, boxID, accountsDir+"/passwd"), spec.UID, spec.GID),
		"group":  mounts.WithGroup(e.readFile(ctx, boxID, accountsDir+"/group"), spec.GID),
	} {
		if err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
			return err
		}
		if _, err := io.WriteString(w, content); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	return e.client.CopyToContainer(ctx, boxID, accountsDir, &archive, container.CopyToContainerOptions{})
}

// readFile returns the content of a file in a box, or "" if there is no such file.
func (e *Engine) readFile(ctx context.Context, boxID, name string) string {
	content, _, err := e.client.CopyFromContainer(ctx, boxID, name)
	if err != nil {
		return ""
	}
	defer content.Close()
	archive := tar.NewReader(content)
	_, _ = archive.Next()
	data, _ := io.ReadAll(io.LimitReader(archive, 1<<20))
	return string(data)
}
