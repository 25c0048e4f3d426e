package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/sandbox"
)

// startTimeout leaves room to pull a large image.
const startTimeout = 15 * time.Minute

// A Pod is a running box. Reading and writing it talks to the guest's standard
// output and input.
type Pod struct {
	Name   string
	UID    int
	Limits sandbox.Limits

	cluster  *Cluster
	ip       string
	stdin    *io.PipeWriter
	stdout   *io.PipeReader
	stderr   *text.Excerpt // may be read only after the streams have ended
	detach   context.CancelFunc
	streams  sync.WaitGroup
	remove   func() (sandbox.Exit, error) // takes effect once
	exitCode int                          // -1 until the pod's status has shown it
}

// Start creates a pod, and returns when its guest is listening. An owner's first start also applies the network policy.
// An error leaves no pod behind.
func (c *Cluster) Start(ctx context.Context, spec sandbox.Spec) (*Pod, error) {
	if err := c.seal(ctx, spec); err != nil {
		return nil, err
	}
	return c.start(ctx, spec, true)
}

func (c *Cluster) start(ctx context.Context, spec sandbox.Spec, sealed bool) (_ *Pod, err error) {
	tooSlow := fmt.Errorf("the pod %s did not start within %s", spec.Name, text.Duration(startTimeout))
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, tooSlow)
	defer cancel()
	guestID, err := blobID(spec.Guest)
	if err != nil {
		return nil, err
	}
	spec.Limits.MemoryBytes = cmp.Or(spec.Limits.MemoryBytes, defaultMemory)
	p := &Pod{
		Name:     spec.Name,
		UID:      podUID,
		Limits:   spec.Limits,
		cluster:  c,
		stderr:   text.NewExcerpt(4 << 10),
		exitCode: -1,
	}
	defer func() {
		if err != nil {
			discardErr := c.Discard(ctx, p.Name)
			err = errors.Join(err, discardErr)
		}
	}()
	if err := create(ctx, c.pods("POST"), c.manifest(spec, guestID, sealed)); err != nil {
		return nil, describeError("create a pod", err)
	}
	status, err := p.waitFor(ctx, func(s core.PodStatus) bool {
		return isRunning(s.InitContainerStatuses) || isRunning(s.ContainerStatuses)
	})
	if err != nil {
		return nil, err
	}
	if !isRunning(status.ContainerStatuses) {
		status, err = p.sendGuest(ctx, spec.Guest)
		if err != nil {
			return nil, err
		}
	}
	p.ip = status.PodIP
	return p, p.attach(ctx)
}

// sendGuest streams the guest to the init container, and waits for the box's container to run. Success is judged by
// the pod's status and not by the stream, because an init container that finds the guest in its image reads nothing.
func (p *Pod) sendGuest(ctx context.Context, program string) (core.PodStatus, error) {
	f, err := os.Open(program)
	if err != nil {
		return core.PodStatus{}, err
	}
	defer f.Close()
	streams := remotecommand.StreamOptions{Stdin: f, Stdout: io.Discard, Stderr: io.Discard}
	if err := p.connect(ctx, guestContainer, streams); err != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, 10*time.Second, describeError("attach to a pod", err))
		defer cancel()
	}
	return p.waitFor(ctx, func(s core.PodStatus) bool { return isRunning(s.ContainerStatuses) })
}

// connect attaches streams to one of the pod's containers until they end. It prefers WebSockets, which more proxies let
// through, and falls back to SPDY for old clusters.
func (p *Pod) connect(ctx context.Context, container string, streams remotecommand.StreamOptions) error {
	c := p.cluster
	address := c.pods("GET", p.Name, "attach").
		Param("container", container).
		Param("stdin", "true").
		Param("stdout", "true").
		Param("stderr", "true").
		URL()
	websocket, websocketErr := remotecommand.NewWebSocketExecutor(c.config, "GET", address.String())
	spdy, spdyErr := remotecommand.NewSPDYExecutor(c.config, "POST", address)
	if err := errors.Join(websocketErr, spdyErr); err != nil {
		return err
	}
	executor, err := remotecommand.NewFallbackExecutor(websocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return err
	}
	return executor.StreamWithContext(ctx, streams)
}

// attach connects to the guest's streams, and tells the guest that the host is listening.
func (p *Pod) attach(ctx context.Context) error {
	stdinReader, stdinWriter := io.Pipe()
	stdoutReader, stdoutWriter := io.Pipe()
	stderrReader, stderrWriter := io.Pipe()
	attached, detach := context.WithCancel(context.WithoutCancel(ctx))
	p.stdin = stdinWriter
	p.stdout = stdoutReader
	p.detach = detach
	p.streams.Go(func() { _, _ = io.Copy(p.stderr, stderrReader) })
	p.streams.Go(func() {
		streams := remotecommand.StreamOptions{Stdin: stdinReader, Stdout: stdoutWriter, Stderr: stderrWriter}
		err := p.connect(attached, boxContainer, streams)
		stdoutWriter.CloseWithError(err)
		stdinReader.Close()
		stderrWriter.Close()
	})
	p.remove = sync.OnceValues(func() (sandbox.Exit, error) {
		err := p.cluster.Discard(attached, p.Name)
		p.Close()
		p.streams.Wait()
		return sandbox.Exit{Code: p.exitCode, Stderr: p.stderr.String()}, err
	})

	stopWatching := context.AfterFunc(ctx, func() { p.Close() })
	defer stopWatching()
	if err := link.AttachToBox(p); err != nil {
		p.Close()
		if cause := context.Cause(ctx); cause != nil {
			return cause
		}
		return problem.Failure("ralph-box could not attach to the pod %s: %v", p.Name, err).
			WithFix("check that `kubectl attach` works")
	}
	return nil
}

func (p *Pod) Read(data []byte) (int, error)  { return p.stdout.Read(data) }
func (p *Pod) Write(data []byte) (int, error) { return p.stdin.Write(data) }

// Close ends the guest's input and output. The guest then exits.
func (p *Pod) Close() error {
	p.detach()
	p.stdin.Close()
	return p.stdout.Close()
}

// Remove deletes the pod. It may be called any number of times, from any goroutine.
func (p *Pod) Remove() (sandbox.Exit, error) { return p.remove() }
