package linear

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	address        = "https://api.linear.app/graphql"
	requestTimeout = 5 * time.Second
	maxWait        = 3 * time.Second // A handoff is not worth waiting out a quota.
	maxReply       = 1 << 20
	maxTries       = 3
)

var errNotFound = errors.New("it was not found")

type request struct {
	Query     string    `json:"query"`
	Variables variables `json:"variables"`
}

type variables struct {
	ID    string `json:"id,omitempty"`
	Issue string `json:"issue,omitempty"`
	Body  string `json:"body,omitempty"`
	Name  string `json:"name,omitempty"`
}

// A reply is what the server answered. Its status is 0 if no answer came.
type reply struct {
	status int
	header http.Header
	body   gjson.Result
}

// call sends a GraphQL request, and returns the wanted member of the reply's data. It tries again after a failure that
// may pass, since every request is safe to repeat.
func (c *Client) call(ctx context.Context, query string, v variables, wanted string) (gjson.Result, error) {
	for try := 1; ; try++ {
		r, err := c.post(ctx, request{Query: query, Variables: v})
		result := r.body.Get("data." + wanted)
		hasResult := result.Type != gjson.Null && result.Type != gjson.False
		switch {
		case err != nil:
			err = problem.Failure("%s", c.sanitize(err.Error())).
				WithFix("check the network, and LINEAR_API_URL if it is set")
		case r.status != http.StatusOK || r.body.Get("errors.0").Exists() || !hasResult:
			err = c.replyError(r)
		default:
			return result, nil
		}
		wait := max(r.retryAfter(), time.Duration(try)*200*time.Millisecond)
		if !r.isTemporary() || try == maxTries || wait > maxWait {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(wait):
		}
	}
}

// post sends one request. Its errors leave out the address, which may hold a password.
func (c *Client) post(ctx context.Context, q request) (reply, error) {
	body, err := json.Marshal(q)
	if err != nil {
		return reply{}, err
	}
	endpoint := cmp.Or(c.settings.URL, address)
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return reply{}, errors.Unwrap(err)
	}
	post.Header.Set("Authorization", c.settings.Key) // An API key goes without "Bearer".
	post.Header.Set("Content-Type", "application/json")
	// A redirect would take the key along.
	client := http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(post)
	if err != nil {
		return reply{}, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxReply)); err != nil {
		return reply{}, err
	}
	return reply{status: response.StatusCode, header: response.Header, body: gjson.ParseBytes(body)}, nil
}

// isTemporary reports whether a failed request may succeed if it is sent again.
func (r reply) isTemporary() bool {
	return r.status == 0 || r.status >= http.StatusInternalServerError || r.isRateLimited()
}

// isRateLimited also looks at the body, since Linear reports a rate limit with HTTP 400.
func (r reply) isRateLimited() bool {
	if r.status == http.StatusTooManyRequests {
		return true
	}
	kind := r.body.Get("errors.0.extensions")
	return kind.Get("code").Str == "RATELIMITED" || kind.Get("type").Str == "ratelimited"
}

// retryAfter returns how long the reply's headers ask the client to wait.
func (r reply) retryAfter() (longest time.Duration) {
	if seconds, err := strconv.ParseUint(r.header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	for _, budget := range []string{"X-RateLimit-Requests-", "X-RateLimit-Complexity-"} {
		reset, err := strconv.ParseInt(r.header.Get(budget+"Reset"), 10, 64)
		if err == nil && r.header.Get(budget+"Remaining") == "0" {
			longest = max(longest, time.Until(time.UnixMilli(reset)))
		}
	}
	return longest
}

// replyError explains a reply that has no result.
func (c *Client) replyError(r reply) error {
	first := r.body.Get("errors.0")
	message := first.Get("message").Str
	kind := first.Get("extensions.type").Str
	said := c.sanitize(cmp.Or(first.Get("extensions.userPresentableMessage").Str, message, "no result"))
	switch {
	case r.isRateLimited():
		return problem.Failure("the key's rate limit is reached: %s", said)
	case strings.HasPrefix(message, "Entity not found"): // Its code is the same as for any wrong input.
		return errNotFound
	case r.status == http.StatusUnauthorized, kind == "authentication error", kind == "forbidden":
		return problem.Usage("the key was refused: %s", said).
			WithFix("set LINEAR_API_KEY to a personal API key that may read and write")
	case r.status >= http.StatusMultipleChoices && r.status < http.StatusBadRequest:
		return problem.Usage("the answer is HTTP %d, and no redirect is followed", r.status).
			WithFix("unset LINEAR_API_URL, or give the final address")
	default:
		return problem.Failure("%s (HTTP %d)", said, r.status)
	}
}

// sanitize makes a server's words fit to show: one short line, without the key.
func (c *Client) sanitize(said string) string {
	return text.Line(strings.ReplaceAll(text.Clean(said), c.settings.Key, "[key]"), 300)
}
