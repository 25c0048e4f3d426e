// Package gateway is the box's only way to its models. The box holds a
// placeholder for each vendor; the gateway swaps it for the real credential, on
// that vendor's model paths and nowhere else, and counts what the replies cost.
package gateway

import (
	"bytes"
	"context"
	"crypto/subtle"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

var silent = log.New(io.Discard, "", 0)

// A Gateway forwards requests to the vendors' endpoints. Its hooks are
// optional, and are called from many goroutines.
type Gateway struct {
	// Admit is asked before each request that can cost money. An error is the
	// request's answer.
	Admit func(Request) error
	// Replied is called once for each admitted request, before the client can see
	// the end of the reply, and for a free one that shows the key to be invalid.
	Replied func(Reply)
	// Mark is plain text to look for in each request.
	Mark string

	accounts map[model.Vendor]*account
	patience time.Duration // with an endpoint that says nothing

	mu       sync.Mutex
	inFlight int
	lastEnd  awake.Time
}

// A Request is one that can cost money.
type Request struct {
	Model  string
	Marked bool // it has the gateway's Mark
}

// A Reply is what came of a request.
type Reply struct {
	Vendor  model.Vendor
	Asked   string // the model in the request
	Model   string // as the reply names it, or else that
	Marked  bool   // the request was
	Status  int    // 0 if there was no answer
	Usage   model.Usage
	Trouble *model.Trouble
}

// New returns a gateway for those of the keys that it can serve, which leaves
// out a zero one and Cursor's.
func New(keys ...credential.Credential) (*Gateway, error) {
	g := &Gateway{accounts: map[model.Vendor]*account{}, lastEnd: awake.Now(), patience: maxStall}
	for _, key := range keys {
		if _, served := apis[key.Vendor]; !served || key.Secret == "" {
			continue
		}
		a, err := newAccount(key)
		if err != nil {
			return nil, err
		}
		g.accounts[key.Vendor] = a
	}
	return g, nil
}

// Another returns a gateway with the same keys and mark, whose traffic is its own.
func (g *Gateway) Another() *Gateway {
	return &Gateway{Mark: g.Mark, accounts: g.accounts, lastEnd: awake.Now(), patience: g.patience}
}

// Key returns what the box gets in place of a vendor's credential.
func (g *Gateway) Key(vendor model.Vendor) (link.Key, bool) {
	a, ok := g.accounts[vendor]
	if !ok {
		return link.Key{}, false
	}
	return link.Key{Vendor: vendor, Variable: string(a.Kind), Value: a.placeholder}, true
}

// Host returns the name of a vendor's endpoint, for messages.
func (g *Gateway) Host(vendor model.Vendor) string {
	if a, ok := g.accounts[vendor]; ok {
		return a.endpoint.Host
	}
	if endpoint, err := apis[vendor].endpoint(); err == nil {
		return endpoint.Host
	}
	return string(vendor)
}

// Quiet returns the time since a model last worked on a request, and zero while one does.
func (g *Gateway) Quiet() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inFlight > 0 {
		return 0
	}
	return awake.Since(g.lastEnd)
}

func (g *Gateway) track(change int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inFlight, g.lastEnd = g.inFlight+change, awake.Now()
}

// Serve answers until listener is closed, and then ends the requests in flight and
// waits until they are counted. first is offered each request, and says whether it has answered.
func (g *Gateway) Serve(listener net.Listener, first func(http.ResponseWriter, *http.Request) bool) {
	var serving sync.RWMutex
	ctx, cancel := context.WithCancel(context.Background())
	server := http.Server{ReadHeaderTimeout: time.Minute, ErrorLog: silent, BaseContext: func(net.Listener) context.Context { return ctx }}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !first(w, r) && serving.TryRLock() {
			defer serving.RUnlock()
			g.ServeHTTP(w, r)
		}
	})
	_ = server.Serve(listener)
	cancel()
	_ = server.Close()
	serving.Lock() // for good
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := g.accountFor(r)
	if a == nil {
		deny(w, model.Anthropic, http.StatusForbidden, "ralph-box forwards only requests with the key that it put in the environment")
		return
	}
	route := r.Method + " " + r.URL.EscapedPath()
	x := &exchange{account: a, paid: a.api.paid.MatchString(route), replied: g.Replied, patience: g.patience}
	if !x.paid && !a.api.free.MatchString(route) {
		deny(w, a.Vendor, http.StatusForbidden, "ralph-box does not forward "+text.Line(route, 100))
		return
	}
	body, err := readBody(w, r)
	if err != nil {
		deny(w, a.Vendor, http.StatusRequestEntityTooLarge, err.Error())
		return
	}
	if x.paid {
		x.marked = g.Mark != "" && bytes.Contains(body, []byte(g.Mark))
		if x.asked, body, err = prepare(r.URL.Path, body); err == nil && g.Admit != nil {
			err = g.Admit(Request{Model: x.asked, Marked: x.marked})
		}
		if err != nil {
			deny(w, a.Vendor, a.api.refusal, err.Error())
			return
		}
		g.track(1)
		defer g.track(-1)
	}
	x.forward(w, r, body)
}

// accountFor returns the account whose placeholder a request has, if any.
func (g *Gateway) accountFor(r *http.Request) *account {
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	for _, offered := range []string{r.Header.Get("X-Api-Key"), bearer, r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key")} {
		for _, a := range g.accounts {
			if subtle.ConstantTimeCompare([]byte(offered), []byte(a.placeholder)) == 1 {
				return a
			}
		}
	}
	return nil
}
