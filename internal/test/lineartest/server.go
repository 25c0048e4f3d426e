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

// Key is the one that the server accepts.
const Key = "lin_api_stand0in0123456789abcdef"

// Server holds one workspace. Its methods may be called while it serves.
type Server struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	issues   []*issue
	labels   []label
	posted   map[string]bool // the comments' ids
	requests []string
	failing  int
	next     []Answer
	lose     bool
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
	return Answer{http.StatusBadRequest, header, failure("Rate limit exceeded", "ratelimited", "RATELIMITED")}
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, posted: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/graphql"
	return s
}

// Settings lead a client to the server.
func (s *Server) Settings() config.Linear { return config.Linear{Key: Key, URL: s.URL} }

// Env leads the binary to the server.
func (s *Server) Env() []string { return []string{"LINEAR_API_KEY=" + Key, "LINEAR_API_URL=" + s.URL} }

// AddIssue adds an issue such as ENG-123, of the team ENG, with these labels.
func (s *Server) AddIssue(identifier string, labels ...string) {
	team, _, _ := strings.Cut(identifier, "-")
	s.locked(func() {
		s.issues = append(s.issues, &issue{id: fmt.Sprint("issue.", len(s.issues)), identifier: identifier, team: team, labels: labels})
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
func (s *Server) Fail(status int) { s.locked(func() { s.failing = status }) }

// AnswerNext gives these answers to the next requests.
func (s *Server) AnswerNext(answers ...Answer) { s.locked(func() { s.next = answers }) }

// LoseAnswer stores the next comment, but hangs up.
func (s *Server) LoseAnswer() { s.locked(func() { s.lose = true }) }

// Requests names the fields asked for since it was last called, as in "issue commentCreate".
func (s *Server) Requests() (called string) {
	s.locked(func() { called, s.requests = strings.Join(s.requests, " "), nil })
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
		return // the client was killed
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

func (s *Server) answer(r *http.Request, body []byte) (a Answer) {
	var q request
	err := json.Unmarshal(body, &q)
	field, known := q.field()
	if err != nil || !known || r.Method != http.MethodPost || r.URL.Path != "/graphql" || r.Header.Get("Content-Type") != "application/json" {
		s.t.Errorf("Linear does not know %s %s: %s", r.Method, r.URL, body)
		return Answer{Status: http.StatusBadRequest, Body: failure("Invalid request", "graphql error", "GRAPHQL_VALIDATION_FAILED")}
	}
	if s.requests = append(s.requests, field); len(s.next) > 0 {
		a, s.next = s.next[0], s.next[1:]
	}
	switch {
	case a.Status != 0:
		return a
	case s.failing != 0:
		return Answer{Status: s.failing, Body: failure("Something went wrong", "internal error", "INTERNAL_SERVER_ERROR")}
	case r.Header.Get("Authorization") != Key:
		return Answer{Status: http.StatusBadRequest, Body: failure("Authentication required", "authentication error", "AUTHENTICATION_ERROR")}
	}
	a = Answer{Status: http.StatusOK, Body: s.resolve(field, q.Variables)}
	if s.lose && field == "commentCreate" {
		a.Status, s.lose = 0, false
	}
	return a
}
