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
	maxWait        = 3 * time.Second // a handoff is not worth waiting out a quota
	maxReply       = 1 << 20
	tries          = 3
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

// A reply has no status if none came.
type reply struct {
	status int
	header http.Header
	body   gjson.Result
}

// call returns the wanted member of the reply's data. Every request is safe to repeat.
func (c *Client) call(ctx context.Context, query string, v variables, wanted string) (gjson.Result, error) {
	for try := 1; ; try++ {
		r, err := c.post(ctx, request{query, v})
		result := r.body.Get("data." + wanted)
		if err != nil {
			err = problem.Failure("%s", c.quote(err.Error())).WithFix("check the network, and LINEAR_API_URL if it is set")
		} else if r.status != http.StatusOK || r.body.Get("errors.0").Exists() || result.Type == gjson.Null || result.Type == gjson.False {
			err = c.refusal(r)
		}
		wait := max(r.wait(), time.Duration(try)*200*time.Millisecond)
		if passing := r.status == 0 || r.status >= http.StatusInternalServerError || r.limited(); err == nil || !passing || try == tries || wait > maxWait {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(wait):
		}
	}
}

func (c *Client) post(ctx context.Context, q request) (reply, error) {
	body, err := json.Marshal(q)
	if err != nil {
		return reply{}, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(c.settings.URL, address), bytes.NewReader(body))
	if err != nil {
		return reply{}, errors.Unwrap(err) // without the address, which may hold a password
	}
	post.Header.Set("Authorization", c.settings.Key) // an API key has no "Bearer"
	post.Header.Set("Content-Type", "application/json")
	// A redirect would take the key along.
	client := http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(post)
	if err != nil {
		return reply{}, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxReply)); err != nil {
		return reply{}, err
	}
	return reply{response.StatusCode, response.Header, gjson.ParseBytes(body)}, nil
}

// limited knows that Linear says so with HTTP 400.
func (r reply) limited() bool {
	kind := r.body.Get("errors.0.extensions")
	return r.status == http.StatusTooManyRequests || kind.Get("code").Str == "RATELIMITED" || kind.Get("type").Str == "ratelimited"
}

// wait is how long the headers ask for.
func (r reply) wait() (longest time.Duration) {
	if seconds, err := strconv.ParseUint(r.header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	for _, budget := range []string{"X-RateLimit-Requests-", "X-RateLimit-Complexity-"} {
		if reset, err := strconv.ParseInt(r.header.Get(budget+"Reset"), 10, 64); err == nil && r.header.Get(budget+"Remaining") == "0" {
			longest = max(longest, time.Until(time.UnixMilli(reset)))
		}
	}
	return longest
}

func (c *Client) refusal(r reply) error {
	first := r.body.Get("errors.0")
	said := c.quote(cmp.Or(first.Get("extensions.userPresentableMessage").Str, first.Get("message").Str, "no result"))
	switch {
	case r.limited():
		return problem.Failure("the key's rate limit is reached: %s", said)
	case strings.HasPrefix(first.Get("message").Str, "Entity not found"): // its code is that of any wrong input
		return errNotFound
	case r.status == http.StatusUnauthorized, first.Get("extensions.type").Str == "authentication error", first.Get("extensions.type").Str == "forbidden":
		return problem.Usage("the key was refused: %s", said).WithFix("set LINEAR_API_KEY to a personal API key that may read and write")
	case r.status >= http.StatusMultipleChoices && r.status < http.StatusBadRequest:
		return problem.Usage("the answer is HTTP %d, and no redirect is followed", r.status).WithFix("unset LINEAR_API_URL, or give the final address")
	default:
		return problem.Failure("%s (HTTP %d)", said, r.status)
	}
}

// quote makes a server's words fit to show.
func (c *Client) quote(said string) string {
	return text.Line(strings.ReplaceAll(text.Clean(said), c.settings.Key, "[key]"), 300)
}
