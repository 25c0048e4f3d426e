package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// An api is the part of a vendor's API that an agent needs. The rest is refused, because there a key can read the
// account's files and start work that is not counted.
type api struct {
	model.VendorInfo
	address string // unless the vendor's URLVariable gives another
	// paid and free match the routes, written "METHOD /path", that do and do not cost money.
	paid, free lazy.Pattern
	// refusalStatus answers a request that is not admitted. It is a status that the vendor's CLI neither retries
	// nor blames on the key. After a 400, Claude Code tries again with fewer features.
	refusalStatus int
}

const modelID = `[\w-][\w.-]*`

var apis = map[model.Vendor]api{
	model.Anthropic: {
		VendorInfo:    model.Anthropic.Info(),
		address:       "https://api.anthropic.com",
		refusalStatus: http.StatusPreconditionFailed,
		paid:          lazy.Regexp(`^POST /v1/messages$`),
		free:          lazy.Regexp(`^(POST /v1/messages/count_tokens|GET /v1/models(/` + modelID + `)?)$`),
	},
	model.OpenAI: {
		VendorInfo:    model.OpenAI.Info(),
		address:       "https://api.openai.com/v1",
		refusalStatus: http.StatusBadRequest,
		paid:          lazy.Regexp(`^POST /v1/(responses(/compact)?|chat/completions)$`),
		free:          lazy.Regexp(`^GET /v1/models(/` + modelID + `)?$`),
	},
	model.Google: {
		VendorInfo:    model.Google.Info(),
		address:       "https://generativelanguage.googleapis.com",
		refusalStatus: http.StatusBadRequest,
		paid:          lazy.Regexp(`^POST /v1beta/models/(` + modelID + `):(generateContent|streamGenerateContent)$`),
		free: lazy.Regexp(`^(POST /v1beta/models/` + modelID + `:countTokens` +
			`|GET /v1beta/models(/` + modelID + `)?)$`),
	},
}

// endpoint returns the address to forward to: the one in the environment, or else the vendor's own.
func (a api) endpoint() (*url.URL, error) {
	target, err := url.Parse(cmp.Or(strings.TrimSpace(os.Getenv(a.URLVariable)), a.address))
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, problem.Usage("%s is not an http or https address", a.URLVariable).
			WithFix("write it like %s, or unset it", a.address)
	}
	if strings.Trim(target.Path, "/") == "" {
		target.Path = a.URLPath
	}
	return target, nil
}

// writeError answers with an error in the vendor's own format, which its agents know how to show.
func writeError(w http.ResponseWriter, vendor model.Vendor, status int, message string) {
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
