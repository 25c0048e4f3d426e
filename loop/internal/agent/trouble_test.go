package agent

import (
	"net/http"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestLimitMessages(t *testing.T) {
	now := time.Date(2025, time.June, 15, 12, 0, 30, 0, time.UTC)
	for message, reset := range map[string]string{
		"Claude AI usage limit reached|1750000000":                                    "Jun 15 15:06:40",
		"You've hit your limit · resets 3pm (Europe/Berlin)":                          "Jun 15 13:00:00",
		"You've hit your limit · resets 3pm (Nowhere/Else)":                           "",
		"You've hit your weekly limit · resets Jun 18 at 9:30am (Asia/Tokyo)":         "Jun 18 00:30:00",
		"5-hour limit reached ∙ resets 2am":                                           "Jun 16 02:00:00",
		"You've hit your usage limit. Upgrade, or try again in 2 hours 5 minutes.":    "Jun 15 14:05:30",
		"You’ve hit your usage limit. Try again at 3:45 PM.":                          "Jun 15 15:45:00",
		"You’ve hit your usage limit. Try again at 12:00 PM.":                         "Jun 15 12:00:00",
		"You’ve hit your usage limit. Try again at Jun 17th, 2025 4:48 PM.":           "Jun 17 16:48:00",
		"rate limit exceeded, retry after 30 seconds":                                 "Jun 15 12:01:00",
		"\x1b[31mError:\x1b[0m Rate limit reached for gpt. Please try again in 6m2s.": "Jun 15 12:06:32",
		"You're out of extra usage · resets 3pm (Europe/Berlin)":                      "Jun 15 13:00:00",
		"You're out of usage credits. /model to switch models.":                       "",
		"Your org is out of usage · contact your admin":                               "",
		"Your organization is out of usage credits.":                                  "",
		"Your organization's usage credit cap is reached for this period.":            "",
		"You've hit your channel's monthly spend limit":                               "",
		"You've reached your Fable limit for this week. Switch models":                "",
		"429 Too Many Requests":                                                       "",
		"HTTP 429: Too Many Requests":                                                 "",
		`API Error: 429 {"type":"error"}`:                                             "",
	} {
		got := ""
		if at := resetTime(message, now); !at.IsZero() {
			got = at.UTC().Format(time.Stamp)
		}
		Equal(t, message, got, reset)
		verdictOf := func(stdout, stderr string, exitCode int) string {
			return verdict(newReplay("custom").print(stdout).exit(exitCode, stderr))
		}
		Equal(t, message+" on stdout", verdictOf("working\n"+message+"\n\n", "", 1), "limit")
		Equal(t, message+" on stderr", verdictOf("working\n", message, 1), "limit")
		Equal(t, message+" with exit 0", verdictOf(message, "", 0), "finished")
		Equal(t, message+" before the last line", verdictOf(message+"\nbye", "", 1), "failed")
	}
}

func TestWordsAboutLimitsAreNoLimit(t *testing.T) {
	for _, line := range []string{
		"FAIL: TestRateLimiter",
		"rate limit test failed",
		"--- FAIL: TestAPI: 429 Too Many Requests",
		"limiter_test.go:12: rate limit exceeded",
		"AssertionError: usage limit reached",
		"expected: 429 Too Many Requests",
		"not ok 3 - rate limit exceeded",
		"I added a handler for 429 Too Many Requests",
		"syntax error at line 429",
		"You're now using extra usage",
		"expected: You're out of extra usage",
		"API Error: 429 Quota exceeded for metric: free_tier_requests, limit: 0, model: gemini-3.1-pro",
	} {
		Equal(t, line, verdict(newReplay("custom").print(line).exit(1, line)), "failed")
	}
}

func TestQuotaOfZeroIsNoLimitToWaitOut(t *testing.T) {
	for limit, want := range map[string]model.TroubleKind{"0": model.NoQuota, "20": model.Limited} {
		message := "* Quota exceeded for metric: free_tier_requests, limit: " + limit + ", model: gemini-3.1-pro"
		Equal(t, message, classifyError(http.StatusTooManyRequests, message).Kind, want)
	}
}
