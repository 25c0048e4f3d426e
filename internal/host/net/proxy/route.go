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

	via       *url.URL     // the upstream proxy, if the host has one
	addresses []netip.Addr // the checked addresses, to dial if there is no upstream proxy
}

// route decides whether the box may reach an endpoint, and how. It looks up no name that the rules refuse, because a
// DNS lookup can carry data out too.
func (p *Proxy) route(ctx context.Context, at endpoint, scheme string) (route, error) {
	if p.options.Mode == None {
		return route{}, networkOff
	}
	to := route{at: at, scheme: cmp.Or(scheme, "https"), writable: p.options.Mode == Open}
	if scheme == "" && at.port == 80 {
		to.scheme = "http"
	}
	named := false // the user allowed this very host, so it may be private
	for _, allowed := range p.allow {
		if allowed.matches(at) {
			to.writable = true
			named = named || !allowed.wildcard
		}
	}

	if sources := p.sourcesAt(at); len(sources) > 0 {
		to.inspected = true
		to.scheme = sources[0].base.Scheme // not the box's, which could send the token unencrypted
		return p.locate(ctx, to, nil)
	}
	if named {
		return p.locate(ctx, to, nil)
	}
	refusal := notListed
	if to.writable {
		located, err := p.locate(ctx, to, isPublic)
		if !errors.Is(err, notPublic) {
			return located, err
		}
		refusal = notPublic
		to.writable = false
	}

	download, ok := p.findDownloadHost(ctx, at)
	if !ok {
		return route{}, refusal
	}
	to.inspected = true
	to.scheme = download.scheme
	return p.locate(ctx, to, p.mayHoldFilesOf(ctx, download.registry))
}

// mayHoldFilesOf accepts an address of a download host if it is public, or the same as its registry's.
func (p *Proxy) mayHoldFilesOf(ctx context.Context, registry endpoint) func(netip.Addr) bool {
	return func(ip netip.Addr) bool {
		if isPublic(ip) {
			return true
		}
		own, _ := p.resolve(ctx, registry.host)
		return slices.Contains(own, ip)
	}
}

// upstreamLookupTimeout is short because behind a proxy, DNS often does not answer.
const upstreamLookupTimeout = 2 * time.Second

// locate completes a route with the upstream proxy and the host's addresses that allowed accepts. A nil allowed
// accepts them all.
func (p *Proxy) locate(ctx context.Context, to route, allowed func(netip.Addr) bool) (route, error) {
	via, err := p.options.upstream(&url.URL{Scheme: to.scheme, Host: to.at.String()})
	if err != nil {
		// err is left out because it quotes the setting, with its password.
		return route{}, errors.New("the host's proxy setting is not valid")
	}
	to.via = via
	if to.via != nil {
		if allowed == nil {
			return to, nil
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, upstreamLookupTimeout)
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
	found, err := p.options.resolve(ctx, host)
	addresses := make([]netip.Addr, len(found))
	for i, ip := range found {
		addresses[i] = ip.Unmap() // Go's resolver gives plain IPv4 in the mapped form
	}
	return addresses, err
}
