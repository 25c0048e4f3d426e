// Package probe looks at a running product from the host: by HTTP, and through a
// Chromium that runs elsewhere. It reaches the product's origin alone, and records
// what a user would see, never the source behind it or a login.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

// Dial connects to the product's host:port.
type Dial func(ctx context.Context, address string) (net.Conn, error)

// A Product is the origin at which the product runs. Every request and the browser's proxy go through it.
type Product struct {
	base      *url.URL
	dial      Dial
	transport *http.Transport
	jar       atomic.Pointer[cookiejar.Jar]
}

// NewProduct returns the product at base, which may have a path prefix.
func NewProduct(base *url.URL, dial Dial) *Product {
	p := &Product{base: base, dial: dial}
	p.transport = &http.Transport{
		DialContext:            func(ctx context.Context, _, _ string) (net.Conn, error) { return p.connect(ctx) },
		DisableKeepAlives:      true, // so that nothing is left to close
		MaxResponseHeaderBytes: 64 << 10,
	}
	_ = p.NewVisit(nil)
	return p
}

func (p *Product) connect(ctx context.Context) (net.Conn, error) {
	return p.dial(ctx, net.JoinHostPort(p.base.Hostname(), portOf(p.base)))
}

// owns reports whether an address has the product's origin.
func (p *Product) owns(u *url.URL) bool {
	return u.Scheme == p.base.Scheme && portOf(u) == portOf(p.base) && hostOf(u) == hostOf(p.base)
}

// resolve turns a path or an address into an address of the product's. A path is
// below the prefix, unless it starts with that already.
func (p *Product) resolve(reference string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(reference))
	if err != nil {
		return nil, fmt.Errorf("%q is no path or address", reference)
	}
	if u.Scheme == "" && u.Host == "" {
		path := "/" + strings.TrimPrefix(u.EscapedPath(), "/")
		prefix := strings.TrimSuffix(p.base.EscapedPath(), "/")
		if !strings.HasPrefix(path+"/", prefix+"/") {
			path = prefix + path
		}
		u.Path, _ = url.PathUnescape(path)
		u.RawPath = path
		u.Scheme = p.base.Scheme
	} else if !p.owns(u) {
		return nil, fmt.Errorf("%s is not an address of the product's", u.Redacted())
	}
	u.Host = p.base.Host // always the same spelling, since cookies are stored by host name
	u.User = nil
	return u, nil
}

func hostOf(u *url.URL) string {
	host := strings.ToLower(u.Hostname())
	if slices.Contains([]string{"127.0.0.1", "::1"}, host) {
		return "localhost"
	}
	return host
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}
