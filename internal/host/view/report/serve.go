package report

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"strconv"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Serve serves the report on loopback until ctx ends. Other users of the machine can reach the port too,
// so the URL that is passed to announce has a secret path.
func (s *Source) Serve(ctx context.Context, port int, announce func(url string)) error {
	if _, err := s.Read(ctx); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return problem.Usage("the report cannot be served: %v", err).
			WithFix("choose another --port, or leave it out for a free one")
	}
	site := &site{source: s, root: "/" + rand.Text() + "/"}
	server := &http.Server{Handler: site, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	announce("http://" + listener.Addr().String() + site.root)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type site struct {
	root   string // the secret path
	mu     sync.Mutex
	source *Source
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	switch root, name := path.Split(r.URL.Path); {
	case subtle.ConstantTimeCompare([]byte(root), []byte(s.root)) != 1:
		http.NotFound(w, r)
	case name == "live.js":
		http.ServeFileFS(w, r, templates, "templates/live.js")
	case name == "":
		s.servePage(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *site) servePage(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	report, err := s.source.Read(r.Context())
	s.mu.Unlock()
	var body bytes.Buffer
	if err == nil {
		err = page{Document: report, IsLive: true}.write(&body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(body.Bytes())))
	http.ServeContent(w, r, "report.html", time.Time{}, bytes.NewReader(body.Bytes()))
}
