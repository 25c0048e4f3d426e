// Package gateway is the box's only way to its model. The box holds a
// placeholder; the gateway swaps it for the real credential, on the model's
// API paths and nowhere else.
package gateway

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/credential"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
)

const (
	defaultEndpoint = "https://api.anthropic.com"
	maxRequest      = 256 << 20
)

// routes leaves out the rest of the API, with which a key can read the
// account's files and batches.
var routes = regexp.MustCompile(`^(POST /v1/messages(/count_tokens)?|GET /v1/models(/[\w-][\w.-]*)?)$`)

// A Gateway forwards requests to one model endpoint.
type Gateway struct {
	// Placeholder is the box's key. It is random because without a container
	// every local user can reach the port.
	Placeholder string
	// Refused is called when the endpoint does not accept the credential.
	Refused func()
	// Unreachable is called when the endpoint does not answer.
	Unreachable func(error)

	key      credential.Credential
	endpoint *url.URL
	proxy    httputil.ReverseProxy
}

// New returns a gateway to endpoint, or to Anthropic's API if that is empty.
func New(endpoint string, key credential.Credential) (*Gateway, error) {
	target, err := url.Parse(cmp.Or(strings.TrimSpace(endpoint), defaultEndpoint))
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, problem.Usage("ANTHROPIC_BASE_URL is not an http or https address").WithFix("write it like %s, or unset it", defaultEndpoint)
	}
	g := &Gateway{Placeholder: "ralph-box-placeholder-" + rand.Text(), key: key, endpoint: target}
	// A ReverseProxy follows no redirect, so the key goes to one host only.
	g.proxy = httputil.ReverseProxy{
		Rewrite:       g.rewrite,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusUnauthorized {
				g.Refused()
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				g.Unreachable(err)
			}
			deny(w, http.StatusBadGateway, "ralph-box could not reach the model's endpoint")
		},
	}
	return g, nil
}

// Host returns the endpoint's name, for messages.
func (g *Gateway) Host() string { return g.endpoint.Host }

// Serve answers until listener is closed, and then ends the requests in flight.
// first is offered each request, and says whether it has answered.
func (g *Gateway) Serve(listener net.Listener, first func(http.ResponseWriter, *http.Request) bool) {
	server := http.Server{ReadHeaderTimeout: time.Minute, ErrorLog: g.proxy.ErrorLog}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !first(w, r) {
			g.ServeHTTP(w, r)
		}
	})
	_ = server.Serve(listener)
	_ = server.Close()
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	offered := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	switch route := r.Method + " " + r.URL.EscapedPath(); {
	case !routes.MatchString(route):
		deny(w, http.StatusForbidden, "ralph-box does not forward "+text.Line(route, 100))
	case g.key.Secret == "" || subtle.ConstantTimeCompare([]byte(offered), []byte(g.Placeholder)) != 1:
		deny(w, http.StatusForbidden, "ralph-box forwards only requests with the key that it put in the environment")
	default:
		// The endpoint may answer before it has read the request to its end.
		_ = http.NewResponseController(w).EnableFullDuplex()
		r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
		g.proxy.ServeHTTP(w, r)
	}
}

func (g *Gateway) rewrite(r *httputil.ProxyRequest) {
	r.SetURL(g.endpoint)
	for _, name := range []string{"X-Api-Key", "Authorization", "Connection", "Upgrade"} {
		r.Out.Header.Del(name)
	}
	if g.key.Kind == credential.APIKey {
		r.Out.Header.Set("X-Api-Key", g.key.Secret)
	} else {
		r.Out.Header.Set("Authorization", "Bearer "+g.key.Secret)
	}
}

// deny answers in the API's own form, which agents know how to show.
func deny(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":"api_error","message":%s}}`, strconv.Quote(message))
}
