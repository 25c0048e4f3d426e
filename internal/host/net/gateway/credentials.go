package gateway

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
)

// An account ties a credential to the one endpoint that may see it.
type account struct {
	credential.Credential
	api      api
	endpoint *url.URL
	// placeholder is the key that the box holds. It is random because, without a container, every local user can
	// reach the gateway's port.
	placeholder string
}

func newAccount(key credential.Credential) (*account, error) {
	vendorAPI := apis[key.Vendor]
	endpoint, err := vendorAPI.endpoint()
	if err != nil {
		return nil, err
	}
	placeholder := "ralph-box-placeholder-" + rand.Text()
	return &account{Credential: key, api: vendorAPI, endpoint: endpoint, placeholder: placeholder}, nil
}

// accountFor returns the account whose placeholder the request carries, or nil.
func (g *Gateway) accountFor(r *http.Request) *account {
	offered := []string{
		r.Header.Get("X-Api-Key"),
		strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		r.Header.Get("X-Goog-Api-Key"),
		r.URL.Query().Get("key"),
	}
	for _, key := range offered {
		for _, a := range g.accounts {
			if subtle.ConstantTimeCompare([]byte(key), []byte(a.placeholder)) == 1 {
				return a
			}
		}
	}
	return nil
}

// The query parameters and headers that are removed from every request.
var (
	droppedParameters = []string{
		"key",               // the placeholder
		"fields", "$fields", // Google's field mask, which could leave the usage out of the reply
	}
	droppedHeaders = []string{
		"X-Api-Key", "Authorization", "X-Goog-Api-Key", // the placeholder
		"Connection", "Upgrade", "X-Goog-Fieldmask", "X-Http-Method-Override",
		"Accept-Encoding", // so that the transport asks only for an encoding that it can unpack
	}
)

// rewrite points a request at the account's endpoint, and replaces the placeholder with the real credential.
func (a *account) rewrite(r *httputil.ProxyRequest) {
	query := r.Out.URL.Query()
	for _, name := range droppedParameters {
		query.Del(name)
	}
	r.Out.URL.RawQuery = query.Encode()
	r.Out.URL.Path = strings.TrimPrefix(r.Out.URL.Path, a.api.URLPath)
	r.SetURL(a.endpoint)

	for _, name := range droppedHeaders {
		r.Out.Header.Del(name)
	}
	a.addCredential(r.Out.Header)
}

// addCredential adds the user's API key or token to a request, in the header where its vendor expects it.
func (a *account) addCredential(header http.Header) {
	switch a.Kind {
	case credential.APIKey:
		header.Set("X-Api-Key", a.Secret)
	case credential.GeminiKey:
		header.Set("X-Goog-Api-Key", a.Secret)
	default:
		header.Set("Authorization", "Bearer "+a.Secret)
	}
}
