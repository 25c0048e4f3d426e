package gateway

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// minSecret is the shortest secret that is masked in an error. A shorter one could be an ordinary word.
const minSecret = 12

// The query parameters and headers that are removed from every request.
var (
	droppedParameters = []string{
		"key",               // the placeholder
		"fields", "$fields", // Google's field mask, which could leave the usage out of the reply
	}
	droppedHeaders = []string{
		"X-Api-Key", "Authorization", "X-Goog-Api-Key", // the placeholder
		"Connection", "Upgrade", "X-Goog-Fieldmask", "X-Http-Method-Override",
		"X-Goog-User-Project", "Chatgpt-Account-Id", // they choose who pays
		"Accept-Encoding", // so that the transport asks only for an encoding that it can unpack
	}
)

// rewrite points a request at the endpoint, and takes the placeholder out of it.
func (x *exchange) rewrite(r *httputil.ProxyRequest) {
	query := r.Out.URL.Query()
	for _, name := range droppedParameters {
		query.Del(name)
	}
	r.Out.URL.RawQuery = query.Encode()
	base := x.Vendor.Info().URLPath
	r.Out.URL.Path = strings.TrimPrefix(r.Out.URL.Path, base)
	r.Out.URL.RawPath = strings.TrimPrefix(r.Out.URL.RawPath, base)
	r.SetURL(x.endpoint)

	for _, name := range droppedHeaders {
		r.Out.Header.Del(name)
	}
	// These are the signature's own, or tell AWS to do something else than the route says.
	maps.DeleteFunc(r.Out.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Amz-") })
}

// RoundTrip sends a request with the real credential. If a token that can be renewed is refused, it tries once more.
func (x *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := x.send(request)
	renewer, canRenew := x.Signer.(Renewer)
	if err != nil || !canRenew || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	_ = response.Body.Close()
	if err := renewer.Renew(response.Request); err != nil {
		return nil, signingError{err}
	}
	return x.send(request)
}

// send sends a copy of the request with the user's own headers and the credential.
func (x *exchange) send(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if request.Body != nil {
		request.Body = io.NopCloser(bytes.NewReader(x.requestBody))
	}
	switch {
	case x.Secret == "":
	case x.Kind == credential.APIKey:
		request.Header.Set("X-Api-Key", x.Secret)
	case x.Kind == credential.GeminiKey:
		request.Header.Set("X-Goog-Api-Key", x.Secret)
	default:
		request.Header.Set("Authorization", "Bearer "+x.Secret)
	}
	maps.Copy(request.Header, x.Header)
	x.secrets = append(x.SecretHeaders(), x.Secret)
	if x.Signer != nil {
		if err := x.Signer.Sign(request, x.requestBody); err != nil {
			return nil, signingError{err}
		}
		token := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
		x.secrets = append(x.secrets, token, request.Header.Get("X-Amz-Security-Token"))
	}
	return http.DefaultTransport.RoundTrip(request)
}

// SecretHeaders returns the values of those of the user's own headers whose names say that they hold a secret.
func (a *Account) SecretHeaders() (secrets []string) {
	for name, values := range a.Header {
		for _, value := range values {
			if value = strings.TrimPrefix(value, "Bearer "); secret.IsValue(name, value) {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}

// mask replaces each secret that the request was sent with. An error may repeat them, as AWS's does for a signature
// that it finds wrong.
func (x *exchange) mask(said, replacement string) string {
	for _, value := range x.secrets {
		if len(value) >= minSecret {
			said = strings.ReplaceAll(said, value, replacement)
		}
	}
	return said
}

// A signingError means that the host could get no credential for a request.
type signingError struct{ error }

// trouble tells a login that is no longer valid from a service of logins that cannot be reached for now.
func (e signingError) trouble() *model.Trouble {
	if _, isNetwork := errors.AsType[net.Error](e.error); isNetwork {
		return outage(e.Error())
	}
	return &model.Trouble{Kind: model.Refused, Message: e.Error()}
}
