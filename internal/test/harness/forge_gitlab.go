package harness

import (
	"fmt"
	"net/http"
	"strings"
)

func (f *Forge) gitLabRoutes() *http.ServeMux {
	const root = " /api/v4/projects/acme%2Fapp"
	mux := http.NewServeMux()
	mux.HandleFunc("GET"+root, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"default_branch": "main"}`)
	})
	mux.HandleFunc("GET"+root+"/merge_requests", f.listMergeRequests)
	mux.HandleFunc("POST"+root+"/merge_requests", f.openMergeRequest)
	mux.HandleFunc("PUT"+root+"/merge_requests/7", f.editMergeRequest)
	return mux
}

func (f *Forge) mergeRequestJSON() string {
	const request = `{"iid": 7, "web_url": %q, "title": %s, "description": %s, "target_branch": %q,
		"source_branch": %q, "source_project_id": 1, "target_project_id": 1}`
	s := f.state
	return fmt.Sprintf(request, RequestURL, jsonString(s.Title), jsonString(s.Body), s.Base, s.Branch)
}

func (f *Forge) listMergeRequests(w http.ResponseWriter, r *http.Request) {
	branch := r.FormValue("source_branch")
	if r.FormValue("state") == "merged" {
		const merged = `[{"iid": 6, "sha": %q, "source_project_id": 1, "target_project_id": 1}]`
		fmt.Fprintf(w, merged, f.state.merged[branch])
		return
	}
	if r.FormValue("state") != "opened" {
		f.unexpected(w, "a list with the closed requests")
	}
	const forks = `{"iid": 3, "source_project_id": 2, "target_project_id": 1}`
	ours := f.listed(branch == "" || branch == f.state.Branch, f.mergeRequestJSON())
	fmt.Fprintf(w, "[%s]", strings.TrimSuffix(forks+","+ours, ","))
}

func (f *Forge) openMergeRequest(w http.ResponseWriter, r *http.Request) {
	s := &f.state
	members := readJSON(r).Map()
	if f.refusesNew(w, members["source_branch"].Str, members["target_branch"].Str) {
		return
	}
	if s.Branch != "" {
		http.Error(w, `{"message": ["Another open merge request already exists"]}`, http.StatusConflict)
		return
	}
	f.store(w, members, map[string]*string{
		"source_branch": &s.Branch, "target_branch": &s.Base, "title": &s.Title, "description": &s.Body,
	})
	s.Draft = isGitLabDraft(s.Title)
	w.WriteHeader(http.StatusCreated)
	fmt.Fprint(w, f.mergeRequestJSON())
}

func (f *Forge) editMergeRequest(w http.ResponseWriter, r *http.Request) {
	s := &f.state
	fields := map[string]*string{"target_branch": &s.Base, "title": &s.Title, "description": &s.Body}
	f.store(w, readJSON(r).Map(), fields)
	s.Draft = isGitLabDraft(s.Title)
	fmt.Fprint(w, f.mergeRequestJSON())
}

func isGitLabDraft(title string) bool { return strings.HasPrefix(title, "Draft: ") }
