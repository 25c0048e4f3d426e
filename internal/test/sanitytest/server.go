// Package sanitytest is a strict stand-in for Sanity's HTTP API, on loopback.
// A request that it does not know fails the test.
package sanitytest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/config"
)

// These are the project, the dataset and the token that the server accepts.
const (
	Project = "abc123"
	Dataset = "production"
	Token   = "sk-stand-in-0123456789abcdef"
)

// Server holds one dataset. Its methods may be called while it serves.
type Server struct {
	URL string

	t         testing.TB
	mu        sync.Mutex
	documents map[string]object
	revision  int
	requests  []string

	failStatus     int      // for every request, unless it is 0
	nextStatuses   []int    // for the next requests
	beforeMutation []func() // one for each of the next mutations
	lostAnswers    []int    // the statuses for the next mutations, which are applied all the same
	matchNothing   bool
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, documents: map[string]object{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Settings returns the settings that point a store at the server.
func (s *Server) Settings() config.Sanity {
	return config.Sanity{Project: Project, Dataset: Dataset, Token: Token, URL: s.URL}
}

// Env returns the variables that point ralph-box at the server.
func (s *Server) Env() []string {
	return []string{
		"PRD_STORAGE=sanity",
		"SANITY_PROJECT_ID=" + Project,
		"SANITY_DATASET=" + Dataset,
		"SANITY_TOKEN=" + Token,
		"SANITY_API_URL=" + s.URL,
	}
}

// Fail answers every request with status until Recover.
func (s *Server) Fail(status int) { s.locked(func() { s.failStatus = status }) }

// Recover ends Fail.
func (s *Server) Recover() { s.Fail(0) }

// FailNext answers the next requests with these statuses; 0 lets one through.
func (s *Server) FailNext(statuses ...int) { s.locked(func() { s.nextStatuses = statuses }) }

// BeforeMutation calls each function in turn, just before one mutation is tried.
func (s *Server) BeforeMutation(do ...func()) { s.locked(func() { s.beforeMutation = do }) }

// LoseAnswer applies the next mutation, but answers with status, or hangs up for 0.
func (s *Server) LoseAnswer(status int) {
	s.locked(func() { s.lostAnswers = append(s.lostAnswers, status) })
}

// MatchNothing makes the paths of the next mutation miss, which is no error.
func (s *Server) MatchNothing() { s.locked(func() { s.matchNothing = true }) }

// Requests names the endpoints called since it was last asked, as in "doc mutate".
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
	var before func()
	if r.Method == http.MethodPost {
		s.locked(func() { before, _ = pop(&s.beforeMutation) })
	}
	if before != nil {
		before() // It runs without the lock, since it may call the server's methods.
	}
	var status int
	var reply string
	s.locked(func() { status, reply = s.answer(r, body) })
	if status == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, reply)
}

// answer returns the reply to a request. Its status is 0 if the server is to hang up.
func (s *Server) answer(r *http.Request, body []byte) (status int, reply string) {
	path, isKnownVersion := strings.CutPrefix(r.URL.Path, "/v2025-02-19/data/")
	endpoint, path, _ := strings.Cut(path, "/")
	dataset, id, _ := strings.Cut(path, "/")
	s.requests = append(s.requests, endpoint)
	next, _ := pop(&s.nextStatuses)
	options := r.URL.Query()
	asksForFirst := options.Get("query") == `*[_type == "ralphProject"][0]` && options.Get("perspective") == "published"
	switch route := r.Method + " " + endpoint; {
	case !isKnownVersion || !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer "): // It is unexpected.
	case next != 0:
		return plainError(next, "Try again")
	case s.failStatus != 0:
		return plainError(s.failStatus, "Try again")
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return plainError(http.StatusUnauthorized, "Session not found")
	case dataset != Dataset:
		return plainError(http.StatusNotFound, "Dataset not found")
	case route == "GET doc" && id != "" && len(options) == 0:
		if doc, ok := s.documents[id]; ok {
			return http.StatusOK, fmt.Sprintf(`{"documents":[%s],"omitted":[]}`, doc.json())
		}
		return http.StatusOK, fmt.Sprintf(`{"documents":[],"omitted":[{"id":%q,"reason":"existence"}]}`, id)
	case route == "GET query" && id == "" && asksForFirst:
		return http.StatusOK, fmt.Sprintf(`{"ms":1,"result":%s}`, s.documents[s.first()].json())
	case route == "POST mutate" && id == "" && r.Header.Get("Content-Type") == "application/json" && json.Valid(body):
		status, reply = s.transact(gjson.GetBytes(body, "mutations"), options.Get("returnDocuments") == "true")
		if lost, ok := pop(&s.lostAnswers); ok {
			return plainError(lost, "No answer")
		}
		return status, reply
	}
	return s.unexpected(r.Method + " " + r.URL.String())
}

// first is the id of the first published project. A query's order is by id.
func (s *Server) first() string {
	for _, id := range slices.Sorted(maps.Keys(s.documents)) {
		isPublished := !strings.HasPrefix(id, "drafts.") && !strings.HasPrefix(id, "versions.")
		if isPublished && s.documents[id].text("_type") == "ralphProject" {
			return id
		}
	}
	return ""
}

func (s *Server) unexpected(what string) (int, string) {
	s.t.Errorf("the stand-in for Sanity did not expect %s", what)
	return mutationError(http.StatusBadRequest, "Unexpected request")
}

func plainError(status int, message string) (int, string) {
	return status, fmt.Sprintf(`{"statusCode":%d,"error":%q,"message":%q}`, status, http.StatusText(status), message)
}

func mutationError(status int, description string) (int, string) {
	const body = `{"error":{"type":"mutationError","description":"The mutation(s) failed",` +
		`"items":[{"index":0,"error":{"description":%q}}]}}`
	return status, fmt.Sprintf(body, description)
}

// pop removes the first item of a queue, and returns it.
func pop[T any](queue *[]T) (first T, ok bool) {
	if len(*queue) == 0 {
		return first, false
	}
	first = (*queue)[0]
	*queue = (*queue)[1:]
	return first, true
}
