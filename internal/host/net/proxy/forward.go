package proxy

import (
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

// maxAudit bounds the one kind of body that a registry is sent.
const maxAudit = 16 << 20

// readHeaders is all that a read passes on. With others, the box could change
// the method, or the host that a registry writes into its links.
var readHeaders = []string{
	"Accept", "Authorization", "Cache-Control", "Content-Encoding", "Content-Type", "If-Modified-Since",
	"If-None-Match", "If-Range", "Range", "User-Agent",
}

var hopHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// forward passes on one request and its reply.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, to route) {
	out := r.Clone(r.Context())
	out.RequestURI, out.Close, out.Trailer = "", false, nil
	out.URL.Scheme, out.URL.Host, out.URL.User, out.URL.Opaque = to.scheme, to.at.String(), nil, ""
	out.Host = strings.TrimSuffix(out.URL.Host, ":"+webPorts[to.scheme])
	dropHopHeaders(out.Header)

	var from *source
	if to.inspected {
		from = p.sourceFor(to, out)
		reads := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength == 0
		switch {
		case from != nil && from.audits(out):
			out.Body = http.MaxBytesReader(w, r.Body, maxAudit)
			restrict(out, from)
		case reads && (from != nil || !to.writable):
			restrict(out, from)
		case to.writable:
			from = nil
		default:
			p.fail(w, to.at, readsOnly)
			return
		}
	}

	reply, err := p.send(out, to)
	if err != nil {
		p.fail(w, to.at, err)
		return
	}
	defer reply.Body.Close()
	dropHopHeaders(reply.Header)
	if from != nil {
		reply.Header.Del("Set-Cookie") // a session is as good as the token
	}
	if from != nil && out.Method == http.MethodGet && reply.StatusCode == http.StatusOK && from.listing(out.URL) != nil {
		// Without a length, the box sees the end only after all is learned.
		reply.Header.Del("Content-Length")
	}
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.StatusCode)

	body := io.Writer(w)
	if !to.inspected {
		body = flushing{w}
	}
	if from != nil {
		p.learn(from, reply, io.TeeReader(reply.Body, w))
	}
	if _, err := io.Copy(body, reply.Body); err != nil {
		panic(http.ErrAbortHandler) // or a reply that was cut short would look whole
	}
}

// restrict makes out a plain read, with the token if it is for from's packages.
func restrict(out *http.Request, from *source) {
	header := http.Header{"Accept-Encoding": {"identity"}}
	if strings.Contains(out.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Accept-Encoding", "gzip") // the one that learn can read
	}
	for _, name := range readHeaders {
		if value := strings.Join(out.Header.Values(name), ", "); value != "" && value != registry.Placeholder {
			header.Set(name, value)
		}
	}
	if from != nil && from.Authorization() != "" && from.serves(out) {
		header.Set("Authorization", from.Authorization())
	}
	out.Header = header
}

func dropHopHeaders(header http.Header) {
	for name := range strings.SplitSeq(header.Get("Connection"), ",") {
		header.Del(strings.TrimSpace(name))
	}
	for _, name := range hopHeaders {
		header.Del(name)
	}
}

// flushing holds nothing back, for replies that are streams of events.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}
