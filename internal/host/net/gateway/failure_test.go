package gateway

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// quotaError has the form of Google's 429, whose message names the limit only after a long opening.
func quotaError(limit string) string {
	return `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","details":[{"retryDelay":"57s"}],"message":"` +
		strings.Repeat("Some advice. ", 30) + `\n* Quota exceeded for metric: free_tier_requests, ` + limit +
		`\nPlease retry in 57s."}}`
}

func TestFailuresAreClassified(t *testing.T) {
	for _, c := range []struct {
		route  string
		status int
		body   string
		want   model.TroubleKind
	}{
		{messages, 401, ``, model.Refused},
		{messages, 403, `{"error":{"type":"permission_error"}}`, model.Refused},
		{
			generate, 400,
			`{"error":{"code":400,"status":"INVALID_ARGUMENT","details":[{},{"reason":"API_KEY_INVALID"}]}}`,
			model.Refused,
		},
		{generate, 400, `[{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}]`, model.Refused},
		{messages, 402, `<html>`, model.NoCredit},
		{
			messages, 400,
			`{"error":{"type":"invalid_request_error","message":"Your credit balance is too low to access the API"}}`,
			model.NoCredit,
		},
		{messages, 400, `{"error":{"message":"You have reached your specified API usage limits."}}`, model.NoCredit},
		{messages, 429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`,
			model.NoCredit},
		{messages, 400, `{"error":{"type":"billing_error"}}`, model.NoCredit},
		{responses, 429, `{"error":{"type":"insufficient_quota","code":null}}`, model.NoCredit},
		{responses, 429, `{"error":{"type":"invalid_request_error","code":"insufficient_quota"}}`, model.NoCredit},
		{responses, 429, `{"error":{"type":"usage_limit_reached"}}`, model.Limited},
		{generate, 429, `{"error":{"code":429,"message":"check your plan and billing details"}}`, model.Limited},
		{generate, 429, quotaError("limit: 0, model: gemini-3.1-pro"), model.NoQuota},
		{generate, 429, quotaError("limit: 0"), model.NoQuota},
		{generate, 200, events(quotaError("limit: 0, model: gemini-3.1-pro")), model.NoQuota},
		{generate, 429, quotaError("limit: 20, model: gemini-3.1-pro"), model.Limited},
		{generate, 429, quotaError("limit: 0.5"), model.Limited},
		{generate, 429, `{"error":{"message":"Your project has exceeded its monthly spending cap."}}`, model.NoCredit},
		{messages, 408, ``, model.Outage},
		{messages, 529, `{"error":{"type":"overloaded_error"}}`, model.Outage},
		{chat, 502, strings.Repeat("[", 1<<20), model.Outage},
		{messages, 400,
			`{"error":{"type":"invalid_request_error","message":"prompt is too long for the rate limiter"}}`, ""},
		{messages, 404, `{"error":{"type":"not_found_error"}}`, ""},

		{messages, 200, events(`{"type":"error","error":{"type":"overloaded_error"}}`), model.Outage},
		{messages, 200, events(`{"type":"error","error":{"type":"rate_limit_error"}}`), model.Limited},
		{responses, 200, events(`{"type":"error","code":"rate_limit_exceeded"}`), model.Limited},
		{responses, 200, events(`{"type":"response.failed","response":{"error":{"code":"insufficient_quota"}}}`),
			model.NoCredit},
		{responses, 200, events(`{"type":"response.failed","response":{"error":{"message":"no code"}}}`), model.Outage},
		{responses, 200, events(`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`),
			""},
		{chat, 200, events(`{"error":{"type":"server_error"}}`), model.Outage},
		{generate, 200, events(`{"error":{"code":503,"status":"UNAVAILABLE"}}`), model.Outage},
	} {
		f := start(t, kindFor[c.route], func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		got := f.send(c.route, question)
		passed := c.body[:min(len(c.body), maxError)]
		Equal(t, "passed on", fmt.Sprint(got.status, got.all()), fmt.Sprint(c.status, passed))
		reply := f.reported()
		Equal(t, fmt.Sprintf("%d %.200s", c.status, c.body), kindOf(reply), c.want)
		Equal(t, "status", reply.Status, c.status)
		Equal(t, "usage", reply.Usage, model.Usage{})
	}
}

func TestErrorWithoutDataPrefixMayFollowEvents(t *testing.T) {
	const failure = "{\n \"error\": {\"code\": 429, \"details\": [{\"retryDelay\": \"9s\"}]}\n}\n"
	f := start(t, credential.GeminiKey, answer(events(geminiText)+failure))
	f.send(generate, question).all()
	reply := f.reported()
	Equal(t, "trouble", kindOf(reply), model.Limited)
	Equal(t, "has a reset", reply.Trouble.Reset.IsZero(), false)
	Equal(t, "usage", reply.Usage, model.Usage{Input: 40, Output: 3})
}

func TestNoAnswerIsAnOutage(t *testing.T) {
	f := start(t, credential.APIKey, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	got := f.send(messages, question)
	Equal(t, "answer", fmt.Sprint(got.status, got.header.Get("X-Should-Retry")), "502")
	reply := f.reported()
	Equal(t, "trouble", kindOf(reply), model.Outage)
	equalReply(t, "reply", reply,
		Reply{Asked: "asked", Model: "asked", Trouble: reply.Trouble})
}

func TestKeyThatIsEchoedReachesNobody(t *testing.T) {
	f := start(t, credential.OpenAIKey, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"message":"bad\n\u001b[31mkey %s %s"}}`, realKey, strings.Repeat("x", 999))
	})
	Contains(t, f.send(responses, question).all(), "key "+f.placeholder)
	Equal(t, "message", f.reported().Trouble.Message,
		("bad key [key] " + strings.Repeat("x", 999))[:maxMessage-3]+"...")
}

