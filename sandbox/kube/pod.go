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

	cluster *Cluster
	address string
	stdin   *io.PipeWriter
	stdout  *io.PipeReader
	stderr  *text.Excerpt // for when the stream has ended
	detach  context.CancelFunc
	stream  sync.WaitGroup
	remove  func() (sandbox.Exit, error)
	code    int
}

// Start returns when the guest is listening. The first start closes the network of
// its owner's pods. An error leaves no pod behind.
func (c *Cluster) Start(ctx context.Context, spec sandbox.Spec) (*Pod, error) {
	if err := c.seal(ctx, spec); err != nil {
		return nil, err
	}
	return c.start(ctx, spec, true)
}

func (c *Cluster) start(ctx context.Context, spec sandbox.Spec, sealed bool) (_ *Pod, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("the pod %s did not start within %s", spec.Name, text.Duration(startTimeout)))
	defer cancel()
	guestID, err := blobID(spec.Guest)
	if err != nil {
		return nil, err
	}
	spec.Limits.MemoryBytes = cmp.Or(spec.Limits.MemoryBytes, defaultMemory)
	p := &Pod{Name: spec.Name, UID: user, Limits: spec.Limits, cluster: c, stderr: text.NewExcerpt(4 << 10), code: -1}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Discard(ctx, p.Name))
		}
	}()
	if err := create(ctx, c.pods("POST"), c.manifest(spec, guestID, sealed)); err != nil {
		return nil, explain("create a pod", err)
	}
	status, err := p.await(ctx, func(s core.PodStatus) bool {
		return isRunning(s.InitContainerStatuses) || isRunning(s.ContainerStatuses)
	})
	if err != nil {
		return nil, err
	}
	if !isRunning(status.ContainerStatuses) {
		if status, err = p.sendGuest(ctx, spec.Guest); err != nil {
			return nil, err
		}
	}
	p.address = status.PodIP
	return p, p.attach(ctx)
}

// sendGuest goes by the pod's status, since a receiver that finds the guest in its
// image ends without reading.
func (p *Pod) sendGuest(ctx context.Context, program string) (core.PodStatus, error) {
	f, err := os.Open(program)
	if err != nil {
		return core.PodStatus{}, err
	}
	defer f.Close()
	if err := p.connect(ctx, guestContainer, remotecommand.StreamOptions{Stdin: f, Stdout: io.Discard, Stderr: io.Discard}); err != nil {
		brief, cancel := context.WithTimeoutCause(ctx, 10*time.Second, explain("attach to a pod", err))
		defer cancel()
		ctx = brief
	}
	return p.await(ctx, func(s core.PodStatus) bool { return isRunning(s.ContainerStatuses) })
}

// connect prefers WebSockets, which pass more proxies, and which old clusters lack.
func (p *Pod) connect(ctx context.Context, container string, streams remotecommand.StreamOptions) error {
	c := p.cluster
	address := c.pods("GET", p.Name, "attach").Param("container", container).Param("stdin", "true").Param("stdout", "true").Param("stderr", "true").URL()
	modern, modernErr := remotecommand.NewWebSocketExecutor(c.config, "GET", address.String())
	old, oldErr := remotecommand.NewSPDYExecutor(c.config, "POST", address)
	if err := errors.Join(modernErr, oldErr); err != nil {
		return err
	}
	either, err := remotecommand.NewFallbackExecutor(modern, old, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return err
	}
	return either.StreamWithContext(ctx, streams)
}

func (p *Pod) attach(ctx context.Context) error {
	input, stdin := io.Pipe()
	stdout, output := io.Pipe()
	complaints, stderr := io.Pipe()
	attached, detach := context.WithCancel(context.WithoutCancel(ctx))
	p.stdin, p.stdout, p.detach = stdin, stdout, detach
	p.stream.Go(func() { _, _ = io.Copy(p.stderr, complaints) })
	p.stream.Go(func() {
		err := p.connect(attached, boxContainer, remotecommand.StreamOptions{Stdin: input, Stdout: output, Stderr: stderr})
		output.CloseWithError(err)
		input.Close()
		stderr.Close()
	})
	p.remove = sync.OnceValues(func() (sandbox.Exit, error) {
		err := p.cluster.Discard(attached, p.Name)
		p.Close()
		p.stream.Wait()
		return sandbox.Exit{Code: p.code, Stderr: p.stderr.String()}, err
	})

	defer context.AfterFunc(ctx, func() { p.Close() })()
	if err := link.Release(p); err != nil {
		p.Close()
		return cmp.Or[error](context.Cause(ctx), problem.Failure("ralph-box could not attach to the pod %s: %v", p.Name, err).WithFix("check that `kubectl attach` works"))
	}
	return nil
}

func (p *Pod) Read(data []byte) (int, error)  { return p.stdout.Read(data) }
func (p *Pod) Write(data []byte) (int, error) { return p.stdin.Write(data) }

// Close ends the guest's input and output. A guest takes that as its end.
func (p *Pod) Close() error {
	p.detach()
	p.stdin.Close()
	return p.stdout.Close()
}

// Remove deletes the pod. It may be called any number of times, from any goroutine.
func (p *Pod) Remove() (sandbox.Exit, error) { return p.remove() }
