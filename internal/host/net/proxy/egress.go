// Package proxy is the box's way to all but its model: an HTTP proxy that
// allows package registries, the hosts that they keep their files on, and the
// hosts that the user has named.
//
// For the first two it ends TLS itself, so that it can allow reads only and add
// a token that the box never sees. The others get a plain tunnel.
package proxy

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

// Mode is the value of --network.
type Mode string

// The modes.
const (
	Registries Mode = "registries" // and the hosts in Allow; the default
	None       Mode = "none"       // nothing, whatever Allow says
	Open       Mode = "open"       // any public host as well
)

// Limits on what a box can make the host hold.
const (
	maxRegistries = 128
	maxLearned    = 256
	maxRefusals   = 100
	maxInFlight   = 2048
)

// Options says what a Proxy allows. The zero value works.
type Options struct {
	Mode  Mode
	Allow []string // see CheckHost
	// Refused is called once for each host, from any goroutine.
	Refused func(Refusal)

	// These default to the host's own.
	Resolve  func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	Upstream func(target *url.URL) (proxy *url.URL, err error)
	Roots    *x509.CertPool
}

// A Proxy serves one run.
type Proxy struct {
	options   Options
	allow     []pattern
	authority *authority
	transport func() *http.Transport // made on first use: certificates are slow to load

	ctx     context.Context // ends with Close
	cancel  context.CancelFunc
	working sync.WaitGroup

	mu       sync.Mutex
	inFlight int
	sources  []*source
	learned  map[endpoint]download
	refused  map[string]bool
}

// New returns a proxy that knows no registry yet.
func New(options Options) (*Proxy, error) {
	options.Mode = cmp.Or(options.Mode, Registries)
	if !slices.Contains([]Mode{Registries, None, Open}, options.Mode) {
		return nil, problem.Usage("--network is %q; it must be registries, none or open", options.Mode)
	}
	if options.Resolve == nil {
		options.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if options.Dial == nil {
		options.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	if options.Upstream == nil {
		options.Upstream = httpproxy.FromEnvironment().ProxyFunc()
	}
	p := &Proxy{options: options, learned: map[endpoint]download{}, refused: map[string]bool{}}
	for _, value := range options.Allow {
		allowed, err := parsePattern(value)
		if err != nil {
			return nil, problem.Usage("--allow-host is %q; it must be %v", value, err)
		}
		p.allow = append(p.allow, allowed)
	}
	var err error
	if p.authority, err = newAuthority(time.Now()); err != nil {
		return nil, fmt.Errorf("make the proxy's certificate: %w", err)
	}
	p.transport = sync.OnceValue(p.newTransport)
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p, nil
}

// AddRegistries allows reads from rs. Those that are named come from the user's
// own settings, and may be on the host's loopback. The others come from an
// image, to which that address meant the box.
func (p *Proxy) AddRegistries(rs []registry.Registry, named bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range rs {
		s, ok := newSource(r)
		if ok && (named || !s.at.local()) && len(p.sources) < maxRegistries && !slices.ContainsFunc(p.sources, s.repeats) {
			p.sources = append(p.sources, s)
		}
	}
}

// Certificate returns, as PEM, the authority that the box must trust.
func (p *Proxy) Certificate() []byte { return p.authority.pem() }

// Secrets returns the registries' credentials, for masking.
func (p *Proxy) Secrets() []string {
	var secrets []string
	for _, s := range p.allSources() {
		secrets = append(secrets, s.Secrets()...)
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// Close ends every request and tunnel, and waits for them.
func (p *Proxy) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.working.Wait()
}

// IsProxyRequest reports whether r is meant for a proxy and not for a server.
func IsProxyRequest(r *http.Request) bool {
	return r.Method == http.MethodConnect || r.URL.IsAbs()
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !p.enter() {
		http.Error(w, "ralph-box takes no more connections", http.StatusServiceUnavailable)
		return
	}
	defer p.leave()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	r = r.WithContext(ctx)

	at, ok := endpointOf(r.URL)
	if !ok {
		http.Error(w, "ralph-box cannot read the address "+text.Line(r.RequestURI, 100), http.StatusBadRequest)
		return
	}
	to, err := p.route(ctx, at, r.URL.Scheme)
	switch {
	case err != nil:
		p.fail(w, at, err)
	case r.Method != http.MethodConnect:
		// A box that has stopped reading must not hold up Close.
		defer p.interruptOnClose(w)()
		p.forward(w, r, to)
	case to.inspected:
		p.intercept(w, to)
	default:
		p.tunnel(w, r, to)
	}
}

func (p *Proxy) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil || p.inFlight == maxInFlight {
		return false
	}
	p.inFlight++
	p.working.Add(1)
	return true
}

func (p *Proxy) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight--
	p.working.Done()
}

// interruptOnClose lasts until stop is called, after which w is left alone.
func (p *Proxy) interruptOnClose(w http.ResponseWriter) (stop func()) {
	done := make(chan struct{})
	cancel := context.AfterFunc(p.ctx, func() {
		defer close(done)
		control := http.NewResponseController(w)
		_ = errors.Join(control.SetReadDeadline(time.Now()), control.SetWriteDeadline(time.Now()))
	})
	return func() {
		if !cancel() {
			<-done
		}
	}
}

func (p *Proxy) allSources() []*source {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.sources)
}