func TestReset(t *testing.T) {
	const never = -1
	now := time.Date(2027, 1, 15, 8, 0, 0, 0, time.UTC) // 1800000000
	for _, c := range []struct {
		headers, failure string
		want             time.Duration
	}{
		{"anthropic-ratelimit-unified-reset=1800003600;anthropic-ratelimit-unified-status=rejected;retry-after=5", ``,
			time.Hour},
		{"anthropic-ratelimit-unified-reset=1800003600;anthropic-ratelimit-unified-status=allowed;retry-after=5", ``,
			5 * time.Second},
		{"anthropic-ratelimit-unified-reset=1800003600;anthropic-ratelimit-unified-status=allowed_warning", ``, never},
		{"retry-after=2;retry-after-ms=1500", ``, 1500 * time.Millisecond},
		{"retry-after=Fri, 15 Jan 2027 08:10:00 GMT", ``, 10 * time.Minute},
		{"anthropic-ratelimit-requests-reset=2027-01-15T08:09:00Z;anthropic-ratelimit-requests-remaining=4;" +
			"anthropic-ratelimit-input-tokens-reset=2027-01-15T08:01:00Z;anthropic-ratelimit-input-tokens-remaining=0",
			``, time.Minute},
		{"x-ratelimit-reset-tokens=6m0s;x-ratelimit-remaining-tokens=9;x-ratelimit-reset-requests=20ms", ``,
			6 * time.Minute},
		{"retry-after=1", `{"resets_at":1800000060}`, time.Minute},
		{"", `{"resets_in_seconds":90}`, 90 * time.Second},
		{"", `{"details":[{"links":[]},{"retryDelay":"38.5s"}]}`, 38500 * time.Millisecond},
		{"retry-after=-3;retry-after-ms=soon;x-ratelimit-reset-tokens=7", `{"resets_at":1e99,"resets_in_seconds":1e99}`,
			never},
	} {
		header := http.Header{}
		for pair := range strings.SplitSeq(c.headers, ";") {
			name, value, _ := strings.Cut(pair, "=")
			header.Set(name, value)
		}
		want := now.Add(c.want)
		if c.want == never {
			want = time.Time{}
		}
		trouble := classifyFailure(http.StatusTooManyRequests, header, gjson.Parse(c.failure), now)
		Equal(t, c.headers+c.failure, trouble.Reset.UTC(), want)
	}
}
