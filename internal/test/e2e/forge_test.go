package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	gitHub     = "GitHub"
	gitLab     = "GitLab"
	forgeToken = "the-token-of-the-forge"
	requestURL = "https://forge.test/acme/app/7"
)

// A forgeState is the repository's one request, and how the server is to behave.
type forgeState struct {
	branch, base, title, body string
	draft                     bool

	merged   map[string]string // the tips of earlier requests, by their branches
	readOnly bool              // the token
	unlisted int               // how many lists lack the request, as in a race
	instead  http.HandlerFunc  // answers every call
}

// A forge is a strict stand-in for acme/app, beside the bare repository that
// the project's origin leads to.
type forge struct {
	p    *project
	bare string

	mu sync.Mutex
	forgeState
}

func newForge(p *project, kind string) *forge {
	f := &forge{p: p, bare: p.TempDir()}
	routes, header, want := f.gitHub(), "Authorization", "Bearer "+forgeToken
	if kind == gitLab {
		routes, header, want = f.gitLab(), "PRIVATE-TOKEN", forgeToken
	}
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { f.unexpected(w, r.Method+" "+r.URL.String()) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		switch got := r.Header.Get(header); {
		case got != want:
			http.Error(w, `{"message": "Bad credentials: `+got+`"}`, http.StatusUnauthorized)
		case f.instead != nil:
			f.instead(w, r)
		default:
			routes.ServeHTTP(w, r)
		}
	}))
	p.Cleanup(server.Close)
	if p.env = []string{"GITHUB_TOKEN=" + forgeToken, "GITHUB_API_URL=" + server.URL + "/api/v3"}; kind == gitLab {
		p.env = []string{"GITLAB_TOKEN=" + forgeToken, "CI_API_V4_URL=" + server.URL + "/api/v4"}
	}
	p.sh(fmt.Sprintf(`git init -q --bare %s; git remote add origin %s/acme/app.git
		git config url.%[1]s.insteadOf %[2]s/acme/app.git; git push -q origin main`, f.bare, server.URL))
	return f
}

// with changes the state, and returns it.
func (f *forge) with(change func(*forgeState)) forgeState {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.forgeState)
	return f.forgeState
}

func (f *forge) state() forgeState { return f.with(func(*forgeState) {}) }

func (f *forge) unexpected(w http.ResponseWriter, what string) {
	f.p.Errorf("the forge did not expect %s", what)
	w.WriteHeader(http.StatusBadRequest)
}

// write takes the fields of a call, which must all be known.
func (f *forge) write(w http.ResponseWriter, r *http.Request, fields map[string]*string) {
	data, _ := io.ReadAll(r.Body)
	for name, value := range gjson.ParseBytes(data).Map() {
		switch {
		case fields[name] != nil:
			*fields[name] = value.Str
		case name == "draft" && r.Method == http.MethodPost && fields["head"] != nil:
			f.draft = value.Bool()
		default:
			f.unexpected(w, "the field "+name)
		}
	}
	if f.title == "" || exec.Command("git", "-C", f.bare, "rev-parse", "refs/heads/"+f.branch, "refs/heads/"+f.base, "--").Run() != nil {
		f.unexpected(w, "a request without a title or its branches")
	}
}

// refusesNew answers a call that may open no request.
func (f *forge) refusesNew(w http.ResponseWriter, r *http.Request, head, base string) bool {
	data, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(data))
	isSame := gjson.GetBytes(data, head).Str == gjson.GetBytes(data, base).Str
	if f.readOnly {
		http.Error(w, `{"message": "Resource not accessible by integration"}`, http.StatusForbidden)
	} else if isSame {
		http.Error(w, `{"message": "Validation Failed"}`, http.StatusUnprocessableEntity)
	}
	return f.readOnly || isSame
}

// squash merges the request as one commit, and leaves its branch.
func (f *forge) squash() {
	f.with(func(s *forgeState) {
		tip := Sh(f.p, f.bare, fmt.Sprintf(`git update-ref refs/heads/%[1]s $(git -c user.name=R -c user.email=r@example.test commit-tree -p %[1]s -m Squashed %[2]s^{tree})
			git rev-parse %[2]s`, s.base, s.branch))
		*s = forgeState{merged: map[string]string{s.branch: tip}}
	})
}

func (f *forge) listed(isAsked bool, request string) string {
	if f.unlisted--; f.unlisted >= 0 || f.branch == "" || !isAsked {
		return ""
	}
	return request
}

func jsonText(s string) []byte { data, _ := json.Marshal(s); return data }

