package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// An access holds what is needed to call one repository's API.
type access struct {
	service
	api, project, token string
	limiter             *limiter
}

var client = http.Client{Timeout: time.Minute, CheckRedirect: followSameServer}

// followSameServer follows the redirect of a renamed repository, but takes the token to no other server.
func followSameServer(next *http.Request, via []*http.Request) error {
	first := via[0]
	isSameServer := next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host
	if len(via) > 3 || !isSameServer || next.Method != first.Method {
		return http.ErrUseLastResponse
	}
	return nil
}

// sanitize makes a server's words safe to show.
func (a access) sanitize(said string) string {
	return text.Line(strings.ReplaceAll(said, a.token, "[secret]"), 400)
}

func (a access) unreachable(err error) error {
	return problem.Failure("%s did not answer as expected: %s", a.name, a.sanitize(err.Error())).
		WithFix("check the network and %s, then run this again", a.variable())
}

// A permission is what a token must have for a call, in the forge's words.
type permission string

// toPropose is for the calls that find, open and update requests. The service has the words for it.
const toPropose permission = ""

// A refusalError is an unsuccessful answer. It wraps the error that a person is shown.
type refusalError struct {
	status int
	shown  error
}

func (e *refusalError) Error() string { return e.shown.Error() }
func (e *refusalError) Unwrap() error { return e.shown }

// hasStatus reports whether an error is a refusal with one of the statuses. Any rate limit has the status 429.
func hasStatus(err error, statuses ...int) bool {
	refused, ok := errors.AsType[*refusalError](err)
	return ok && slices.Contains(statuses, refused.status)
}

// refusal turns an unsuccessful answer into an error with a fix.
func (a access) refusal(status int, said string, needs permission) error {
	return &refusalError{status: status, shown: a.advise(status, a.sanitize(said), needs)}
}

func (a access) advise(status int, said string, needs permission) error {
	cause := fmt.Sprintf("%s answered %d for %s: %s", a.name, status, a.project, said)
	switch {
	case status == http.StatusTooManyRequests:
		return problem.Failure("%s's rate limit is reached: %s", a.name, said).WithFix("wait, then run this again")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		fix := fmt.Sprintf("set %s to a valid token that has %s",
			a.tokenVariables[0], cmp.Or(string(needs), a.permissions))
		return &event.Ending{Reason: event.Rejected, Message: cause, Fix: fix}
	case status == http.StatusNotFound, status < http.StatusBadRequest:
		return problem.Usage("%s", cause).
			WithFix("check the remote's address and %s, and that the token may see the repository", a.variable())
	case status >= http.StatusInternalServerError:
		return problem.Failure("%s", cause).WithFix("run this again later")
	case needs == toPropose:
		return problem.Usage("%s", cause).WithFix("check --base, --title and --draft against that")
	default:
		return problem.Failure("%s", cause).
			WithFix("check on %s that the issue or request is still there and not locked, then run this again", a.name)
	}
}
