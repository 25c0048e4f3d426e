package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// The kinds of Forge.
const (
	GitHub = "GitHub"
	GitLab = "GitLab"
)

const (
	// ForgeToken is the one token that a Forge accepts.
	ForgeToken = "the-token-of-the-forge"
	// RequestURL is the address of a Forge's one pull request.
	RequestURL = "https://forge.test/acme/app/7"
)

// A ForgeState is the repository's one open pull request, and how the server is to behave.
type ForgeState struct {
	Branch, Base, Title, Body string // all empty while no request is open
	Draft                     bool

	ReadOnly bool             // the token may not open a request
	Unlisted int              // how many more lists lack the request, as when two jobs race
	Override http.HandlerFunc // answers every call, if set

	merged map[string]string // the tips of merged requests, by their branches
}

// A Forge is a strict stand-in for the repository acme/app on GitHub or GitLab. It fails the test
// on any call that it does not know.
type Forge struct {
	// Bare is the folder of the repository that the project's origin leads to.
	Bare string
	p    *Project

	mu    sync.Mutex
	state ForgeState
}

// NewForge starts a Forge of a kind, makes it the project's origin, and pushes main. It replaces
// the project's Env with the token and the address, in that order.
func NewForge(p *Project, kind string) *Forge {
	p.Helper()
	f := &Forge{p: p, Bare: p.TempDir()}
	var url string
	if kind == GitLab {
		url = f.serve(f.gitLabRoutes(), "PRIVATE-TOKEN", ForgeToken)
		p.Env = []string{"GITLAB_TOKEN=" + ForgeToken, "CI_API_V4_URL=" + url + "/api/v4"}
	} else {
		url = f.serve(f.gitHubRoutes(), "Authorization", "Bearer "+ForgeToken)
		p.Env = []string{"GITHUB_TOKEN=" + ForgeToken, "GITHUB_API_URL=" + url + "/api/v3"}
	}
	p.Sh(fmt.Sprintf(`git init -q --bare %s; git remote add origin %s/acme/app.git
		git config url.%[1]s.insteadOf %[2]s/acme/app.git; git push -q origin main`, f.Bare, url))
	return f
}

// NewForgeProject returns a project that has its plan in git, and its Forge.
func NewForgeProject(t testing.TB, kind string, features int) (*Project, *Forge) {
	t.Helper()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(features)})
	p.Sh("git add .ralph; git commit -qm plan")
	return p, NewForge(p, kind)
}

// serve starts the server, which wants a credential in a header, and returns its address.
func (f *Forge) serve(routes *http.ServeMux, header, credential string) string {
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		f.unexpected(w, r.Method+" "+r.URL.String())
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		switch got := r.Header.Get(header); {
		case got != credential:
			http.Error(w, `{"message": "Bad credentials: `+got+`"}`, http.StatusUnauthorized)
		case f.state.Override != nil:
			f.state.Override(w, r)
		default:
			routes.ServeHTTP(w, r)
		}
	}))
	f.p.Cleanup(server.Close)
	return server.URL
}

// State returns a copy of the state.
func (f *Forge) State() ForgeState {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state
}

// Change edits the state.
func (f *Forge) Change(edit func(*ForgeState)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.state)
}

// Squash merges the open request as one commit, and leaves its branch.
func (f *Forge) Squash() {
	f.p.Helper()
	const script = `export GIT_AUTHOR_NAME=R GIT_AUTHOR_EMAIL=r@example.test
		export GIT_COMMITTER_NAME=R GIT_COMMITTER_EMAIL=r@example.test
		git update-ref refs/heads/%[1]s $(git commit-tree -p %[1]s -m Squashed %[2]s^{tree})
		git rev-parse %[2]s`
	f.Change(func(s *ForgeState) {
		tip := Sh(f.p, f.Bare, fmt.Sprintf(script, s.Base, s.Branch))
		*s = ForgeState{merged: map[string]string{s.Branch: tip}}
	})
}

// RefusePushes makes the repository decline each push with a message, until AcceptPushes.
func (f *Forge) RefusePushes(message string) {
	f.p.Helper()
	Files{"hooks/pre-receive": "#!/bin/sh\necho " + message + "; exit 1\n"}.Write(f.p, f.Bare)
}

// AcceptPushes undoes RefusePushes.
func (f *Forge) AcceptPushes() {
	f.p.Helper()
	Sh(f.p, f.Bare, "rm hooks/pre-receive")
}

// History returns the subjects of a branch on the forge, in the form of Project.Subjects.
func (f *Forge) History(branch string) string {
	f.p.Helper()
	return strings.ReplaceAll(Sh(f.p, f.Bare, "git log --reverse --format=%s "+branch), "\n", "; ")
}

// Checkout returns the project as a CI job gets it: shallow, detached and with no state.
func (f *Forge) Checkout() *Project {
	f.p.Helper()
	const script = `git init -q; git config user.name Job; git config user.email job@example.test
		git remote add origin %[2]s; git config url.file://%[1]s.insteadOf %[2]s
		git fetch -q --depth 1 origin main; git checkout -q --detach FETCH_HEAD`
	job := *f.p
	job.Dir = f.p.TempDir()
	job.Home = f.p.TempDir()
	job.Sh(fmt.Sprintf(script, f.Bare, f.p.Sh("git config remote.origin.url")))
	return &job
}

func (f *Forge) unexpected(w http.ResponseWriter, what string) {
	f.p.Errorf("the forge did not expect %s", what)
	w.WriteHeader(http.StatusBadRequest)
}

func readJSON(r *http.Request) gjson.Result {
	data, _ := io.ReadAll(r.Body)
	return gjson.ParseBytes(data)
}

func jsonString(s string) []byte {
	data, _ := json.Marshal(s)
	return data
}

// store copies the members of a call to the state. Each member must be among the fields.
func (f *Forge) store(w http.ResponseWriter, members map[string]gjson.Result, fields map[string]*string) {
	for name, value := range members {
		if fields[name] == nil {
			f.unexpected(w, "the field "+name)
			continue
		}
		*fields[name] = value.Str
	}
	s := f.state
	findBranches := exec.Command("git", "-C", f.Bare, "rev-parse", "refs/heads/"+s.Branch, "refs/heads/"+s.Base, "--")
	if s.Title == "" || findBranches.Run() != nil {
		f.unexpected(w, "a request without a title or its branches")
	}
}

// refusesNew answers a call to open a request if that must fail on either kind of forge.
func (f *Forge) refusesNew(w http.ResponseWriter, head, base string) bool {
	switch {
	case f.state.ReadOnly:
		http.Error(w, `{"message": "Resource not accessible by integration"}`, http.StatusForbidden)
	case head == base:
		http.Error(w, `{"message": "Validation Failed"}`, http.StatusUnprocessableEntity)
	default:
		return false
	}
	return true
}

// listed returns the open request's JSON if a list is to have it, and otherwise "".
func (f *Forge) listed(matchesQuery bool, request string) string {
	if f.state.Unlisted > 0 {
		f.state.Unlisted--
		return ""
	}
	if f.state.Branch == "" || !matchesQuery {
		return ""
	}
	return request
}
