package forgetest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	inRepository = `query($owner: String!, $repo: String!, $number: Int!, $after: String) { ` +
		`repository(owner: $owner, name: $repo) { `
	pageInfo      = `pageInfo { hasNextPage endCursor } `
	commentFields = pageInfo + `nodes { fullDatabaseId state body author { __typename login } }`
	onPull        = `mutation($id: ID!) { %s(input: {pullRequestId: $id}) { clientMutationId } }`
)

// operations are all that the server knows of the schema.
var operations = map[string]func(*call){
	`query { viewer { login } }`: (*call).viewer,

	inRepository + `issue(number: $number) { createdAt userContentEdits(first: 100, after: $after) { ` + pageInfo +
		`nodes { editedAt editor { __typename login } } } } } }`: (*call).userContentEdits,

	inRepository + `pullRequest(number: $number) { reviewThreads(first: 100, after: $after) { ` + pageInfo +
		`nodes { id isResolved path line originalLine comments(first: 100) { ` + commentFields +
		` } } } } } }`: (*call).reviewThreads,

	`query($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReviewThread { ` +
		`comments(first: 100, after: $after) { ` + commentFields + ` } } } }`: (*call).threadNode,

	fmt.Sprintf(onPull, "markPullRequestReadyForReview"): func(c *call) { c.setDraft(false) },
	fmt.Sprintf(onPull, "convertPullRequestToDraft"):     func(c *call) { c.setDraft(true) },
}

func (c *call) graphQL() {
	query := strings.Join(strings.Fields(c.body.Get("query").Str), " ")
	for name := range c.body.Get("variables").Map() {
		if !strings.Contains(query, "$"+name+":") {
			c.unexpected("the variable " + name)
			return
		}
	}
	switch {
	case operations[query] == nil:
		c.unexpected(query)
	case strings.HasPrefix(query, inRepository) && c.variable("owner")+"/"+c.variable("repo") != "acme/app":
		c.graphQLError("NOT_FOUND")
	default:
		operations[query](c)
	}
}

func (c *call) variable(name string) string { return c.body.Get("variables." + name).String() }

func (c *call) numberVariable() int { return int(c.body.Get("variables.number").Num) }

func (c *call) data(object string) { c.ok(`{"data": ` + object + `}`) }

func (c *call) graphQLError(kind string) {
	c.ok(fmt.Sprintf(`{"data": null, "errors": [{"type": %q, "message": "It cannot be resolved"}]}`, kind))
}

// connection returns the page of a list that follows a cursor.
func connection(nodes []string, after string) string {
	start, _ := strconv.Atoi(strings.TrimPrefix(after, "cursor"))
	start = min(start, len(nodes))
	end := min(start+pageSize, len(nodes))
	return fmt.Sprintf(`{"pageInfo": {"hasNextPage": %t, "endCursor": "cursor%d"}, "nodes": %s}`,
		end < len(nodes), end, array(nodes[start:end]))
}

// viewer names an app as the REST API does, unlike the rest of GraphQL.
func (c *call) viewer() { c.data(fmt.Sprintf(`{"viewer": {"login": %q}}`, c.restLogin(Self))) }

// userContentEdits has the newest first. If there is any edit, the last entry is the opening of the issue.
func (c *call) userContentEdits() {
	i := c.findIssue(c.numberVariable())
	switch {
	case slices.Contains(c.denied, "issues"):
		c.graphQLError("FORBIDDEN")
		return
	case i == nil:
		c.graphQLError("NOT_FOUND")
		return
	}
	edits := slices.DeleteFunc(slices.Clone(i.changes), func(one change) bool {
		return one.kind != rewritten && one.kind != ticked
	})
	if len(edits) > 0 {
		slices.Reverse(edits)
		edits = append(edits, i.opened)
	}
	nodes := each(edits, func(one change) string {
		return fmt.Sprintf(`{"editedAt": %s, "editor": %s}`, timestamp(one.at), c.gitHubActor(one.by))
	})
	c.data(fmt.Sprintf(`{"repository": {"issue": {"createdAt": %s, "userContentEdits": %s}}}`,
		timestamp(i.opened.at), connection(nodes, c.variable("after"))))
}

func (c *call) threadComments(t *thread, after string) string {
	return connection(each(t.comments, func(one comment) string {
		state := "SUBMITTED"
		if one.isHidden {
			state = "PENDING"
		}
		return fmt.Sprintf(`{"fullDatabaseId": "%d", "state": %q, "body": %s, "author": %s}`,
			one.id, state, quote(one.body), c.gitHubActor(one.by))
	}), after)
}

func (c *call) reviewThreads() {
	r := c.findRequest(c.numberVariable())
	if r == nil {
		c.graphQLError("NOT_FOUND")
		return
	}
	nodes := each(r.threads, func(t *thread) string {
		const format = `{"id": %q, "isResolved": %t, "path": %s, "line": %s, "originalLine": %[4]s, "comments": %s}`
		return fmt.Sprintf(format, t.id, t.isResolved, quote(t.path), t.lineJSON(), c.threadComments(t, ""))
	})
	c.data(`{"repository": {"pullRequest": {"reviewThreads": ` + connection(nodes, c.variable("after")) + `}}}`)
}

func (t *thread) lineJSON() string {
	if t.line == 0 {
		return "null"
	}
	return strconv.Itoa(t.line)
}

func (c *call) threadNode() {
	if t := c.findThread(c.variable("id")); t != nil {
		c.data(`{"node": {"comments": ` + c.threadComments(t, c.variable("after")) + `}}`)
	} else {
		c.graphQLError("NOT_FOUND")
	}
}

func (c *call) setDraft(isDraft bool) {
	r := find(c.requests, func(r *request) bool { return fmt.Sprint("PR_", r.Number) == c.variable("id") })
	if r == nil {
		c.unexpected("the pull request " + c.variable("id"))
		return
	}
	c.change("edit request", func() {
		c.tick()
		r.Draft = isDraft
		c.data("{}")
	})
}
