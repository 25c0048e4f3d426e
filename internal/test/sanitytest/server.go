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

// What the server answers to.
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
	failing   int
	next      []int
	before    []func()
	lose      []int
	miss      bool
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, documents: map[string]object{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Settings lead a store to the server.
func (s *Server) Settings() config.Sanity {
	return config.Sanity{Project: Project, Dataset: Dataset, Token: Token, URL: s.URL}
}

// Env leads the binary to the server.
func (s *Server) Env() []string {
	return []string{"PRD_STORAGE=sanity", "SANITY_PROJECT_ID=" + Project, "SANITY_DATASET=" + Dataset, "SANITY_TOKEN=" + Token, "SANITY_API_URL=" + s.URL}
}

// Fail answers every request with status until Recover.
func (s *Server) Fail(status int) { s.locked(func() { s.failing = status }) }

// Recover ends Fail.
func (s *Server) Recover() { s.Fail(0) }

// FailNext answers the next requests with these statuses; 0 lets one through.
func (s *Server) FailNext(statuses ...int) { s.locked(func() { s.next = statuses }) }

// BeforeMutation calls each function in turn, just before one mutation is tried.
func (s *Server) BeforeMutation(do ...func()) { s.locked(func() { s.before = do }) }

// LoseAnswer applies the next mutation, but answers with status, or hangs up for 0.
func (s *Server) LoseAnswer(status int) { s.locked(func() { s.lose = append(s.lose, status) }) }

// MatchNothing makes the paths of the next mutation miss, which is no error.
func (s *Server) MatchNothing() { s.locked(func() { s.miss = true }) }

// Requests names the endpoints called since it was last asked, as in "doc mutate".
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
	do := func() {}
	if r.Method == http.MethodPost {
		s.locked(func() { do, _ = pop(&s.before) })
	}
	if do != nil {
		do()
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

func (s *Server) answer(r *http.Request, body []byte) (status int, reply string) {
	path, pinned := strings.CutPrefix(r.URL.Path, "/v2025-02-19/data/")
	endpoint, path, _ := strings.Cut(path, "/")
	dataset, id, _ := strings.Cut(path, "/")
	s.requests = append(s.requests, endpoint)
	next, _ := pop(&s.next)
	options := r.URL.Query()
	switch route := r.Method + " " + endpoint; {
	case !pinned || !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer "):
	case next != 0:
		return plainError(next, "Try again")
	case s.failing != 0:
		return plainError(s.failing, "Try again")
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return plainError(http.StatusUnauthorized, "Session not found")
	case dataset != Dataset:
		return plainError(http.StatusNotFound, "Dataset not found")
	case route == "GET doc" && id != "" && len(options) == 0:
		if doc, ok := s.documents[id]; ok {
			return http.StatusOK, fmt.Sprintf(`{"documents":[%s],"omitted":[]}`, doc.json())
		}
		return http.StatusOK, fmt.Sprintf(`{"documents":[],"omitted":[{"id":%q,"reason":"existence"}]}`, id)
	case route == "GET query" && id == "" && options.Get("query") == `*[_type == "ralphProject"][0]` && options.Get("perspective") == "published":
		return http.StatusOK, fmt.Sprintf(`{"ms":1,"result":%s}`, s.documents[s.first()].json())
	case route == "POST mutate" && id == "" && r.Header.Get("Content-Type") == "application/json" && json.Valid(body):
		status, reply = s.transact(gjson.GetBytes(body, "mutations"), options.Get("returnDocuments") == "true")
		if lost, ok := pop(&s.lose); ok {
			return plainError(lost, "No answer")
		}
		return status, reply
	}
	return s.unexpected(r.Method + " " + r.URL.String())
}

// first is the id of the first published project. A query's order is by id.
func (s *Server) first() string {
	for _, id := range slices.Sorted(maps.Keys(s.documents)) {
		if s.documents[id].text("_type") == "ralphProject" && !strings.HasPrefix(id, "drafts.") && !strings.HasPrefix(id, "versions.") {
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
	return status, fmt.Sprintf(`{"error":{"type":"mutationError","description":"The mutation(s) failed","items":[{"index":0,"error":{"description":%q}}]}}`, description)
}

func pop[T int | func()](queue *[]T) (first T, ok bool) {
	if len(*queue) == 0 {
		return first, false
	}
	first, *queue = (*queue)[0], (*queue)[1:]
	return first, true
}
