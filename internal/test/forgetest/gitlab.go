package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func (s *Server) gitLabRoutes() []route {
	const (
		get     = "GET /api/v4/projects/acme%2Fapp"
		post    = "POST /api/v4/projects/acme%2Fapp"
		put     = "PUT /api/v4/projects/acme%2Fapp"
		paged   = "page per_page "
		ordered = paged + "order_by sort "
		mr      = "/merge_requests/{n}"
		fields  = "target_branch title description "
	)
	return []route{
		{"GET /api/v4/user", "", "", func(c *call) { c.ok(gitLabUser(Self)) }},
		{get, "", "", func(c *call) { c.ok(`{"id": 1, "default_branch": "main"}`) }},
		{get + "/members/all/{user}", "members", "", (*call).getMember},

		{get + "/merge_requests", "", ordered + "state source_branch", (*call).listMergeRequests},
		{post + "/merge_requests", "", fields + "source_branch", (*call).openMergeRequest},
		{get + mr, "", "", withRequest((*call).getMergeRequest)},
		{put + mr, "", fields, withRequest((*call).editMergeRequest)},
		{get + mr + "/discussions", "", paged, withRequest((*call).listDiscussions)},
		{post + mr + "/discussions/{thread}/notes", "", "body", withRequest((*call).replyInDiscussion)},
		{post + mr + "/notes", "", "body", withRequest(func(c *call, r *request) {
			c.post("comment on request", &r.comments)
		})},

		{get + "/issues", "issues", ordered + "state labels", (*call).listGitLabIssues},
		{get + "/issues/{n}", "issues", "", withIssue(func(c *call, i *issue) { c.ok(gitLabIssueJSON(i, 1, "")) })},
		{get + "/issues/{n}/resource_label_events", "issues", paged, withIssue((*call).listLabelEvents)},
		{get + "/issues/{n}/links", "issues", paged, withIssue((*call).listLinks)},
		{get + "/issues/{n}/notes", "issues", ordered, withIssue((*call).listIssueNotes)},
		{post + "/issues/{n}/notes", "issues", "body", withIssue(func(c *call, i *issue) {
			c.post("comment on issue", &i.comments)
		})},

		{get + "/pipelines", "checks", ordered + "ref sha", (*call).listPipelines},
		{get + "/pipelines/{id}/jobs", "checks", paged, (*call).listJobs},
		{get + "/jobs/{job}/trace", "actions", "", (*call).getTrace},
		{get + "/repository/commits/{commit}", "", "", (*call).getMergeCommit},
	}
}

func (r *request) gitLabState() string {
	switch {
	case r.IsOpen:
		return "opened"
	case r.IsMerged:
		return "merged"
	default:
		return "closed"
	}
}

// wantsGitLabState reports whether a list is to have what is in a state.
func (c *call) wantsGitLabState(state string) bool {
	want := cmp.Or(c.query("state"), "all")
	return want == "all" || want == state
}

func (s *Server) mergeRequestJSON(r *request) string {
	const format = `{"iid": %d, "web_url": %q, "state": %q, "title": %s, "description": %s, "author": %s,
		"target_branch": %q, "source_branch": %q, "sha": %q, "source_project_id": %d, "target_project_id": 1,
		"merged_at": %s, "closed_at": %s}`
	from, merged, closed := 1, "null", timestamp(r.closed)
	if r.isFork {
		from = 2
	}
	if r.IsMerged {
		merged, closed = closed, merged
	}
	return fmt.Sprintf(format, r.Number, r.URL, r.gitLabState(), quote(r.Title), quote(r.Body), gitLabUser(r.by),
		r.Base, r.Branch, s.tipOf(r), from, merged, closed)
}

func (c *call) listMergeRequests() {
	branch := c.query("source_branch")
	requests := slices.DeleteFunc(c.listed(), func(r *request) bool {
		return !c.wantsGitLabState(r.gitLabState()) || branch != "" && branch != r.Branch
	})
	c.ok(c.page(c.sorted(each(requests, c.mergeRequestJSON), "sort")))
}

// getMergeRequest has the head pipeline, which a list has not.
func (c *call) getMergeRequest(r *request) {
	c.ok(strings.TrimSuffix(c.mergeRequestJSON(r), "}") + `, "head_pipeline": ` + c.headPipelineJSON(r) + "}")
}

// withMergeFields returns a request with the fields that the call sets.
func (c *call) withMergeFields(r Request) Request {
	r.Branch = c.field("source_branch", r.Branch)
	r.Base = c.field("target_branch", r.Base)
	r.Title = c.field("title", r.Title)
	r.Body = c.field("description", r.Body)
	r.Draft = strings.HasPrefix(r.Title, "Draft: ")
	return r
}

func (c *call) openMergeRequest() {
	if isDuplicate := c.open(c.withMergeFields(Request{}), c.mergeRequestJSON); isDuplicate {
		c.answer(http.StatusConflict, `{"message": ["Another open merge request already exists"]}`)
	}
}

func (c *call) editMergeRequest(r *request) {
	c.edit(r, c.withMergeFields(r.Request), c.mergeRequestJSON)
}

// noteJSON takes any further members with a comma before each.
func noteJSON(n comment, isSystem bool, more string) string {
	return fmt.Sprintf(`{"id": %d, "body": %s, "author": %s, "created_at": %s, "system": %t, "internal": %t%s}`,
		n.id, quote(n.body), gitLabUser(n.by), timestamp(n.at), isSystem, n.isHidden, more)
}

// listDiscussions starts with one of GitLab's own notes, and has another in each thread.
func (c *call) listDiscussions(r *request) {
	const (
		format     = `{"id": %q, "individual_note": %t, "notes": %s}`
		individual = `, "resolvable": false`
	)
	pushed := noteJSON(comment{id: 1, by: r.by, body: "added 1 commit", at: c.now}, true, individual)
	discussions := []string{fmt.Sprintf(format, "pushed", true, array([]string{pushed}))}
	for _, t := range r.threads {
		more := fmt.Sprintf(`, "resolvable": true, "resolved": %t`, t.isResolved)
		if t.path != "" {
			more += fmt.Sprintf(`, "position": {"new_path": %s, "new_line": %s}`, quote(t.path), t.lineJSON())
		}
		notes := each(t.comments, func(n comment) string { return noteJSON(n, false, more) })
		moved := comment{id: 2, by: r.by, body: "changed this line in version 2 of the diff", at: c.now}
		notes = append(notes, noteJSON(moved, true, individual))
		discussions = append(discussions, fmt.Sprintf(format, t.id, false, array(notes)))
	}
	for _, n := range r.comments {
		notes := []string{noteJSON(n, false, individual)}
		discussions = append(discussions, fmt.Sprintf(format, fmt.Sprint("note", n.id), true, array(notes)))
	}
	c.ok(c.page(discussions))
}

func (c *call) replyInDiscussion(r *request) {
	if t := r.findThread(c.r.PathValue("thread")); t != nil {
		c.post("reply", &t.comments)
	} else {
		c.unexpected("a reply to what is not a thread")
	}
}
