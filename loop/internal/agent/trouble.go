package agent

import (
	"net/http"
	"strconv"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// These match the message of an error event. They must never be used on ordinary output.
var (
	statusWords   = lazy.Regexp(`\bstatus:? (\d{3})\b`)
	noCreditWords = lazy.Regexp(`(?i)credit balance is too low|^quota exceeded\. check your plan|out of credits`)
	noQuotaWords  = lazy.Regexp(`Quota exceeded for metric: \S+ limit: 0(?:[,\s]|$)`)
	refusedWords  = lazy.Regexp(`(?i)API key (?:not valid|is invalid|expired)|authentication required`)
	outageWords   = lazy.Regexp(`(?i)high demand|at capacity|overloaded|stream disconnected|\[unavailable\]`)
	overflowWords = lazy.Regexp(`(?i)context (?:window|length)|prompt is too long|input token count`)
)

// classifyError says what is wrong with the model's service, by an agent's error event. status is 0 if the event has
// only a message, as Codex's have. The result is nil if the service is not at fault.
func classifyError(status int, message string) *model.Trouble {
	if match := statusWords.FindStringSubmatch(message); match != nil && status == 0 {
		status, _ = strconv.Atoi(match[1])
	}
	trouble := &model.Trouble{Message: message}
	switch {
	case status == http.StatusPaymentRequired || noCreditWords.MatchString(message):
		trouble.Kind = model.NoCredit
	case noQuotaWords.MatchString(message):
		trouble.Kind = model.NoQuota
	case status == http.StatusUnauthorized || status == http.StatusForbidden || refusedWords.MatchString(message):
		trouble.Kind = model.Refused
	case status == http.StatusTooManyRequests || limitWords.MatchString(message):
		trouble.Kind = model.Limited
		trouble.Reset = resetTime(message, time.Now())
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout,
		outageWords.MatchString(message):
		trouble.Kind = model.Outage
	default:
		return nil
	}
	return trouble
}

func isOverflow(message string) bool { return overflowWords.MatchString(message) }

var (
	// limitWords matches a usage limit's message. Words that any program might print count only where a message
	// begins.
	limitWords = lazy.Regexp(`(?i)(?:usage|\d-hour|weekly|session) limit (?:has been )?(?:reached|exceeded)|` +
		`you(?:['’]ve| have) (?:hit|reached) your (?:[\w.'’-]+ ){0,3}limit|` +
		`(?:you(?:['’]re| are)|your org(?:anization)? is) out of (?:extra )?usage|` +
		`your organization['’]s usage credit cap is reached|` +
		`(?:^\W*|[:\]-] +|")(?:rate.limit (?:reached|exceeded)|` +
		`(?:(?:HTTP|error) )?(?:429\W+)?too many requests|rate_limit_error)|` +
		`API error:? 429\b|\bRateLimitError:`)
	// testWords matches the output of a test, which may well mention a limit.
	testWords = lazy.Regexp(`\bFAIL(?:ED)?\b|^\W*(?:not )?ok \d|[✕✖✗●]|` +
		`(?i:\b(?:tests?|expected|want|should|retrying)\b|assert|_test\b)`)
	// addressWords matches the start of a message to the user, which is no test output whatever words follow.
	addressWords = lazy.Regexp(`(?i)^(?:error: )?you(?:['’]ve| have|['’]re| are) `)
)

// limitInLastLine reads the last line of an agent that has failed and has no error events. It returns nil unless that
// line is a usage limit's message.
func limitInLastLine(line string) *model.Trouble {
	line = line[max(len(line)-2000, 0):]
	isTestOutput := testWords.MatchString(line) && !addressWords.MatchString(line)
	if isTestOutput || !limitWords.MatchString(line) || noQuotaWords.MatchString(line) {
		return nil
	}
	return &model.Trouble{Kind: model.Limited, Message: text.Line(line, 500), Reset: resetTime(line, time.Now())}
}
