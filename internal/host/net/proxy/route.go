package proxy

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// A route is the way to an endpoint that the rules allow.
type route struct {
	at        endpoint
	scheme    string
	inspected bool // a registry or its download host: the proxy reads the requests
	writable  bool // the user allowed the host, and not just its packages

	via       *url.URL     // the upstream proxy, or else:
	addresses []netip.Addr // those that were checked
}

// route applies the rules. It looks up no name that they refuse, since a
// lookup carries text out too.
func (p *Proxy) route(ctx context.Context, at endpoint, scheme string) (route, error) {
	if p.options.Mode == None {
		return route{}, networkOff
	}
	to := route{at: at, scheme: cmp.Or(scheme, "https"), writable: p.options.Mode == Open}
	if scheme == "" && at.port == 80 {
		to.scheme = "http"
	}
	named := false
	for _, allowed := range p.allow {
		if allowed.matches(at) {
			to.writable, named = true, named || !allowed.wildcard
		}
	}

	if sources := p.sourcesAt(at); len(sources) > 0 {
		// The registry's scheme and not the box's, which could bare the token.
		to.inspected, to.scheme = true, sources[0].base.Scheme
		return p.locate(ctx, to, nil)
	}
	if named {
		return p.locate(ctx, to, nil)
	}
	refusal := notListed
	if to.writable {
		located, err := p.locate(ctx, to, public)
		if !errors.Is(err, notPublic) {
			return located, err
		}
		refusal, to.writable = notPublic, false
	}

	files, ok := p.downloadAt(ctx, at)
	if !ok {
		return route{}, refusal
	}
	to.inspected, to.scheme = true, files.scheme
	return p.locate(ctx, to, func(ip netip.Addr) bool {
		if public(ip) {
			return true
		}
		own, _ := p.resolve(ctx, files.registry.host)
		return slices.Contains(own, ip)
	})
}

// upstreamLookup is short because behind a proxy, DNS often does not answer.
const upstreamLookup = 2 * time.Second

// locate completes a route with the addresses that are allowed, or with all of
// them if allowed is nil.
func (p *Proxy) locate(ctx context.Context, to route, allowed func(netip.Addr) bool) (route, error) {
	var err error
	if to.via, err = p.options.Upstream(&url.URL{Scheme: to.scheme, Host: to.at.String()}); err != nil {
		return route{}, errors.New("the host's proxy setting is not valid") // err quotes it, password and all
	}
	if to.via != nil {
		if allowed == nil {
			return to, nil
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, upstreamLookup)
		defer cancel()
	}
	found, err := p.resolve(ctx, to.at.host)
	switch {
	case err != nil && to.via == nil:
		return route{}, err
	case err != nil && looksPublic(to.at.host):
		return to, nil
	}
	for _, ip := range found {
		if allowed == nil || allowed(ip) {
			to.addresses = append(to.addresses, ip)
		}
	}
	// The upstream proxy gets the name, and may choose any of the addresses.
	if len(to.addresses) == 0 || to.via != nil && len(to.addresses) < len(found) {
		return route{}, notPublic
	}
	return to, nil
}

func (p *Proxy) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	found, err := p.options.Resolve(ctx, host)
	addresses := make([]netip.Addr, len(found))
	for i, ip := range found {
		addresses[i] = ip.Unmap() // Go's resolver gives plain IPv4 in the mapped form
	}
	return addresses, err
}
