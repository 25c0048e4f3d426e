package proxy

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	askTimeout = 5 * time.Second
	askAgain   = 30 * time.Second // after a registry failed to answer
)

// A download is a host that a registry has pointed to.
type download struct {
	scheme   string
	registry endpoint
}

// learn notes the hosts in a registry's reply. It may leave some of body unread.
func (p *Proxy) learn(from *source, reply *http.Response, body io.Reader) {
	page := reply.Request.URL
	note := func(link string) {
		if u, err := page.Parse(link); err == nil {
			p.note(from, u)
		}
	}
	if reply.StatusCode/100 == 3 {
		note(reply.Header.Get("Location"))
	}
	read := from.listing(page)
	if read == nil || reply.StatusCode != http.StatusOK {
		return
	}
	if reply.Header.Get("Content-Encoding") == "gzip" {
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return
		}
	}
	read(body, note)
}

func (p *Proxy) note(from *source, link *url.URL) {
	at, ok := endpointOf(link)
	if !ok || at == from.at {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.learned[at]; !known && len(p.learned) < maxLearned {
		p.learned[at] = download{scheme: link.Scheme, registry: from.at}
	}
}

// downloadAt reports whether a registry keeps its files at an endpoint. A
// client with a lock file or a warm cache goes there without asking the
// registry, so the proxy asks before it says no.
func (p *Proxy) downloadAt(ctx context.Context, at endpoint) (download, bool) {
	known := func() (download, bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		files, ok := p.learned[at]
		return files, ok
	}
	if files, ok := known(); ok {
		return files, true
	}
	sources := p.allSources()
	answers := make(chan struct{}, len(sources))
	for _, s := range sources {
		p.working.Go(func() {
			p.askOnce(s)
			answers <- struct{}{}
		})
	}
	for range sources {
		select {
		case <-answers:
			if files, ok := known(); ok {
				return files, true
			}
		case <-ctx.Done():
			return download{}, false
		}
	}
	return download{}, false
}

func (p *Proxy) askOnce(s *source) {
	s.asking.Lock()
	defer s.asking.Unlock()
	if s.sample != "" && !s.answered && time.Since(s.askedAt) > askAgain {
		s.answered = p.ask(s)
		s.askedAt = time.Now()
	}
}

// ask reports whether the registry answered.
func (p *Proxy) ask(s *source) bool {
	// Not the request's context: others wait for this answer too.
	ctx, cancel := context.WithTimeout(p.ctx, askTimeout)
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
	restrict(r, s)
	reply, err := p.send(r, to)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	p.learn(s, reply, reply.Body)
	return reply.StatusCode < 500 && reply.StatusCode != http.StatusTooManyRequests && ctx.Err() == nil
}
