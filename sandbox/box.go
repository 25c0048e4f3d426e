package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	startTimeout = 5 * time.Minute
	// removeTimeout leaves room to delete a large /tmp.
	removeTimeout = 2 * time.Minute
)

// A Box is a running container. Reading and writing it talks to the guest's
// standard output and input.
type Box struct {
	ID       string
	UID      int // as the box sees it
	Limits   Limits
	Warnings []string // from the engine, such as a limit that it ignores

	engine *Engine
	spec   Spec
	guest  string // the volume that holds it
	stream types.HijackedResponse
	stdout *io.PipeReader
	stderr *sharedExcerpt
	copied chan struct{} // the output has ended
	exit   <-chan container.WaitResponse
	unwait context.CancelFunc

	remove func() (Exit, error)

	adding   sync.Mutex
	services []*Box
}

// A sharedExcerpt may be read while it is written.
type sharedExcerpt struct {
	mu   sync.Mutex
	kept *text.Excerpt
}

func (e *sharedExcerpt) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.kept.Write(p)
}

func (e *sharedExcerpt) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.kept.String()
}

// Exit is how a guest ended.
type Exit struct {
	Code   int // -1 if the engine did not say
	Stderr string
}

// Start creates a box and starts it. It is not cut short by ctx: a request
// that is abandoned half-way could leave a container that nobody knows of.
func (e *Engine) Start(ctx context.Context, spec Spec) (*Box, error) {
	e.starting <- struct{}{}
	defer func() { <-e.starting }()
	lasting := context.WithoutCancel(ctx)
	ctx, cancel := context.WithTimeout(lasting, startTimeout)
	defer cancel()

	if err := e.Check(spec.Limits, spec.Runtime); err != nil {
		return nil, err
	}
	limits, warnings := e.fit(spec.Limits)
	spec.Limits, spec.traits = limits, e.traits
	spec.UID, spec.GID = e.user(spec.UID, spec.GID)
	volume, err := guestVolume(spec.Guest)
	if err != nil {
		return nil, err
	}
	if err := e.labelVolumes(ctx, spec); err != nil {
		return nil, err
	}
	created, err := e.client.ContainerCreate(ctx, spec.config(), spec.hostConfig(volume), nil, nil, spec.Name)
	if err != nil {
		return nil, problem.Failure("the engine could not create the box: %v", err).
			WithFix("check `docker info`, and that the engine can see what --mount names")
	}
	b := &Box{ID: created.ID, Limits: spec.Limits, UID: spec.UID, Warnings: append(warnings, created.Warnings...), engine: e, spec: spec, guest: volume}
	if err := e.ensureGuest(ctx, b.ID, volume, spec); err != nil {
		return nil, errors.Join(fmt.Errorf("copy ralph-box into the box: %w", err), e.remove(ctx, b.ID))
	}
	if err := e.handOverVolumes(ctx, spec); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare the box's volumes: %w", err), e.remove(ctx, b.ID))
	}
	if err := e.addAccount(ctx, b.ID, spec); err != nil {
		return nil, errors.Join(fmt.Errorf("give the box's user a name: %w", err), e.remove(ctx, b.ID))
	}
	// Attach and wait before the start, or the first output and the exit may be missed.
	if err := b.attach(lasting); err != nil {
		return nil, errors.Join(fmt.Errorf("attach to the box: %w", err), e.remove(ctx, b.ID))
	}
	if err := e.client.ContainerStart(ctx, b.ID, container.StartOptions{}); err != nil {
		_, _ = b.Remove()
		return nil, problem.Failure("the engine could not start the box: %v", err).
			WithFix("check that `docker run --rm %s true` works", spec.Image)
	}
	return b, nil
}

func (b *Box) attach(ctx context.Context) (err error) {
	api := b.engine.client
	b.stream, err = api.ContainerAttach(ctx, b.ID, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return err
	}
	var output *io.PipeWriter
	b.stdout, output = io.Pipe()
	b.stderr, b.copied = &sharedExcerpt{kept: text.NewExcerpt(4 << 10)}, make(chan struct{})
	go func() {
		defer close(b.copied)
		_, err := stdcopy.StdCopy(output, b.stderr, b.stream.Reader)
		output.CloseWithError(err)
	}()

	var waiting context.Context
	waiting, b.unwait = context.WithCancel(ctx)
	exit := make(chan container.WaitResponse, 1)
	result, failed := api.ContainerWait(waiting, b.ID, container.WaitConditionRemoved)
	go func() {
		select {
		case r := <-result:
			exit <- r
		case err := <-failed:
			exit <- container.WaitResponse{StatusCode: -1, Error: &container.WaitExitError{Message: err.Error()}}
		}
	}()
	b.exit = exit
	b.remove = sync.OnceValues(func() (Exit, error) { return b.end(ctx) })
	return nil
}

func (b *Box) Read(p []byte) (int, error)  { return b.stdout.Read(p) }
func (b *Box) Write(p []byte) (int, error) { return b.stream.Conn.Write(p) }

// Close ends the guest's input and output. A guest takes that as its end.
func (b *Box) Close() error {
	b.stream.Close()
	return b.stdout.Close()
}

// Remove kills whatever still runs in the box and its services, and returns
// when they are gone. It may be called any number of times, from any goroutine.
func (b *Box) Remove() (Exit, error) { return b.remove() }

func (b *Box) end(ctx context.Context) (Exit, error) {
	defer b.unwait()
	exit := Exit{Code: -1}
	err := errors.Join(b.removeServices(), b.engine.remove(ctx, b.ID))
	if err == nil {
		select {
		case result := <-b.exit:
			exit.Code = int(result.StatusCode)
		case <-time.After(time.Second):
		}
	}
	if err == nil && b.spec.hasPassingVolume() {
		b.engine.dropVolumes(ctx, b.spec.Owner)
	}
	b.Close()
	<-b.copied
	exit.Stderr = b.stderr.String()
	return exit, err
}

func (e *Engine) remove(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
	defer cancel()
	for {
		switch err := e.client.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true}); {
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

// Sweep removes every box and service of an owner. One can be left if the
// process that created it was killed before it could attach.
func (e *Engine) Sweep(ctx context.Context, owner string) error {
	err := e.removeAll(ctx, ownerLabel+"="+owner)
	if err == nil {
		e.dropVolumes(ctx, owner)
	}
	return err
}

// SweepProject removes the boxes of all of a project's owners.
func (e *Engine) SweepProject(ctx context.Context, project string) error {
	return e.removeAll(ctx, projectLabel+"="+project)
}

// Discard removes the box of this name and its services, if they are still there.
func (e *Engine) Discard(ctx context.Context, name string) error {
	return e.removeAll(ctx, boxLabel+"="+name)
}

func (e *Engine) removeAll(ctx context.Context, label string) error {
	// A connection that a network has dropped takes a request and never answers.
	listing, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	left, err := e.client.ContainerList(listing, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", label))})
	slices.SortFunc(left, func(a, b container.Summary) int { // services first
		return cmp.Compare(b.Labels[serviceLabel], a.Labels[serviceLabel])
	})
	for _, c := range left {
		err = errors.Join(err, e.remove(ctx, c.ID))
	}
	return err
}
