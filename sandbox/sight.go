package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/mount"

	"github.com/ralph-box/ralph-box/internal/folder"
)

const (
	// emptyImage has only a folder. It lets the engine be asked before any image is built.
	emptyImage = "ralph-box-empty:latest"
	markerName = ".ralph-box-marker"
)

// IsOverSSH reports whether the engine is reached through ssh.
func (e *Engine) IsOverSSH() bool { return strings.HasPrefix(e.address, "ssh://") }

// DataDir returns where the engine keeps its images, if that is among this
// process's own files. If not, it may be in a virtual machine, on another machine, or
// outside the container that this process is in.
func (e *Engine) DataDir() (dir string, isHere bool) {
	here, _ := os.Hostname()
	_, err := os.Stat(e.info.DockerRootDir)
	return e.info.DockerRootDir, err == nil && e.info.Name == here && strings.HasPrefix(e.address, "unix://")
}

// Sees reports whether a mount of each folder would show what is in it here. Unless
// that is plain, it reads a marker through such mounts, of a container that never runs.
func (e *Engine) Sees(ctx context.Context, owner string, dirs ...string) (bool, error) {
	if _, isHere := e.DataDir(); isHere {
		return true, nil
	}
	marker := folder.File{Name: markerName, Data: []byte(rand.Text())}
	var list []mount.Mount
	for i, dir := range dirs {
		if err := folder.Dir(dir).Write(marker); err != nil {
			return false, err
		}
		defer os.Remove(filepath.Join(dir, markerName))
		list = append(list, mount.Mount{Type: mount.TypeBind, Source: dir, Target: fmt.Sprint("/", i), ReadOnly: true})
	}
	if err := e.ensureEmptyImage(ctx); err != nil {
		return false, fmt.Errorf("find out what the engine sees: %w", err)
	}
	config := Spec{Owner: owner, Image: emptyImage}.config()
	probe, err := e.client.ContainerCreate(context.WithoutCancel(ctx), config, &container.HostConfig{NetworkMode: "none", Mounts: list}, nil, nil, "")
	if err != nil { // it refuses a source that it lacks; any other fault comes up again with the box
		return false, ctx.Err()
	}
	sees := true
	for _, m := range list {
		sees = sees && bytes.Equal(e.readFile(ctx, probe.ID, m.Target+"/"+markerName), marker.Data)
	}
	return sees, errors.Join(ctx.Err(), e.remove(ctx, probe.ID))
}

func (e *Engine) ensureEmptyImage(ctx context.Context) error {
	if _, err := e.client.ImageInspect(ctx, emptyImage); err == nil {
		return nil
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := errors.Join(w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "workspace/", Mode: 0o755}), w.Close()); err != nil {
		return err
	}
	progress, err := e.client.ImageImport(ctx, image.ImportSource{Source: &archive, SourceName: "-"}, emptyImage, image.ImportOptions{})
	if err != nil {
		return err
	}
	defer progress.Close()
	_, err = io.Copy(io.Discard, progress)
	return err
}

func (e *Engine) readFile(ctx context.Context, id, name string) []byte {
	content, _, err := e.client.CopyFromContainer(ctx, id, name)
	if err != nil {
		return nil
	}
	defer content.Close()
	archive := tar.NewReader(content)
	_, _ = archive.Next()
	data, _ := io.ReadAll(io.LimitReader(archive, 1<<10))
	return data
}
