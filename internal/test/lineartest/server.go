// Package lineartest is a strict stand-in for Linear's GraphQL API, on loopback.
// A request that it does not know fails the test.
package lineartest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/ralph-box/ralph-box/internal/host/config"
)

// Key is the API key that the server accepts.
const Key = "lin_api_stand0in0123456789abcdef"

// Server holds one workspace. Its methods may be called while it serves.
type Server struct {
	URL string

	t          testing.TB
	mu         sync.Mutex
	issues     []*issue
	labels     []label
	posted     map[string]bool // the comments' ids
	requests   []string
	failStatus int      // for every request, unless it is 0
	next       []Answer // for the next requests
	loseAnswer bool     // to the next comment
}

type issue struct {
	id, identifier, team string
	comments, labels     []string
}

type label struct {
	id, name, team string
	group          bool
}

// An Answer is given in place of the right one. The zero value lets a request through.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// RateLimited is how Linear says that a budget is used up.
func RateLimited(header http.Header) Answer {
	body := failure("Rate limit exceeded", "ratelimited", "RATELIMITED")
	return Answer{Status: http.StatusBadRequest, Header: header, Body: body}
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, posted: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/graphql"
	return s
}

// Settings returns the settings that point a client at the server.
func (s *Server) Settings() config.Linear { return config.Linear{Key: Key, URL: s.URL} }

// Env returns the variables that point ralph-box at the server.
func (s *Server) Env() []string { return []string{"LINEAR_API_KEY=" + Key, "LINEAR_API_URL=" + s.URL} }

// AddIssue adds an issue such as ENG-123, of the team ENG, with these labels.
func (s *Server) AddIssue(identifier string, labels ...string) {
	team, _, _ := strings.Cut(identifier, "-")
	s.locked(func() {
		id := fmt.Sprint("issue.", len(s.issues))
		s.issues = append(s.issues, &issue{id: id, identifier: identifier, team: team, labels: labels})
	})
}

// AddLabel adds a label to a team such as ENG, or to the workspace for "".
func (s *Server) AddLabel(name, team string) { s.add(label{name: name, team: team}) }

// AddGroup adds a label that only holds others, and cannot be applied.
func (s *Server) AddGroup(name, team string) { s.add(label{name: name, team: team, group: true}) }

func (s *Server) add(l label) {
	s.locked(func() {
		l.id = fmt.Sprint("label.", len(s.labels))
		s.labels = append(s.labels, l)
	})
}

// Comments are the bodies of an issue's comments, the oldest first.
func (s *Server) Comments(identifier string) (bodies []string) {
	s.locked(func() { bodies = append(bodies, s.find(identifier).comments...) })
	return bodies
}

// Labels are the names of an issue's labels, in the order of adding.
func (s *Server) Labels(identifier string) (names []string) {
	s.locked(func() { names = append(names, s.find(identifier).labels...) })
	return names
}

// Fail answers every request with status and an error; 0 ends that.
func (s *Server) Fail(status int) { s.locked(func() { s.failStatus = status }) }

// AnswerNext gives these answers to the next requests.
func (s *Server) AnswerNext(answers ...Answer) { s.locked(func() { s.next = answers }) }

// LoseAnswer makes the server store the next comment, but hang up without an answer.
func (s *Server) LoseAnswer() { s.locked(func() { s.loseAnswer = true }) }

// Requests names the fields asked for since it was last called, as in "issue commentCreate".
func (s *Server) Requests() (called string) {
	s.locked(func() {
		called = strings.Join(s.requests, " ")
		s.requests = nil
	})
	return called
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client was killed.
	}
	var a Answer
	s.locked(func() { a = s.answer(r, body) })
	if a.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	for name, values := range a.Header {
		w.Header().Set(name, values[0])
	}
	w.WriteHeader(a.Status)
	_, _ = io.WriteString(w, a.Body)
}

// answer returns the answer to a request. Its status is 0 if the server is to hang up.
func (s *Server) answer(r *http.Request, body []byte) (a Answer) {
	var q request
	err := json.Unmarshal(body, &q)
	field, known := q.field()
	isJSON := r.Header.Get("Content-Type") == "application/json"
	if err != nil || !known || !isJSON || r.Method != http.MethodPost || r.URL.Path != "/graphql" {
		s.t.Errorf("Linear does not know %s %s: %s", r.Method, r.URL, body)
		reply := failure("Invalid request", "graphql error", "GRAPHQL_VALIDATION_FAILED")
		return Answer{Status: http.StatusBadRequest, Body: reply}
	}
	s.requests = append(s.requests, field)
	if len(s.next) > 0 {
		a = s.next[0]
		s.next = s.next[1:]
	}
	switch {
	case a.Status != 0:
		return a
	case s.failStatus != 0:
		reply := failure("Something went wrong", "internal error", "INTERNAL_SERVER_ERROR")
		return Answer{Status: s.failStatus, Body: reply}
	case r.Header.Get("Authorization") != Key:
		reply := failure("Authentication required", "authentication error", "AUTHENTICATION_ERROR")
		return Answer{Status: http.StatusBadRequest, Body: reply}
	}
	a = Answer{Status: http.StatusOK, Body: s.resolve(field, q.Variables)}
	if s.loseAnswer && field == "commentCreate" {
		a.Status = 0
		s.loseAnswer = false
	}
	return a
}
