package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

func (s *Server) gitHubRoutes() []route {
	const (
		get   = "GET /api/v3/repos/acme/app"
		post  = "POST /api/v3/repos/acme/app"
		patch = "PATCH /api/v3/repos/acme/app"
		paged = "page per_page "
	)
	return []route{
		{"POST /api/graphql", "", "query variables", (*call).graphQL},
		{"GET /api/v3/user", "", "", (*call).getGitHubUser},
		{get, "", "", func(c *call) { c.ok(`{"full_name": "acme/app", "default_branch": "main"}`) }},
		{get + "/collaborators/{login}/permission", "members", "", (*call).getPermission},

		{get + "/pulls", "", paged + "state head sort direction", (*call).listPulls},
		{post + "/pulls", "", "head base title body draft", (*call).openPull},
		{patch + "/pulls/{n}", "", "base title body", withRequest((*call).editPull)},
		{get + "/pulls/{n}/reviews", "", paged, withRequest((*call).listReviews)},
		{post + "/pulls/{n}/comments", "", "body in_reply_to", withRequest((*call).replyToReviewComment)},

		{get + "/issues", "issues", paged + "after state labels sort direction", (*call).listGitHubIssues},
		{get + "/issues/{n}", "issues", "", (*call).getGitHubIssue},
		{get + "/issues/{n}/events", "issues", paged, withIssue((*call).listIssueEvents)},
		{get + "/issues/{n}/dependencies/blocked_by", "issues", paged, withIssue((*call).listBlockedBy)},
		{get + "/issues/{n}/comments", "", paged, (*call).listConversation},
		{post + "/issues/{n}/comments", "", "body", (*call).postInConversation},

		{get + "/commits/{commit}/check-runs", "checks", paged + "filter", (*call).listCheckRuns},
		{get + "/commits/{commit}/status", "statuses", paged, (*call).getCombinedStatus},
		{get + "/actions/runs", "actions", paged + "head_sha", (*call).listWorkflowRuns},
		{get + "/actions/jobs/{job}/logs", "actions", "", (*call).redirectToLog},
	}
}

func gitHubState(isOpen bool) string {
	if isOpen {
		return "open"
	}
	return "closed"
}

// wantsState reports whether a list is to have what is open, or what is closed.
func (c *call) wantsState(isOpen bool) bool {
	state := cmp.Or(c.query("state"), "open")
	return state == "all" || state == gitHubState(isOpen)
}

func (s *Server) pullJSON(r *request) string {
	const pull = `{"number": %d, "node_id": "PR_%[1]d", "html_url": %q, "state": %q, "title": %s, "body": %s,
		"draft": %t, "user": %s, "closed_at": %s, "merged_at": %s, "base": {"ref": %q},
		"head": {"ref": %q, "sha": %q, "repo": {"full_name": %q}}}`
	from, merged := "acme/app", "null"
	if r.isFork {
		from = "other/app"
	}
	if r.IsMerged {
		merged = timestamp(r.closed)
	}
	return fmt.Sprintf(pull, r.Number, r.URL, gitHubState(r.IsOpen), quote(r.Title), quote(r.Body),
		r.Draft, s.gitHubUser(r.by), timestamp(r.closed), merged, r.Base, r.Branch, s.tipOf(r), from)
}

func (c *call) listPulls() {
	head := c.query("head")
	pulls := slices.DeleteFunc(c.listed(), func(r *request) bool {
		return !c.wantsState(r.IsOpen) || head != "" && (r.isFork || head != "acme:"+r.Branch)
	})
	c.ok(c.page(c.sorted(each(pulls, c.pullJSON), "direction")))
}

func (c *call) openPull() {
	fields := Request{
		Branch: c.field("head", ""), Base: c.field("base", ""), Title: c.field("title", ""), Body: c.field("body", ""),
		Draft: c.body.Get("draft").Bool(),
	}
	if isDuplicate := c.open(fields, c.pullJSON); isDuplicate {
		c.answer(http.StatusUnprocessableEntity, `{"message": "Validation Failed",
			"errors": [{"code": "custom", "message": "A pull request already exists."}]}`)
	}
}

func (c *call) editPull(r *request) {
	fields := r.Request
	fields.Base = c.field("base", r.Base)
	fields.Title = c.field("title", r.Title)
	fields.Body = c.field("body", r.Body)
	c.edit(r, fields, c.pullJSON)
}

// listReviews has a review with no text for each thread, since a review comment is always part of one.
func (c *call) listReviews(r *request) {
	reviews := slices.Clone(r.reviews)
	for _, t := range r.threads {
		holder := review{comment: t.comments[0], verdict: Commented}
		holder.body = ""
		reviews = append(reviews, holder)
	}
	slices.SortFunc(reviews, func(a, b review) int { return a.id - b.id })
	c.ok(c.page(each(reviews, func(one review) string {
		return fmt.Sprintf(`{"id": %d, "user": %s, "state": %q, "body": %s, "submitted_at": %s}`,
			one.id, c.gitHubUser(one.by), one.verdict, quote(one.body), timestamp(one.at))
	})))
}

func (c *call) replyToReviewComment(r *request) {
	to := int(c.body.Get("in_reply_to").Int())
	if t := find(r.threads, func(t *thread) bool { return t.comments[0].id == to }); t != nil {
		c.post("reply", &t.comments)
	} else {
		c.unexpected("a reply to what is not the first comment of a thread")
	}
}
