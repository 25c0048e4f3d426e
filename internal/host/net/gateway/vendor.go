package gateway

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// An api is the part of a vendor's API that an agent needs. With the rest, a
// key can read the account's files and start work that is not counted.
type api struct {
	variable, address string
	version           string // the start of a route that the address has too
	paid, free        lazy.Pattern
	// refusal is a status that the vendor's CLI neither retries nor blames on the
	// key. After a 400, Claude Code tries again with fewer features.
	refusal int
}

const modelID = `[\w-][\w.-]*`

var apis = map[model.Vendor]api{
	model.Anthropic: {
		variable: "ANTHROPIC_BASE_URL", address: "https://api.anthropic.com", refusal: http.StatusPreconditionFailed,
		paid: lazy.Regexp(`^POST /v1/messages$`),
		free: lazy.Regexp(`^(POST /v1/messages/count_tokens|GET /v1/models(/` + modelID + `)?)$`),
	},
	model.OpenAI: {
		variable: "OPENAI_BASE_URL", address: "https://api.openai.com/v1", version: "/v1", refusal: http.StatusBadRequest,
		paid: lazy.Regexp(`^POST /v1/(responses(/compact)?|chat/completions)$`),
		free: lazy.Regexp(`^GET /v1/models(/` + modelID + `)?$`),
	},
	model.Google: {
		variable: "GOOGLE_GEMINI_BASE_URL", address: "https://generativelanguage.googleapis.com", refusal: http.StatusBadRequest,
		paid: lazy.Regexp(`^POST /v1beta/models/(` + modelID + `):(generateContent|streamGenerateContent)$`),
		free: lazy.Regexp(`^(POST /v1beta/models/` + modelID + `:countTokens|GET /v1beta/models(/` + modelID + `)?)$`),
	},
}

func (a api) endpoint() (*url.URL, error) {
	target, err := url.Parse(cmp.Or(strings.TrimSpace(os.Getenv(a.variable)), a.address))
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, problem.Usage("%s is not an http or https address", a.variable).WithFix("write it like %s, or unset it", a.address)
	}
	if strings.Trim(target.Path, "/") == "" {
		target.Path = a.version
	}
	return target, nil
}

// An account ties a credential to the one endpoint that may see it.
type account struct {
	credential.Credential
	api      api
	endpoint *url.URL
	// placeholder is random because without a container every local user can
	// reach the port.
	placeholder string
}

func newAccount(key credential.Credential) (a *account, err error) {
	a = &account{Credential: key, api: apis[key.Vendor], placeholder: "ralph-box-placeholder-" + rand.Text()}
	a.endpoint, err = a.api.endpoint()
	return a, err
}

func (a *account) rewrite(r *httputil.ProxyRequest) {
	// Google takes a key in the query, and a field mask that could leave out the usage.
	query := r.Out.URL.Query()
	for _, name := range []string{"key", "fields", "$fields"} {
		query.Del(name)
	}
	r.Out.URL.Path, r.Out.URL.RawQuery = strings.TrimPrefix(r.Out.URL.Path, a.api.version), query.Encode()
	r.SetURL(a.endpoint)
	for _, name := range []string{
		"X-Api-Key", "Authorization", "X-Goog-Api-Key", "Connection", "Upgrade", "X-Goog-Fieldmask", "X-Http-Method-Override",
		"Accept-Encoding", // so that the transport asks for what it can unpack
	} {
		r.Out.Header.Del(name)
	}
	switch a.Kind {
	case credential.APIKey:
		r.Out.Header.Set("X-Api-Key", a.Secret)
	case credential.GeminiKey:
		r.Out.Header.Set("X-Goog-Api-Key", a.Secret)
	default:
		r.Out.Header.Set("Authorization", "Bearer "+a.Secret)
	}
}

// deny answers in the API's own form, which agents know how to show.
func deny(w http.ResponseWriter, vendor model.Vendor, status int, message string) {
	kind, code := "api_error", "UNAVAILABLE"
	if status < http.StatusInternalServerError {
		kind, code = "invalid_request_error", "FAILED_PRECONDITION"
		w.Header().Set("X-Should-Retry", "false")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	quoted, _ := json.Marshal(message)
	switch vendor {
	case model.OpenAI:
		fmt.Fprintf(w, `{"error":{"type":%q,"code":null,"param":null,"message":%s}}`, kind, quoted)
	case model.Google:
		fmt.Fprintf(w, `{"error":{"code":%d,"status":%q,"message":%s}}`, status, code, quoted)
	default:
		fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"message":%s}}`, kind, quoted)
	}
}
