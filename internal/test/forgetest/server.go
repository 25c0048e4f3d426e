// Package forgetest is a strict stand-in for the repository acme/app on GitHub or GitLab, on loopback and over a real
// bare git repository. A call that it does not know fails the test, and it knows none that merges or approves.
// Its pages are short, so that every list has to be read page by page.
package forgetest

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// The kinds of Server.
const (
	GitHub = "GitHub"
	GitLab = "GitLab"
)

// Token is the one token that a Server accepts.
const Token = "the-token-of-the-forge"

// site is where the pages for people would be.
const site = "https://forge.test/acme/app"

// A Server is one repository. Its methods may be called while it serves.
type Server struct {
	// Bare is the folder of the git repository.
	Bare string
	// Remote is the repository's address, at which git is not served.
	Remote string
	// Env has the variables with the token and the API's address, in that order.
	Env []string

	t      testing.TB
	kind   string
	logsAt string // the address of the other host to which GitHub sends those who ask for a log

	mu        sync.Mutex
	now       time.Time
	lastID    int
	issues    []*issue
	requests  []*request
	pipelines []*pipeline
	behaviour Behaviour
	denied    []string
	limit     rateLimit
	onWrite   func(what string, done bool) bool
	calls     []string
}

// A Behaviour is how a Server departs from the usual.
type Behaviour struct {
	ReadOnly bool             // the token may not open a request
	Unlisted int              // how many more lists lack the requests, as when two jobs race
	Override http.HandlerFunc // answers every call, if set

	PersonalToken bool // on GitHub, the token is a person's and not that of Actions
	NoLinks       bool // the server does not know that one issue can block another
	MergedResults bool // on GitLab, a request's pipeline runs on a merge into the base
}

// New starts a Server of a kind, whose repository is empty.
func New(t testing.TB, kind string) *Server {
	t.Helper()
	s := &Server{t: t, kind: kind, Bare: t.TempDir(), now: time.Now().UTC().Truncate(time.Second), lastID: 5000}
	Sh(t, s.Bare, "git init -q --bare; git config receive.denyNonFastForwards true")
	var url string
	if kind == GitLab {
		url = s.serve(s.gitLabRoutes(), "PRIVATE-TOKEN", Token)
		s.Env = []string{"GITLAB_TOKEN=" + Token, "CI_API_V4_URL=" + url + "/api/v4"}
	} else {
		logs := httptest.NewServer(http.HandlerFunc(s.serveActionsLog))
		t.Cleanup(logs.Close)
		s.logsAt = logs.URL
		url = s.serve(s.gitHubRoutes(), "Authorization", "Bearer "+Token)
		s.Env = []string{"GITHUB_TOKEN=" + Token, "GITHUB_API_URL=" + url + "/api/v3"}
	}
	s.Remote = url + "/acme/app.git"
	return s
}

// serve starts the API, which wants a credential in a header, and returns its address.
func (s *Server) serve(routes []route, header, credential string) string {
	mux := http.NewServeMux()
	for _, one := range routes {
		mux.HandleFunc(one.pattern, func(w http.ResponseWriter, r *http.Request) { s.dispatch(one, w, r) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.t.Errorf("the forge did not expect %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusBadRequest)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer s.lock()()
		s.calls = append(s.calls, r.Method+" "+r.URL.Path)
		answer := httptest.NewRecorder() // so that nothing is sent before the hook of OnWrite has returned
		switch got := r.Header.Get(header); {
		case got != credential:
			http.Error(answer, `{"message": "Bad credentials: `+got+`"}`, http.StatusUnauthorized)
		case s.behaviour.Override != nil:
			s.behaviour.Override(answer, r)
		case s.admit(answer, r):
			mux.ServeHTTP(answer, r)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	s.t.Cleanup(server.Close)
	return server.URL
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// tick moves the forge's clock on, and returns the time of the action that has moved it.
func (s *Server) tick() time.Time {
	s.now = s.now.Add(3 * time.Second)
	return s.now
}

func (s *Server) newID() int {
	s.lastID++
	return s.lastID
}

// Behave edits the server's behaviour.
func (s *Server) Behave(edit func(*Behaviour)) {
	defer s.lock()()
	edit(&s.behaviour)
}

// Deny takes a permission from the token: "issues", "checks", "statuses", "actions" (for logs) or "members".
func (s *Server) Deny(permission string) {
	defer s.lock()()
	if !slices.Contains([]string{"issues", "checks", "statuses", "actions", "members"}, permission) {
		s.t.Errorf("the forge has no permission %q", permission)
	}
	s.denied = append(s.denied, permission)
}

// OnWrite sets a hook that is called before and after each call that changes something. What is one of "open request",
// "edit request", "comment on issue", "comment on request" and "reply". The hook may use the Server. If it returns
// false, the connection is cut with no answer: before the change, which is then not made, or after it.
func (s *Server) OnWrite(hook func(what string, done bool) bool) {
	defer s.lock()()
	s.onWrite = hook
}

// Calls returns the method and the path of each call so far.
func (s *Server) Calls() []string {
	defer s.lock()()
	return slices.Clone(s.calls)
}
