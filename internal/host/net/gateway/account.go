package gateway

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// An Account is a way to a model: a credential, and the endpoint that may see it.
//
// The credential's Vendor is the API that the endpoint speaks, and its Kind is the variable in which the box gets
// the placeholder. Its Secret is empty if the endpoint needs none, or if there is a Signer.
type Account struct {
	credential.Credential
	Endpoint *url.URL
	// Route, if set, returns the endpoint for a request's path, or an error if the account is not for that path.
	Route  func(path string) (*url.URL, error)
	Header http.Header // is added to every request
	Signer Signer

	Billing Billing
	// IsCompatible means that the endpoint only speaks the vendor's API, and is another service.
	IsCompatible bool
	// Fix says what to do if the endpoint refuses the credential.
	Fix string
}

// Billing says how the requests of an account are paid for.
type Billing int

// The ways to pay.
const (
	ByToken Billing = iota
	ByMonth         // a subscription, so a cost in dollars is only an estimate
	Free            // the user's own server
)

// A Signer proves who sends a request, with credentials that it keeps fresh. It is safe for concurrent use.
type Signer interface {
	// Sign adds headers to a request that is otherwise ready to be sent.
	Sign(request *http.Request, body []byte) error
}

// A Renewer is a Signer whose token the endpoint may withdraw before it expires.
type Renewer interface {
	// Renew replaces the token with which a refused request was signed.
	Renew(refused *http.Request) error
}

// Check reports a Signer that has no credentials to sign with. It sends nothing to the endpoint.
func (a *Account) Check(ctx context.Context) error {
	if a.Signer == nil {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.Endpoint.String(), nil)
	if err != nil {
		return err
	}
	return a.Signer.Sign(request, nil)
}

// A servedAccount is an account for which a box holds a placeholder.
type servedAccount struct {
	*Account
	api api
	// placeholder is the key that the box holds. It is random because, without a container, every local user can
	// reach the gateway's port.
	placeholder string
}

// An accountList is the accounts that a gateway and its clones serve. It is safe for concurrent use.
type accountList struct {
	mu     sync.Mutex
	served []*servedAccount
}

// Add makes the gateway and its clones serve an account, and returns the placeholder that stands for it in a box.
func (g *Gateway) Add(account *Account) link.Key {
	added := &servedAccount{
		Account:     account,
		api:         apis[account.Vendor],
		placeholder: apis[account.Vendor].placeholderPrefix + "ralph-box-placeholder-" + rand.Text(),
	}
	g.accounts.mu.Lock()
	defer g.accounts.mu.Unlock()
	g.accounts.served = append(g.accounts.served, added)
	return link.Key{
		Vendor:       account.Vendor,
		Variable:     string(account.Kind),
		Value:        added.placeholder,
		IsCompatible: account.IsCompatible,
	}
}

// find returns the account whose placeholder the request carries, or nil.
func (l *accountList) find(r *http.Request) *servedAccount {
	offered := []string{
		r.Header.Get("X-Api-Key"),
		strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		r.Header.Get("X-Goog-Api-Key"),
		r.URL.Query().Get("key"),
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range offered {
		for _, a := range l.served {
			if subtle.ConstantTimeCompare([]byte(key), []byte(a.placeholder)) == 1 {
				return a
			}
		}
	}
	return nil
}

// endpointFor returns where a request with this path is to go.
func (a *Account) endpointFor(path string) (*url.URL, error) {
	if a.Route != nil {
		return a.Route(path)
	}
	return a.Endpoint, nil
}
