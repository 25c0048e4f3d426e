package harness

import (
	"fmt"
	"net/http"
	"strings"
)

func (f *Forge) gitHubRoutes() *http.ServeMux {
	const root = " /api/v3/repos/acme/app"
	mux := http.NewServeMux()
	mux.HandleFunc("GET"+root, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"full_name": "acme/app", "default_branch": "main"}`)
	})
	mux.HandleFunc("GET"+root+"/pulls", f.listPulls)
	mux.HandleFunc("POST"+root+"/pulls", f.openPull)
	mux.HandleFunc("PATCH"+root+"/pulls/7", f.editPull)
	mux.HandleFunc("POST /api/graphql", f.markPullReady)
	return mux
}

func (f *Forge) pullJSON() string {
	const pull = `{"number": 7, "node_id": "PR_7", "html_url": %q, "title": %s, "body": %s, "base": {"ref": %q},
		"draft": %t, "head": {"ref": %q, "repo": {"full_name": "acme/app"}}}`
	s := f.state
	return fmt.Sprintf(pull, RequestURL, jsonString(s.Title), jsonString(s.Body), s.Base, s.Draft, s.Branch)
}

func (f *Forge) listPulls(w http.ResponseWriter, r *http.Request) {
	head := r.FormValue("head")
	branch := strings.TrimPrefix(head, "acme:")
	switch {
	case r.FormValue("state") == "closed":
		const merged = `[{"number": 6, "merged_at": "2026-01-01T00:00:00Z", "head": {"sha": %q}}]`
		fmt.Fprintf(w, merged, f.state.merged[branch])
	case branch != "":
		fmt.Fprintf(w, "[%s]", f.listed(head == "acme:"+f.state.Branch, f.pullJSON()))
	case r.FormValue("page") == "1":
		// The first page has only a fork's request, which has copied the body of ours.
		const forks = `[{"number": 8, "body": %s, "head": {"ref": "main", "repo": {"full_name": "other/app"}}}]`
		w.Header().Set("Link", `<http://`+r.Host+r.URL.Path+`?page=2>; rel="next"`)
		fmt.Fprintf(w, forks, jsonString(f.state.Body))
	default:
		fmt.Fprintf(w, "[%s]", f.listed(true, f.pullJSON()))
	}
}

func (f *Forge) openPull(w http.ResponseWriter, r *http.Request) {
	s := &f.state
	members := readJSON(r).Map()
	if f.refusesNew(w, members["head"].Str, members["base"].Str) {
		return
	}
	if s.Branch != "" {
		const exists = `{"message": "Validation Failed",
			"errors": [{"code": "custom", "message": "A pull request already exists."}]}`
		http.Error(w, exists, http.StatusUnprocessableEntity)
		return
	}
	s.Draft = members["draft"].Bool()
	delete(members, "draft")
	f.store(w, members, map[string]*string{"head": &s.Branch, "base": &s.Base, "title": &s.Title, "body": &s.Body})
	w.WriteHeader(http.StatusCreated)
	fmt.Fprint(w, f.pullJSON())
}

func (f *Forge) editPull(w http.ResponseWriter, r *http.Request) {
	s := &f.state
	f.store(w, readJSON(r).Map(), map[string]*string{"base": &s.Base, "title": &s.Title, "body": &s.Body})
	fmt.Fprint(w, f.pullJSON())
}

func (f *Forge) markPullReady(w http.ResponseWriter, r *http.Request) {
	query := readJSON(r).Get("query").Str
	if !strings.Contains(query, `markPullRequestReadyForReview(input: {pullRequestId: "PR_7"})`) {
		f.unexpected(w, query)
	}
	f.state.Draft = false
	fmt.Fprint(w, `{"data": {}}`)
}
