// Package gateway forwards the agent's requests from the box to its model's vendor, so that the box never holds a
// real API key. The box gets a placeholder for each account. The gateway swaps it for the user's credential, only on
// the routes that an agent needs, and counts the tokens of each reply.
//
// The credential is added to a request in credentials.go, by exchange.send. The other files, in the order that a
// request meets them:
//
//   - gateway.go: ServeHTTP finds the account, checks the route and asks whether the request may be paid for.
//   - account.go: the credentials with their endpoints, and the placeholders for them.
//   - vendors.go: each vendor's allowed routes and error format.
//   - request.go: reads the body, and refuses one whose cost could not be counted.
//   - exchange.go: sends the request on, streams the reply back and reports it.
//   - meter.go, meter_extras.go and outline.go: read what is billed from the reply as it passes.
//   - bedrock.go: unpacks Amazon Bedrock's streams for the meter.
//   - failure.go and reset.go: say what kind of failure a reply is, and when a rate limit ends.
package gateway

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

var discardLog = log.New(io.Discard, "", 0)

// A Gateway forwards requests to the vendors' endpoints. Its hooks are
// optional, and are called from many goroutines.
type Gateway struct {
	// MayUse is called before each request. If it returns an error, the client gets that in place of a reply.
	MayUse func(*Account) error
	// Admit is called before each request that can cost money. If it returns an error, the request is not
	// forwarded and the client gets the error's text.
	Admit func(Request) error
	// Replied is called once for each admitted request, before the client can see the end of the reply. It is
	// also called for a free request whose reply shows that the key is invalid.
	Replied func(Reply)
	// Mark is plain text to look for in each request's body. Request.Marked and Reply.Marked say if it was there.
	Mark string

	accounts     *accountList
	stallTimeout time.Duration // how long an endpoint may send nothing

	mu       sync.Mutex
	inFlight int        // paid requests that have not ended
	lastEnd  awake.Time // when the latest of them ended
}

// A Request describes a request that can cost money.
type Request struct {
	Model  string
	Marked bool // its body contains the gateway's Mark
}

// A Reply describes how a request ended and what it cost.
type Reply struct {
	Account *Account
	Asked   string      // the model in the request
	Model   string      // the model that the reply names, or else Asked
	Marked  bool        // the request's body contained the gateway's Mark
	Status  int         // 0 if there was no answer
	Usage   model.Usage // of the call that wrote the answer
	Extras  model.Extras
	// HasLongContext means that the request asked for Anthropic's window of a million tokens.
	HasLongContext bool
	Trouble        *model.Trouble // nil unless the service failed or refused the key
}

// New returns a gateway that serves no account yet.
func New() *Gateway {
	return &Gateway{accounts: &accountList{}, lastEnd: awake.Now(), stallTimeout: defaultStallTimeout}
}

// Clone returns a gateway for a further box. It has the same accounts and Mark, but its own hooks and traffic.
func (g *Gateway) Clone() *Gateway {
	return &Gateway{Mark: g.Mark, accounts: g.accounts, lastEnd: awake.Now(), stallTimeout: g.stallTimeout}
}

// IdleTime returns the time since the last paid request ended. It is zero while one is in flight.
func (g *Gateway) IdleTime() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inFlight > 0 {
		return 0
	}
	return awake.Since(g.lastEnd)
}

func (g *Gateway) addInFlight(change int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inFlight += change
	g.lastEnd = awake.Now()
}

// Serve answers requests until listener is closed. It then cancels the requests in flight and waits until they are
// counted. Each request goes first to intercept, which reports whether it has answered it.
func (g *Gateway) Serve(listener net.Listener, intercept func(http.ResponseWriter, *http.Request) bool) {
	var serving sync.RWMutex // each request in flight holds a read lock
	ctx, cancel := context.WithCancel(context.Background())
	server := http.Server{
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          discardLog,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept(w, r) {
			return
		}
		if serving.TryRLock() {
			defer serving.RUnlock()
			g.ServeHTTP(w, r)
		}
	})
	_ = server.Serve(listener)
	cancel()
	_ = server.Close()
	serving.Lock() // never unlocked, so that no request starts later
}

// ServeHTTP forwards a request that carries a placeholder and is on one of its vendor's allowed routes.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := g.accounts.find(r)
	if a == nil {
		const message = "ralph-box forwards only requests with the key that it put in the environment"
		writeError(w, model.Anthropic, http.StatusForbidden, message)
		return
	}
	route := r.Method + " " + r.URL.EscapedPath()
	free := a.api.free.MatchString(route)
	if !free && !a.api.paid.MatchString(route) {
		writeError(w, a.Vendor, http.StatusForbidden, "ralph-box does not forward "+text.Line(route, 100))
		return
	}
	endpoint, err := a.endpointFor(r.URL.Path)
	if err == nil && g.MayUse != nil {
		err = g.MayUse(a.Account)
	}
	if err != nil {
		writeError(w, a.Vendor, a.api.refusalStatus, err.Error())
		return
	}
	body, err := readBody(w, r)
	if err != nil {
		writeError(w, a.Vendor, http.StatusRequestEntityTooLarge, err.Error())
		return
	}
	x := &exchange{servedAccount: a, endpoint: endpoint, paid: !free, replied: g.Replied, stallTimeout: g.stallTimeout}
	if x.paid {
		x.request, body, err = g.admit(r.URL.Path, a.api.modelInPath(route), body)
		if err != nil {
			writeError(w, a.Vendor, a.api.refusalStatus, err.Error())
			return
		}
		g.addInFlight(1)
		defer g.addInFlight(-1)
	}
	x.forward(w, r, body)
}

// admit checks a request that can cost money, and returns its description and the body to forward.
func (g *Gateway) admit(path, modelInPath string, body []byte) (Request, []byte, error) {
	marked := g.Mark != "" && bytes.Contains(body, []byte(g.Mark))
	name, body, err := prepareBody(path, body)
	if err != nil {
		return Request{}, nil, err
	}
	request := Request{Model: cmp.Or(text.Line(modelInPath, maxName), name), Marked: marked}
	if g.Admit != nil {
		err = g.Admit(request)
	}
	return request, body, err
}
