package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A testNetwork is a proxy on a made-up network, in which every address that answers
// is a server of the test's on loopback.
type testNetwork struct {
	*testing.T
	proxy         *Proxy
	front         *httptest.Server
	client        *http.Client
	siteAuthority *authority // signs the sites' certificates

	mu      sync.Mutex
	names   map[string]string // each host's addresses, separated by spaces
	servers map[string]string // from a made-up address to the loopback address that answers for it
	records map[string][]string
}

func newTestNetwork(t *testing.T, options Options) *testNetwork {
	w := &testNetwork{T: t, names: map[string]string{}, servers: map[string]string{}, records: map[string][]string{}}
	var err error
	w.siteAuthority, err = newAuthority(time.Now())
	Must(t, err)
	options.roots = x509.NewCertPool()
	options.roots.AddCert(w.siteAuthority.root.Leaf)
	options.resolve = w.resolve
	options.dial = w.dial
	options.Refused = func(r Refusal) { w.record("refused", r.Host) }
	if options.upstream == nil {
		options.upstream = noUpstream
	}
	w.proxy, err = New(options)
	Must(t, err)
	w.front = httptest.NewServer(w.proxy)
	t.Cleanup(w.front.Close)
	t.Cleanup(w.proxy.Close)

	trusted := options.roots.Clone()
	trusted.AppendCertsFromPEM(w.proxy.Certificate())
	w.client = &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: w.front.Listener.Addr().String()}),
		TLSClientConfig: &tls.Config{RootCAs: trusted},
	}}
	return w
}

func (w *testNetwork) record(kind, what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.records[kind] = append(w.records[kind], what)
}

// takeRecords returns and forgets what was "resolved", "dialled", "refused" or "served".
func (w *testNetwork) takeRecords(kind string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer delete(w.records, kind)
	return strings.Join(w.records[kind], "\n")
}

func (w *testNetwork) setAddresses(host, addresses string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.names[host] = addresses
}

func (w *testNetwork) resolve(_ context.Context, host string) (found []netip.Addr, err error) {
	w.record("resolved", host)
	w.mu.Lock()
	defer w.mu.Unlock()
	for address := range strings.FieldsSeq(w.names[host]) {
		found = append(found, netip.MustParseAddr(address))
	}
	if found == nil {
		err = errors.New("no such host")
	}
	return found, err
}

func (w *testNetwork) dial(ctx context.Context, network, address string) (net.Conn, error) {
	w.record("dialled", address)
	w.mu.Lock()
	server := w.servers[address]
	w.mu.Unlock()
	if server == "" {
		return nil, errors.New("nobody there")
	}
	return new(net.Dialer).DialContext(ctx, network, server)
}

// serve puts a site at an address, and records each request with its token.
func (w *testNetwork) serve(site, ip string, handler http.HandlerFunc) {
	u, err := url.Parse(site)
	Must(w, err)
	at, _ := endpointOf(u)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		request := r.Method + " " + r.Host + r.URL.EscapedPath() + " " + r.Header.Get("Authorization")
		w.record("served", strings.TrimSpace(request))
		handler(rw, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if u.Scheme == "https" {
		certificate, err := w.siteAuthority.issue(at.host)
		Must(w, err)
		server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
		server.StartTLS()
	} else {
		server.Start()
	}
	w.Cleanup(server.Close)
	w.setAddresses(at.host, ip)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.servers[endpoint{ip, at.port}.String()] = server.Listener.Addr().String()
}

// addRegistry adds a registry as the user's settings would.
func (w *testNetwork) addRegistry(ecosystem registry.Ecosystem, address, token string) registry.Registry {
	r := registry.Registry{Ecosystem: ecosystem, URL: address}.WithToken(token)
	w.proxy.AddRegistries([]registry.Registry{r}, true)
	return r
}

// do returns a reply's status and body, or an error's text.
func (w *testNetwork) do(method, address, body string, headers ...string) string {
	r, err := http.NewRequest(method, address, strings.NewReader(body))
	Must(w, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
		if name == "Host" {
			r.Host = value
		}
	}
	reply, err := w.client.Do(r)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	if err != nil {
		return err.Error()
	}
	return reply.Status + ": " + string(data)
}

func (w *testNetwork) get(address string, headers ...string) string {
	return w.do(http.MethodGet, address, "", headers...)
}

func respondWith(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// pages serves the given paths and no others. A body of the form "-> address" is a redirect.
func pages(bodies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, ok := bodies[r.URL.Path]
		if target, redirects := strings.CutPrefix(body, "-> "); redirects {
			http.Redirect(w, r, target, http.StatusFound)
			return
		}
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		respondWith(body)(w, r)
	}
}

func noUpstream(*url.URL) (*url.URL, error) { return nil, nil }
