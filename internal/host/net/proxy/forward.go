package proxy

import (
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

// maxAudit limits the body of an npm audit request, which is the only body that may be sent to a registry.
const maxAudit = 16 << 20

// readHeaders are the only headers that a read of a registry passes on. With others, the box could change the method,
// or the host that a registry writes into its links.
var readHeaders = []string{
	"Accept", "Authorization", "Cache-Control", "Content-Encoding", "Content-Type", "If-Modified-Since",
	"If-None-Match", "If-Range", "Range", "User-Agent",
}

// hopHeaders describe one connection, so a proxy does not pass them on.
var hopHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// forward passes on one request and its reply.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, to route) {
	out := outgoingRequest(r, to)
	var from *source // the registry that answers, if the proxy is to learn from its reply
	if to.inspected {
		from = p.sourceFor(to, out)
		isRead := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength == 0
		switch {
		case from != nil && from.isAudit(out):
			out.Body = http.MaxBytesReader(w, r.Body, maxAudit)
			restrictToRead(out, from)
		case isRead && (from != nil || !to.writable):
			restrictToRead(out, from)
		case to.writable: // the user allowed the host, so the request goes as it is, without the token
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
		reply.Header.Del("Set-Cookie") // a session cookie would give the box the token's rights
		if out.Method == http.MethodGet && reply.StatusCode == http.StatusOK && from.listingParser(out.URL) != nil {
			// Without a length, the box sees the page end only after its download hosts are allowed.
			reply.Header.Del("Content-Length")
		}
	}
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.StatusCode)

	body := io.Writer(w)
	if !to.inspected {
		body = flushingWriter{w}
	}
	if from != nil {
		p.learn(from, reply, io.TeeReader(reply.Body, w))
	}
	if _, err := io.Copy(body, reply.Body); err != nil {
		panic(http.ErrAbortHandler) // otherwise a reply that was cut short would look whole
	}
}

// outgoingRequest returns a copy of the box's request that is addressed to the route's endpoint.
func outgoingRequest(r *http.Request, to route) *http.Request {
	out := r.Clone(r.Context())
	out.RequestURI = ""
	out.Close = false
	out.Trailer = nil
	out.URL.Scheme = to.scheme
	out.URL.Host = to.at.String()
	out.URL.User = nil
	out.URL.Opaque = ""
	out.Host = strings.TrimSuffix(out.URL.Host, ":"+webPorts[to.scheme])
	dropHopHeaders(out.Header)
	return out
}

// restrictToRead drops every header that a plain read does not need. If out asks for one of from's packages, it adds
// that registry's token. from may be nil.
func restrictToRead(out *http.Request, from *source) {
	header := http.Header{"Accept-Encoding": {"identity"}}
	if strings.Contains(out.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Accept-Encoding", "gzip") // the only encoding that learn can read
	}
	for _, name := range readHeaders {
		if value := strings.Join(out.Header.Values(name), ", "); value != "" && value != registry.Placeholder {
			header.Set(name, value)
		}
	}
	if from != nil && from.Authorization() != "" && from.isPackageRequest(out) {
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

// A flushingWriter flushes after each write, for replies that are streams of events.
type flushingWriter struct{ w http.ResponseWriter }

func (f flushingWriter) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}
