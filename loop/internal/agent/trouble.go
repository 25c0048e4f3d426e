package agent

import (
	"net/http"
	"strconv"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// These are for the words of an error event, never for ordinary output.
var (
	statusWords   = lazy.Regexp(`\bstatus:? (\d{3})\b`)
	noCreditWords = lazy.Regexp(`(?i)credit balance is too low|^quota exceeded\. check your plan|out of credits`)
	refusedWords  = lazy.Regexp(`(?i)API key (?:not valid|is invalid|expired)|authentication required`)
	outageWords   = lazy.Regexp(`(?i)high demand|at capacity|overloaded|stream disconnected|\[unavailable\]`)
	overflowWords = lazy.Regexp(`(?i)context (?:window|length)|prompt is too long|input token count`)
)

// troubleOf sorts an agent's error event. Its status is 0 if it has only words,
// as Codex's have. The result is nil if the service is not at fault.
func troubleOf(status int, message string) *model.Trouble {
	if match := statusWords.FindStringSubmatch(message); match != nil && status == 0 {
		status, _ = strconv.Atoi(match[1])
	}
	trouble := &model.Trouble{Message: message}
	switch {
	case status == http.StatusPaymentRequired || noCreditWords.MatchString(message):
		trouble.Kind = model.NoCredit
	case status == http.StatusUnauthorized || status == http.StatusForbidden || refusedWords.MatchString(message):
		trouble.Kind = model.Refused
	case status == http.StatusTooManyRequests || limitWords.MatchString(message):
		trouble.Kind, trouble.Reset = model.Limited, resetIn(message, time.Now())
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || outageWords.MatchString(message):
		trouble.Kind = model.Outage
	default:
		return nil
	}
	return trouble
}

func isOverflow(message string) bool { return overflowWords.MatchString(message) }

var (
	// The words that any program might use count only where a message begins.
	limitWords = lazy.Regexp(`(?i)(?:usage|\d-hour|weekly|session) limit (?:has been )?(?:reached|exceeded)|` +
		`you(?:['’]ve| have) (?:hit|reached) your (?:[\w-]+ ){0,2}limit|` +
		`(?:^\W*|[:\]-] +|")(?:rate.limit (?:reached|exceeded)|(?:(?:HTTP|error) )?(?:429\W+)?too many requests|rate_limit_error)|` +
		`API error:? 429\b|\bRateLimitError:`)
	testWords = lazy.Regexp(`\bFAIL(?:ED)?\b|^\W*(?:not )?ok \d|[✕✖✗●]|(?i:\b(?:tests?|expected|want|should|retrying)\b|assert|_test\b)`)
	// A message to the user may go on in any words.
	addressWords = lazy.Regexp(`(?i)^(?:error: )?you(?:['’]ve| have) `)
)

// limitIn sorts the last line of an agent that has failed and has no error
// events. It is nil unless that line is a usage limit's message.
func limitIn(line string) *model.Trouble {
	line = line[max(len(line)-2000, 0):]
	if !limitWords.MatchString(line) || testWords.MatchString(line) && !addressWords.MatchString(line) {
		return nil
	}
	return &model.Trouble{Kind: model.Limited, Message: text.Line(line, 500), Reset: resetIn(line, time.Now())}
}
