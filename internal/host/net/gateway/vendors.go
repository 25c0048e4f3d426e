package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// An api is the part of a vendor's API that an agent needs. The rest is refused, because there a key can read the
// account's files and start work that is not counted.
type api struct {
	// paid and free match the routes, written "METHOD /path", that do and do not cost money. A route that both
	// match is free. If paid has a group, that is the model.
	paid, free lazy.Pattern
	// refusalStatus answers a request that is not admitted. It is a status that the vendor's CLI neither retries
	// nor blames on the key. After a 400, Claude Code tries again with fewer features.
	refusalStatus int
	// placeholderPrefix is for a CLI that takes no key of another form than the vendor's own.
	placeholderPrefix string
}

const (
	modelID = `[\w-][\w.-]*`
	// bedrockModel is a model's id or its ARN, whose slashes are escaped.
	bedrockModel = `/model/(\w(?:[\w.:-]|%2F\w|%3A)*)`
	vertexModels = `/v1/projects/` + modelID + `/locations/[\w-]+/publishers/anthropic/models/`
)

var apis = map[model.Vendor]api{
	model.Anthropic: {
		refusalStatus: http.StatusPreconditionFailed,
		paid:          lazy.Regexp(`^POST /v1/messages$`),
		free:          lazy.Regexp(`^(POST /v1/messages/count_tokens|GET /v1/models(/` + modelID + `)?)$`),
	},
	model.OpenAI: {
		refusalStatus: http.StatusBadRequest,
		paid:          lazy.Regexp(`^POST /v1/(?:responses|responses/compact|chat/completions)$`),
		free:          lazy.Regexp(`^GET /v1/models(/` + modelID + `)?$`),
	},
	model.Google: {
		refusalStatus: http.StatusBadRequest,
		paid:          lazy.Regexp(`^POST /v1beta/models/(` + modelID + `):(generateContent|streamGenerateContent)$`),
		free: lazy.Regexp(`^(POST /v1beta/models/` + modelID + `:countTokens` +
			`|GET /v1beta/models(/` + modelID + `)?)$`),
	},
	model.Copilot: {
		refusalStatus:     http.StatusBadRequest,
		paid:              lazy.Regexp(`^POST /(?:v1/messages|responses|chat/completions)$`),
		free:              lazy.Regexp(`^GET /models$`),
		placeholderPrefix: "github_pat_",
	},
	model.Bedrock: {
		refusalStatus: http.StatusPreconditionFailed,
		paid:          lazy.Regexp(`^POST ` + bedrockModel + `/(invoke|invoke-with-response-stream)$`),
		free:          lazy.Regexp(`^POST ` + bedrockModel + `/count-tokens$`),
	},
	model.Vertex: {
		refusalStatus: http.StatusPreconditionFailed,
		paid:          lazy.Regexp(`^POST ` + vertexModels + `(\w[\w.@-]*):(rawPredict|streamRawPredict)$`),
		free:          lazy.Regexp(`^POST ` + vertexModels + `count-tokens:rawPredict$`),
	},
}

// modelInPath returns the model that a paid route names, or "" if the API takes it in the request's body.
func (a api) modelInPath(route string) string {
	match := a.paid.FindStringSubmatch(route)
	if len(match) < 2 {
		return ""
	}
	name, _ := url.PathUnescape(match[1]) // the server has refused a path that is wrongly escaped
	return name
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
