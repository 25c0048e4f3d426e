package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// statuses gives an error inside a stream the status that it has outside one.
var statuses = map[string]int{
	"authentication_error": 401, "invalid_api_key": 401, "permission_error": 403,
	"billing_error": 402, "insufficient_quota": 402, "usage_not_included": 402, "billing_hard_limit_reached": 402, "billing_not_active": 402,
	"rate_limit_error": 429, "rate_limit_exceeded": 429, "usage_limit_reached": 429, "RESOURCE_EXHAUSTED": 429,
	"api_error": 500, "server_error": 500, "timeout_error": 504, "overloaded_error": 529, "server_is_overloaded": 503, "slow_down": 503,
}

// spent matches Anthropic's two errors about money that have no code of their own.
var spent = lazy.Regexp(`credit balance is too low|^You have reached your specified (workspace )?API usage limits`)

// errorIn returns the object that describes a failure.
func errorIn(body gjson.Result) gjson.Result {
	return first(body, "error", "response.error", "0.error", "@this")
}

// statusOf goes by an error's own code. One that is unknown is the request's
// fault, such as a prompt that is too long.
func statusOf(failure gjson.Result) int {
	code, kind := failure.Get("code"), failure.Get("type").Str
	if code.Type == gjson.Null && (kind == "" || kind == "error" || kind == "response.failed") {
		kind = "server_error"
	}
	return cmp.Or(statuses[code.Str], int(code.Int()), statuses[failure.Get("status").Str], statuses[kind], http.StatusBadRequest)
}

// troubleOf returns nil for a failure that is not the service's.
func troubleOf(status int, header http.Header, failure gjson.Result, now time.Time) *model.Trouble {
	message := cmp.Or(failure.Get("message").Str, failure.Str, fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	trouble, rejected := &model.Trouble{Message: message}, status == http.StatusBadRequest
	switch {
	case status == http.StatusPaymentRequired, status < http.StatusInternalServerError && statusOf(failure) == http.StatusPaymentRequired,
		failure.Get("details.error_code").Str == "enforced_spend_limit_reached", rejected && spent.MatchString(message):
		trouble.Kind = model.NoCredit
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		rejected && failure.Get(`details.#(reason=="API_KEY_INVALID")`).Exists():
		trouble.Kind = model.Refused
	case status == http.StatusTooManyRequests:
		trouble.Kind, trouble.Reset = model.Limited, resetOf(header, failure, now)
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		trouble.Kind, trouble.Reset = model.Outage, retryAfter(header, now)
	default:
		return nil
	}
	return trouble
}
