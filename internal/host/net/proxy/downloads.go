package proxy

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

const (
	sampleTimeout = 5 * time.Second
	sampleRetry   = 30 * time.Second // the wait after a registry failed to answer
)

// A downloadHost is a host on which a registry keeps its files, as a redirect or a link of the registry's has shown.
type downloadHost struct {
	scheme   string
	registry endpoint
}

// learn allows the download hosts that a registry's reply points to, and returns its last link, if any. It may leave
// some of body unread.
func (p *Proxy) learn(from *source, reply *http.Response, body io.Reader) (last *url.URL) {
	page := reply.Request.URL
	found := func(link string) {
		if u, err := page.Parse(link); err == nil {
			p.addDownloadHost(from, u)
			last = u
		}
	}
	if reply.StatusCode/100 == 3 {
		found(reply.Header.Get("Location"))
	}
	parse := from.listingParser(page)
	if parse == nil || reply.StatusCode != http.StatusOK {
		return last
	}
	if reply.Header.Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return last
		}
		body = unzipped
	}
	parse(body, found)
	return last
}

func (p *Proxy) addDownloadHost(from *source, link *url.URL) {
	at, ok := endpointOf(link)
	if !ok || at == from.at {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.downloadHosts[at]; !known && len(p.downloadHosts) < maxDownloadHosts {
		p.downloadHosts[at] = downloadHost{scheme: link.Scheme, registry: from.at}
	}
}

func (p *Proxy) knownDownloadHost(at endpoint) (downloadHost, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	host, ok := p.downloadHosts[at]
	return host, ok
}

// findDownloadHost reports whether a registry keeps its files at an endpoint. A client with a lock file or a warm
// cache goes there without asking the registry first, so the proxy fetches a sample page from each registry before it
// says no.
func (p *Proxy) findDownloadHost(ctx context.Context, at endpoint) (downloadHost, bool) {
	if host, ok := p.knownDownloadHost(at); ok {
		return host, true
	}
	sources := p.allSources()
	answers := make(chan struct{}, len(sources))
	for _, s := range sources {
		p.active.Go(func() {
			p.sampleOnce(s)
			answers <- struct{}{}
		})
	}
	for range sources {
		select {
		case <-answers:
			if host, ok := p.knownDownloadHost(at); ok {
				return host, true
			}
		case <-ctx.Done():
			return downloadHost{}, false
		}
	}
	return downloadHost{}, false
}

// sampleOnce fetches a registry's sample page, unless it has done so already or failed to a moment ago.
func (p *Proxy) sampleOnce(s *source) {
	s.sampleMu.Lock()
	defer s.sampleMu.Unlock()
	if s.sample != "" && !s.sampled && time.Since(s.lastSample) > sampleRetry {
		s.sampled = p.fetchSample(s)
		s.lastSample = time.Now()
	}
}

// fetchSample learns download hosts from a registry's sample page, and reports whether the registry answered.
func (p *Proxy) fetchSample(s *source) bool {
	// This does not use the context of the request that led here, because other requests wait for the answer too.
	ctx, cancel := context.WithTimeout(p.ctx, sampleTimeout)
	defer cancel()
	to, err := p.locate(ctx, route{at: s.at, scheme: s.base.Scheme}, nil)
	if err != nil {
		return false
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, s.base.String()+s.sample, nil)
	if err != nil {
		return false
	}
	r.Header.Set("Accept-Encoding", "gzip")
	restrictToRead(r, s)
	reply, err := p.send(r, to)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	if file := p.learn(s, reply, reply.Body); file != nil && s.Ecosystem == registry.Composer {
		p.learnRedirect(ctx, s, file)
	}
	return reply.StatusCode < 500 && reply.StatusCode != http.StatusTooManyRequests && ctx.Err() == nil
}

// learnRedirect allows the host to which a forge hands the download of a sample file on.
func (p *Proxy) learnRedirect(ctx context.Context, s *source, file *url.URL) {
	at, ok := endpointOf(file)
	if !ok {
		return
	}
	to, err := p.locate(ctx, route{at: at, scheme: file.Scheme}, p.mayHoldFilesOf(ctx, s.at))
	if err != nil {
		return
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodHead, file.String(), nil)
	if err != nil {
		return
	}
	if reply, err := p.send(r, to); err == nil {
		p.learn(s, reply, http.NoBody)
		reply.Body.Close()
	}
}
