package sanity

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	apiVersion     = "v2025-02-19"
	requestTimeout = 30 * time.Second
	maxTries       = 3 // how often a request is sent to a busy server
	maxRounds      = 5 // how often a write is tried while someone else writes too
	tokenFix       = "set SANITY_TOKEN to a token of this project with the Editor role, from sanity.io/manage"
)

var (
	// ErrUnavailable marks a failure that may pass by itself.
	ErrUnavailable = errors.New("cannot use Sanity for now")

	errConflict = unavailable("the document keeps changing")
)

// A mutation has one of its fields set.
type mutation struct {
	Create  object `json:"create,omitempty"`
	Replace object `json:"createOrReplace,omitempty"`
	Patch   patch  `json:"patch,omitzero"`
}

type patch struct {
	ID     string    `json:"id"`
	Rev    string    `json:"ifRevisionID"`
	Set    object    `json:"set,omitempty"`
	Unset  []string  `json:"unset,omitempty"`
	Insert insertion `json:"insert,omitzero"`
}

type insertion struct {
	After string   `json:"after"`
	Items []object `json:"items"`
}

// get reads a document by its id. It does not use a query, because that may answer with an old revision.
func (s *Store) get(ctx context.Context, id string) (document, error) {
	reply, err := s.call(ctx, "doc", "/"+url.PathEscape(id), nil, "documents")
	if err != nil {
		return document{}, err
	}
	if reply.Get("omitted.0.reason").Str == "permission" {
		return document{}, problem.Usage("the token may not read the document %s in %s", id, s.Name()).WithFix(tokenFix)
	}
	return parseReply(reply.Get("documents.0"))
}

// first returns the first published project document.
func (s *Store) first(ctx context.Context) (document, error) {
	query := url.Values{"query": {`*[_type == "` + projectType + `"][0]`}, "perspective": {"published"}}
	reply, err := s.call(ctx, "query", "?"+query.Encode(), nil, "result")
	if err != nil {
		return document{}, err
	}
	return parseReply(reply.Get("result"))
}

// mutate sends one transaction, and returns the document as it is afterwards. Each transaction names a revision or
// creates an id, so that repeating it is at worst a conflict.
func (s *Store) mutate(ctx context.Context, mutations ...mutation) (document, error) {
	body, err := json.Marshal(map[string][]mutation{"mutations": mutations})
	if err != nil {
		return document{}, err
	}
	reply, err := s.call(ctx, "mutate", "?returnDocuments=true&autoGenerateArrayKeys=true", body, "results")
	if err != nil {
		return document{}, err
	}
	return parseReply(reply.Get("results|@reverse|0.document"))
}

// call sends a request to an endpoint of the data API, and returns the reply if that has the wanted member. It repeats
// the request a few times if the server is busy.
func (s *Store) call(ctx context.Context, endpoint, rest string, body []byte, wanted string) (gjson.Result, error) {
	base := cmp.Or(strings.TrimRight(s.settings.URL, "/"), "https://"+s.settings.Project+".api.sanity.io")
	address := fmt.Sprintf("%s/%s/data/%s/%s%s", base, apiVersion, endpoint, s.settings.Dataset, rest)
	for try := 1; ; try++ {
		status, data, err := s.request(ctx, address, body)
		reply := gjson.ParseBytes(data)
		switch {
		case errors.Is(ctx.Err(), context.Canceled):
			return reply, ctx.Err()
		case err != nil:
			return reply, unavailable(s.sanitize(err.Error()))
		case len(data) > folder.MaxFileSize:
			return reply, problem.Usage("the reply from %s %v", s.Name(), folder.ErrTooLarge).WithFix("split the plan")
		case status == http.StatusOK && json.Valid(data) && reply.Get(wanted).Exists():
			return reply, nil
		case status == http.StatusOK:
			return reply, unavailable("the reply is not from its API")
		case try == maxTries || !isBusy(status):
			return reply, s.replyError(status, reply)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(try) * 200 * time.Millisecond):
		}
	}
}

// isBusy reports whether a status means that the request should be sent again soon.
func isBusy(status int) bool {
	switch status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable:
		return true
	default:
		return false
	}
}

// request sends a POST if there is a body, and a GET if not. Its errors leave out the address, which may hold a
// password.
func (s *Store) request(ctx context.Context, address string, body []byte) (status int, reply []byte, err error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, errors.Unwrap(err)
	}
	request.Header.Set("Authorization", "Bearer "+s.settings.Token)
	request.Header.Set("Content-Type", "application/json")
	// The default transport honours HTTPS_PROXY. A redirect would take the token along.
	client := http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, folder.MaxFileSize+1))
	return response.StatusCode, reply, err
}

// replyError explains a reply with a failure status. Sanity gives its error as an object, or as a string beside a
// message.
func (s *Store) replyError(status int, reply gjson.Result) error {
	said := cmp.Or(
		reply.Get("error.description").Str,
		reply.Get("message").Str,
		reply.Get("error").Str,
		http.StatusText(status),
	)
	if item := reply.Get("error.items.0.error.description").Str; !strings.Contains(said, item) {
		said += ": " + item
	}
	said = fmt.Sprintf("%s (HTTP %d)", s.sanitize(said), status)
	switch {
	case status == http.StatusConflict:
		return fmt.Errorf("%w: %s", errConflict, said)
	case status == http.StatusTooManyRequests,
		status == http.StatusRequestTimeout,
		status >= http.StatusInternalServerError:
		return unavailable(said)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return problem.Usage("%s refused the token: %s", s.Name(), said).WithFix(tokenFix)
	case status == http.StatusNotFound:
		return problem.Usage("%s was not found: %s", s.Name(), said).
			WithFix("check SANITY_PROJECT_ID and SANITY_DATASET")
	case status < http.StatusBadRequest:
		return problem.Usage("%s answered %s; no redirect is followed", s.Name(), said).
			WithFix("unset SANITY_API_URL, or give the final address")
	}
	return problem.Failure("%s refused the request: %s", s.Name(), said).
		WithFix("check the plan's fields, and the project's quotas at sanity.io/manage")
}

// sanitize makes a server's words fit to show: one short line, without the token.
func (s *Store) sanitize(said string) string {
	return text.Line(strings.ReplaceAll(text.Clean(said), s.settings.Token, "[token]"), 300)
}

func unavailable(cause string) error {
	failure := problem.Failure("%s", cause).WithFix("check the network, and try again later")
	return fmt.Errorf("%w: %w", ErrUnavailable, failure)
}
