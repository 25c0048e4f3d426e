package probe

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"
)

// ServeHTTP is the browser's proxy. It refuses every origin but the product's.
func (p *Product) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodConnect && p.owns(&url.URL{Scheme: p.base.Scheme, Host: r.URL.Host}):
		p.tunnel(w, r)
	case r.Method != http.MethodConnect && p.owns(r.URL):
		proxy := httputil.ReverseProxy{
			// ReverseProxy drops the parts of a query that Go cannot parse, so they are put back.
			Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
			Transport:     p.transport,
			FlushInterval: -1,
			ErrorLog:      log.New(io.Discard, "", 0),
			// A 502 from here would look like the product's own, and be taken for a deploy in progress.
			ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		}
		proxy.ServeHTTP(w, r)
	default:
		http.Error(w, "ralph-box lets this browser reach the product only", http.StatusForbidden)
	}
}

// tunnel carries TLS and WebSockets until either end hangs up.
func (p *Product) tunnel(w http.ResponseWriter, r *http.Request) {
	server, err := p.connect(r.Context())
	if err != nil {
		http.Error(w, "the product does not answer", http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, early, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, "ralph-box cannot open a tunnel on this connection", http.StatusInternalServerError)
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	carry := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		// The deadline ends the other direction's read. On a stream of the link to a box, Close would not.
		_ = client.SetDeadline(time.Now())
		_ = server.SetDeadline(time.Now())
	}
	var sending sync.WaitGroup
	sending.Go(func() { carry(server, early.Reader) })
	carry(client, server)
	sending.Wait()
}
