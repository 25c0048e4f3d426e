package memory

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// client is the Store of a command in a box. It sends each call to the host's Handler.
type client struct {
	url  string
	http *http.Client
}

// Dial returns the memory that a Handler serves. It goes through no proxy.
func Dial(url string) Store {
	httpClient := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	return client{url: strings.TrimSuffix(url, "/"), http: httpClient}
}

func (c client) Observe(o Observation) (int64, error)    { return call[int64](c, "observe", o) }
func (c client) Search(q Query) ([]Observation, error)   { return call[[]Observation](c, "search", q) }
func (c client) Get(ids ...int64) ([]Observation, error) { return call[[]Observation](c, "get", ids) }
func (c client) Timeline(s Span) ([]Observation, error)  { return call[[]Observation](c, "timeline", s) }
func (c client) Context(r Request) (string, error)       { return call[string](c, "context", r) }
func (c client) Export() (Archive, error)                { return call[Archive](c, "export", none{}) }

func (c client) AddCheckpoint(checkpoint Checkpoint) error {
	_, err := call[none](c, "checkpoint", checkpoint)
	return err
}

func (c client) AddIteration(i Iteration) error {
	_, err := call[none](c, "iteration", i)
	return err
}

// call posts in to the named route, and decodes the reply.
func call[Out, In any](c client, name string, in In) (out Out, err error) {
	reply, err := c.http.Post(c.url+"/"+name, "application/json", strings.NewReader(encode(in)))
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok { // The URL's path is a secret.
			err = withURL.Err
		}
		return out, unreachable(err.Error())
	}
	defer reply.Body.Close()
	body := json.NewDecoder(reply.Body)
	if reply.StatusCode == http.StatusOK {
		err = body.Decode(&out)
		return out, err
	}
	refusal := new(problem.Error)
	if err := body.Decode(refusal); err == nil && refusal.Cause != "" {
		return out, refusal
	}
	return out, unreachable(reply.Status)
}

func unreachable(why string) error {
	return problem.Failure("the host's memory does not answer: %s", why).
		WithFix("outside a run's box, unset %s", EnvURL)
}
