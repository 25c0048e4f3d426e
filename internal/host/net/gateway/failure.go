package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// statuses maps the code of an error inside a stream to the HTTP status that the same error has outside one.
var statuses = map[string]int{
	"authentication_error":       401,
	"invalid_api_key":            401,
	"billing_error":              402,
	"billing_hard_limit_reached": 402,
	"billing_not_active":         402,
	"insufficient_quota":         402,
	"usage_not_included":         402,
	"permission_error":           403,
	"rate_limit_error":           429,
	"rate_limit_exceeded":        429,
	"usage_limit_reached":        429,
	"RESOURCE_EXHAUSTED":         429,
	"api_error":                  500,
	"server_error":               500,
	"server_is_overloaded":       503,
	"slow_down":                  503,
	"timeout_error":              504,
	"overloaded_error":           529,
}

// noCreditMessage matches Anthropic's two errors about money that have no code of their own.
var noCreditMessage = lazy.Regexp(
	`credit balance is too low|^You have reached your specified (workspace )?API usage limits`)

var (
	// spendingCapMessage matches Google's error for a project that has spent what its owner allows.
	spendingCapMessage = lazy.Regexp(`(?i)\bspend(ing)? cap\b`)
	// noQuotaMessage matches Google's error for a model that the key's tier does not include. It names a time to
	// retry at, as any rate limit does, but no wait helps.
	noQuotaMessage = lazy.Regexp(`\blimit: ?0(\.?$|\.\D|[^\d.])`)
)

// errorIn returns the object that describes a failure.
func errorIn(body gjson.Result) gjson.Result {
	return firstField(body, "error", "response.error", "0.error", "@this")
}

// statusOf returns the HTTP status that an error's own code stands for. An unknown code is taken to be the request's
// fault, such as a prompt that is too long.
func statusOf(failure gjson.Result) int {
	code, kind := failure.Get("code"), failure.Get("type").Str
	if code.Type == gjson.Null && (kind == "" || kind == "error" || kind == "response.failed") {
		kind = "server_error"
	}
	return cmp.Or(
		statuses[code.Str],
		int(code.Int()),
		statuses[failure.Get("status").Str],
		statuses[kind],
		http.StatusBadRequest,
	)
}

// classifyFailure says what kind of trouble a failed reply is. It returns nil if the fault is the request's own.
func classifyFailure(status int, header http.Header, failure gjson.Result, now time.Time) *model.Trouble {
	statusLine := fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	message := cmp.Or(failure.Get("message").Str, failure.Str, statusLine)
	badRequest := status == http.StatusBadRequest
	tooMany := status == http.StatusTooManyRequests
	switch {
	case status == http.StatusPaymentRequired,
		status < http.StatusInternalServerError && statusOf(failure) == http.StatusPaymentRequired,
		failure.Get("details.error_code").Str == "enforced_spend_limit_reached",
		tooMany && spendingCapMessage.MatchString(message),
		badRequest && noCreditMessage.MatchString(message):
		return &model.Trouble{Kind: model.NoCredit, Message: message}
	case status == http.StatusUnauthorized,
		status == http.StatusForbidden,
		badRequest && failure.Get(`details.#(reason=="API_KEY_INVALID")`).Exists():
		return &model.Trouble{Kind: model.Refused, Message: message}
	case tooMany && noQuotaMessage.MatchString(message):
		return &model.Trouble{Kind: model.NoQuota, Message: message}
	case tooMany:
		return &model.Trouble{Kind: model.Limited, Message: message, Reset: resetTime(header, failure, now)}
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return &model.Trouble{Kind: model.Outage, Message: message, Reset: retryAfter(header, now)}
	}
	return nil
}