func (f *forge) gitHub() *http.ServeMux {
	const root = " /api/v3/repos/acme/app"
	pull := func() string {
		return fmt.Sprintf(`{"number": 7, "node_id": "PR_7", "html_url": %q, "title": %s, "body": %s, "base": {"ref": %q}, "draft": %t,
			"head": {"ref": %q, "repo": {"full_name": "acme/app"}}}`, requestURL, jsonText(f.title), jsonText(f.body), f.base, f.draft, f.branch)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET"+root, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"full_name": "acme/app", "default_branch": "main"}`)
	})
	mux.HandleFunc("GET"+root+"/pulls", func(w http.ResponseWriter, r *http.Request) {
		switch branch := strings.TrimPrefix(r.FormValue("head"), "acme:"); {
		case r.FormValue("state") == "closed":
			fmt.Fprintf(w, `[{"number": 6, "merged_at": "2026-01-01T00:00:00Z", "head": {"sha": %q}}]`, f.merged[branch])
		case branch != "":
			fmt.Fprintf(w, "[%s]", f.listed(r.FormValue("head") == "acme:"+f.branch, pull()))
		case r.FormValue("page") == "1": // a fork's copy of ours
			w.Header().Set("Link", `<http://`+r.Host+r.URL.Path+`?page=2>; rel="next"`)
			fmt.Fprintf(w, `[{"number": 8, "body": %s, "head": {"ref": "main", "repo": {"full_name": "other/app"}}}]`, jsonText(f.body))
		default:
			fmt.Fprintf(w, "[%s]", f.listed(true, pull()))
		}
	})
	mux.HandleFunc("POST"+root+"/pulls", func(w http.ResponseWriter, r *http.Request) {
		if f.refusesNew(w, r, "head", "base") {
			return
		}
		if f.branch != "" {
			http.Error(w, `{"message": "Validation Failed", "errors": [{"code": "custom", "message": "A pull request already exists."}]}`, http.StatusUnprocessableEntity)
			return
		}
		f.write(w, r, map[string]*string{"head": &f.branch, "base": &f.base, "title": &f.title, "body": &f.body})
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, pull())
	})
	mux.HandleFunc("PATCH"+root+"/pulls/7", func(w http.ResponseWriter, r *http.Request) {
		f.write(w, r, map[string]*string{"base": &f.base, "title": &f.title, "body": &f.body})
		fmt.Fprint(w, pull())
	})
	mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		if query := gjson.GetBytes(data, "query").Str; !strings.Contains(query, `markPullRequestReadyForReview(input: {pullRequestId: "PR_7"})`) {
			f.unexpected(w, query)
		}
		f.draft = false
		fmt.Fprint(w, `{"data": {}}`)
	})
	return mux
}

func (f *forge) gitLab() *http.ServeMux {
	const root = " /api/v4/projects/acme%2Fapp"
	merge := func() string {
		f.draft = strings.HasPrefix(f.title, "Draft: ")
		return fmt.Sprintf(`{"iid": 7, "web_url": %q, "title": %s, "description": %s, "target_branch": %q, "source_branch": %q,
			"source_project_id": 1, "target_project_id": 1}`, requestURL, jsonText(f.title), jsonText(f.body), f.base, f.branch)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET"+root, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"default_branch": "main"}`) })
	mux.HandleFunc("GET"+root+"/merge_requests", func(w http.ResponseWriter, r *http.Request) {
		branch := r.FormValue("source_branch")
		if r.FormValue("state") == "merged" {
			fmt.Fprintf(w, `[{"iid": 6, "sha": %q, "source_project_id": 1, "target_project_id": 1}]`, f.merged[branch])
			return
		}
		if r.FormValue("state") != "opened" {
			f.unexpected(w, "a list with the closed requests")
		}
		const forks = `{"iid": 3, "source_project_id": 2, "target_project_id": 1}`
		fmt.Fprintf(w, "[%s]", strings.TrimSuffix(forks+","+f.listed(branch == "" || branch == f.branch, merge()), ","))
	})
	mux.HandleFunc("POST"+root+"/merge_requests", func(w http.ResponseWriter, r *http.Request) {
		if f.refusesNew(w, r, "source_branch", "target_branch") {
			return
		}
		if f.branch != "" {
			http.Error(w, `{"message": ["Another open merge request already exists"]}`, http.StatusConflict)
			return
		}
		f.write(w, r, map[string]*string{"source_branch": &f.branch, "target_branch": &f.base, "title": &f.title, "description": &f.body})
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, merge())
	})
	mux.HandleFunc("PUT"+root+"/merge_requests/7", func(w http.ResponseWriter, r *http.Request) {
		f.write(w, r, map[string]*string{"target_branch": &f.base, "title": &f.title, "description": &f.body})
		fmt.Fprint(w, merge())
	})
	return mux
}
