// Package proxy is the HTTP proxy through which the box reaches everything but its model. It allows package
// registries, the download hosts on which they keep their files, and the hosts that the user has named.
//
// For registries and download hosts it terminates TLS itself, so that it can allow only reads and add a token that the
// box never sees. Other hosts get a plain tunnel.
//
// The rules for which host is allowed are in route.go. A registry's token is added in forward.go, for the paths that
// source.go counts as packages. Download hosts are found in downloads.go.
package proxy

import (
	"cmp"
	"context"
	"crypto/x509"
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

// The values of --network.
const (
	Registries Mode = "registries" // registries and the hosts in Options.Allow; the default
	None       Mode = "none"       // nothing, whatever Options.Allow says
	Open       Mode = "open"       // any public host as well
)

// Limits on what a box can make the host hold.
const (
	maxRegistries    = 128
	maxDownloadHosts = 256
	maxRefusals      = 100
	maxInFlight      = 2048
)

// Options says what a Proxy allows. The zero value works.
type Options struct {
	Mode  Mode
	Allow []string // values of --allow-host; see CheckHost
	// Refused is called once for each host that is refused, from any goroutine.
	Refused func(Refusal)

	// Only tests set these. They default to the host's resolver, dialer, proxy settings and certificate authorities.
	resolve  func(ctx context.Context, host string) ([]netip.Addr, error)
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
	upstream func(target *url.URL) (proxy *url.URL, err error)
	roots    *x509.CertPool
}

// A Proxy serves one run.
type Proxy struct {
	options   Options
	allow     []hostPattern
	authority *authority
	transport func() *http.Transport // made on first use: certificates are slow to load

	ctx    context.Context // ends with Close
	cancel context.CancelFunc
	active sync.WaitGroup // the requests and goroutines that Close waits for

	mu            sync.Mutex
	inFlight      int
	sources       []*source
	downloadHosts map[endpoint]downloadHost
	refused       map[string]bool // the hosts that were passed to Options.Refused
}

// New returns a proxy that knows no registry yet.
func New(options Options) (*Proxy, error) {
	options.Mode = cmp.Or(options.Mode, Registries)
	if !slices.Contains([]Mode{Registries, None, Open}, options.Mode) {
		return nil, problem.Usage("--network is %q; it must be registries, none or open", options.Mode)
	}
	if options.resolve == nil {
		options.resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if options.dial == nil {
		options.dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	if options.upstream == nil {
		options.upstream = httpproxy.FromEnvironment().ProxyFunc()
	}
	p := &Proxy{options: options, downloadHosts: map[endpoint]downloadHost{}, refused: map[string]bool{}}
	for _, value := range options.Allow {
		allowed, err := parseHostPattern(value)
		if err != nil {
			return nil, problem.Usage("--allow-host is %q; it must be %v", value, err)
		}
		p.allow = append(p.allow, allowed)
	}
	var err error
	p.authority, err = newAuthority(time.Now())
	if err != nil {
		return nil, fmt.Errorf("make the proxy's certificate: %w", err)
	}
	p.transport = sync.OnceValue(p.newTransport)
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p, nil
}

// AddRegistries allows reads from the registries. fromUser says that they come from the user's own settings, and so
// may be on the host's loopback. Otherwise they come from an image, where a loopback address means the box itself.
func (p *Proxy) AddRegistries(registries []registry.Registry, fromUser bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range registries {
		s, ok := newSource(r)
		if !ok || !fromUser && s.at.isLocal() {
			continue
		}
		if len(p.sources) < maxRegistries && !slices.ContainsFunc(p.sources, s.duplicates) {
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
	p.active.Wait()
}

// IsProxyRequest reports whether r is meant for a proxy and not for a server.
func IsProxyRequest(r *http.Request) bool {
	return r.Method == http.MethodConnect || r.URL.IsAbs()
}

// ServeHTTP answers one proxy request: it refuses it, forwards it or opens a tunnel.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !p.enter() {
		http.Error(w, "ralph-box takes no more connections", http.StatusServiceUnavailable)
		return
	}
	defer p.leave()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	stopWatching := context.AfterFunc(p.ctx, cancel)
	defer stopWatching()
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
		stop := p.interruptOnClose(w)
		defer stop()
		p.forward(w, r, to)
	case to.inspected:
		p.intercept(w, to)
	default:
		p.tunnel(w, r, to)
	}
}

// enter counts a request in, unless the proxy is closed or full. If it returns true, the caller must call leave.
func (p *Proxy) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil || p.inFlight == maxInFlight {
		return false
	}
	p.inFlight++
	p.active.Add(1)
	return true
}

func (p *Proxy) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight--
	p.active.Done()
}

// interruptOnClose makes Close end any read or write on w. After stop returns, w is no longer touched.
func (p *Proxy) interruptOnClose(w http.ResponseWriter) (stop func()) {
	done := make(chan struct{})
	cancel := context.AfterFunc(p.ctx, func() {
		defer close(done)
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Now())
		_ = control.SetWriteDeadline(time.Now())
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
