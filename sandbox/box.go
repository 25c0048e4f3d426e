package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	startTimeout = 5 * time.Minute
	// removeTimeout leaves room to delete a large /tmp.
	removeTimeout = 2 * time.Minute
	// maxStderr is how many bytes of a guest's standard error are kept.
	maxStderr = 4 << 10
)

// A Box is a running container. Reading and writing it talks to the guest's
// standard output and input.
type Box struct {
	ID       string
	UID      int // as the box sees it
	Limits   Limits
	Warnings []string // from the engine, such as a limit that it ignores

	engine      *Engine
	spec        Spec
	guestVolume string // the name of the volume that holds the guest

	stream      types.HijackedResponse
	stdout      *io.PipeReader
	stderr      *sharedExcerpt
	outputDone  chan struct{} // closed when the output has ended
	exitCode    <-chan int    // receives when the container is gone
	stopWaiting context.CancelFunc
	remove      func() (Exit, error) // takes effect once

	servicesMu sync.Mutex // held while a service starts
	services   []*Box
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

// Start creates a box and starts it. Cancelling ctx does not interrupt it, because a request that is abandoned halfway
// could leave a container that nobody knows of.
func (e *Engine) Start(ctx context.Context, spec Spec) (*Box, error) {
	e.starting <- struct{}{}
	defer func() { <-e.starting }()
	uncancelled := context.WithoutCancel(ctx)
	ctx, cancel := context.WithTimeout(uncancelled, startTimeout)
	defer cancel()

	b, err := e.create(ctx, spec)
	if err != nil {
		return nil, err
	}
	if err := b.prepare(ctx); err != nil {
		return nil, e.removeAfter(ctx, b.ID, err)
	}
	// Attach before the start, or the first output and the exit may be missed.
	if err := b.attach(uncancelled); err != nil {
		return nil, e.removeAfter(ctx, b.ID, fmt.Errorf("attach to the box: %w", err))
	}
	if err := e.client.ContainerStart(ctx, b.ID, container.StartOptions{}); err != nil {
		_, _ = b.Remove()
		return nil, problem.Failure("the engine could not start the box: %v", err).
			WithFix("check that `docker run --rm %s true` works", spec.Image)
	}
	return b, nil
}

// create adapts spec to the engine, and creates the container without starting it.
func (e *Engine) create(ctx context.Context, spec Spec) (*Box, error) {
	if err := e.Check(spec.Limits, spec.Runtime); err != nil {
		return nil, err
	}
	limits, warnings := e.resolveLimits(spec.Limits)
	spec.Limits = limits
	spec.traits = e.traits
	spec.UID, spec.GID = e.user(spec.UID, spec.GID)
	volume, err := guestVolumeName(spec.Guest)
	if err != nil {
		return nil, err
	}
	if err := e.createLabelledVolumes(ctx, spec); err != nil {
		return nil, err
	}
	created, err := e.client.ContainerCreate(ctx, spec.config(), spec.hostConfig(volume), nil, nil, spec.Name)
	if err != nil {
		return nil, problem.Failure("the engine could not create the box: %v", err).
			WithFix("check `docker info`, and that the engine can see what --mount names")
	}
	return &Box{
		ID:          created.ID,
		UID:         spec.UID,
		Limits:      spec.Limits,
		Warnings:    append(warnings, created.Warnings...),
		engine:      e,
		spec:        spec,
		guestVolume: volume,
	}, nil
}

// prepare puts into a created box what it needs in order to start.
func (b *Box) prepare(ctx context.Context) error {
	if err := b.engine.ensureGuest(ctx, b.ID, b.guestVolume, b.spec); err != nil {
		return fmt.Errorf("copy ralph-box into the box: %w", err)
	}
	if err := b.engine.chownVolumes(ctx, b.spec); err != nil {
		return fmt.Errorf("prepare the box's volumes: %w", err)
	}
	if err := b.engine.addAccount(ctx, b.ID, b.spec); err != nil {
		return fmt.Errorf("give the box's user a name: %w", err)
	}
	return nil
}

// attach connects to the container's streams, and begins to wait for its removal.
func (b *Box) attach(ctx context.Context) error {
	api := b.engine.client
	options := container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}
	stream, err := api.ContainerAttach(ctx, b.ID, options)
	if err != nil {
		return err
	}
	stdout, stdoutWriter := io.Pipe()
	b.stream = stream
	b.stdout = stdout
	b.stderr = &sharedExcerpt{kept: text.NewExcerpt(maxStderr)}
	b.outputDone = make(chan struct{})
	go func() {
		defer close(b.outputDone)
		_, err := stdcopy.StdCopy(stdoutWriter, b.stderr, stream.Reader)
		stdoutWriter.CloseWithError(err)
	}()

	waitCtx, stopWaiting := context.WithCancel(ctx)
	result, failed := api.ContainerWait(waitCtx, b.ID, container.WaitConditionRemoved)
	exitCode := make(chan int, 1)
	go func() {
		select {
		case r := <-result:
			exitCode <- int(r.StatusCode)
		case <-failed:
			exitCode <- -1
		}
	}()
	b.exitCode = exitCode
	b.stopWaiting = stopWaiting
	b.remove = sync.OnceValues(func() (Exit, error) { return b.tearDown(ctx) })
	return nil
}

func (b *Box) Read(p []byte) (int, error)  { return b.stdout.Read(p) }
func (b *Box) Write(p []byte) (int, error) { return b.stream.Conn.Write(p) }

// Close ends the guest's input and output. The guest then exits.
func (b *Box) Close() error {
	b.stream.Close()
	return b.stdout.Close()
}

// Remove kills whatever still runs in the box and its services, and returns
// when they are gone. It may be called any number of times, from any goroutine.
func (b *Box) Remove() (Exit, error) { return b.remove() }

func (b *Box) tearDown(ctx context.Context) (Exit, error) {
	defer b.stopWaiting()
	exit := Exit{Code: -1}
	servicesErr := b.removeServices()
	boxErr := b.engine.removeContainer(ctx, b.ID)
	err := errors.Join(servicesErr, boxErr)
	if err == nil {
		select {
		case exit.Code = <-b.exitCode:
		case <-time.After(time.Second):
		}
		if b.spec.hasTemporaryVolume() {
			b.engine.removeTemporaryVolumes(ctx, b.spec.Owner)
		}
	}
	b.Close()
	<-b.outputDone
	exit.Stderr = b.stderr.String()
	return exit, err
}
