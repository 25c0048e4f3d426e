package forge

import (
	"fmt"
	"net/http"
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

// refusal turns an unsuccessful answer into an error with a fix.
func (a access) refusal(status int, said string) error {
	cause := fmt.Sprintf("%s answered %d for %s: %s", a.name, status, a.project, a.sanitize(said))
	switch {
	case status == http.StatusTooManyRequests:
		return problem.Failure("%s's rate limit is reached: %s", a.name, a.sanitize(said)).
			WithFix("wait, then run this again")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		fix := fmt.Sprintf("set %s to a valid token that has %s", a.tokenVariables[0], a.permissions)
		return &event.Ending{Reason: event.Rejected, Message: cause, Fix: fix}
	case status == http.StatusNotFound, status < http.StatusBadRequest:
		return problem.Usage("%s", cause).
			WithFix("check the remote's address and %s, and that the token may see the repository", a.variable())
	case status < http.StatusInternalServerError:
		return problem.Usage("%s", cause).WithFix("check --base, --title and --draft against that")
	default:
		return problem.Failure("%s", cause).WithFix("run this again later")
	}
}
