package forgetest

import (
	"fmt"
	"slices"
)

// gitHubIssueJSON takes the name of the issue's repository, and any further members with a comma before each.
func gitHubIssueJSON(i *issue, repository, more string) string {
	const format = `{"number": %d, "html_url": %q, "repository_url": "https://forge.test/api/v3/repos/%s",
		"state": %q, "title": %s, "body": %s, "labels": %s%s}`
	labels := each(i.labels, func(name string) string { return `{"name": ` + quote(name) + `}` })
	return fmt.Sprintf(format, i.number, i.url(), repository, gitHubState(!i.isClosed),
		quote(i.title), quote(i.body), array(labels), more)
}

// pullAsIssueJSON is a pull request as the routes for issues give it.
func pullAsIssueJSON(r *request, labels ...string) string {
	as := &issue{number: r.Number, title: r.Title, body: r.Body, isClosed: !r.IsOpen, labels: labels}
	return gitHubIssueJSON(as, "acme/app", `, "pull_request": {"html_url": `+quote(r.URL)+`}`)
}

// listGitHubIssues has the pull requests too, each with whatever label is asked for.
func (c *call) listGitHubIssues() {
	var items []string
	for n := 1; n <= len(c.issues)+len(c.requests); n++ {
		if i := c.findIssue(n); i != nil && c.wantsState(!i.isClosed) && c.hasLabels(i, c.query("labels")) {
			items = append(items, gitHubIssueJSON(i, "acme/app", ""))
		}
		if r := c.findRequest(n); r != nil && c.wantsState(r.IsOpen) {
			items = append(items, pullAsIssueJSON(r, c.query("labels")))
		}
	}
	c.ok(c.page(c.sorted(items, "direction")))
}

func (c *call) getGitHubIssue() {
	if i := c.findIssue(c.number("n")); i != nil {
		c.ok(gitHubIssueJSON(i, "acme/app", ""))
	} else if r := c.findRequest(c.number("n")); r != nil {
		c.ok(pullAsIssueJSON(r))
	} else {
		c.notFound()
	}
}

// listIssueEvents has no edits of the body.
func (c *call) listIssueEvents(i *issue) {
	names := map[changeKind]string{labelled: "labeled", unlabelled: "unlabeled", retitled: "renamed"}
	var events []string
	for _, one := range i.changes {
		if names[one.kind] == "" {
			continue
		}
		label := ""
		if one.label != "" {
			label = `, "label": {"name": ` + quote(one.label) + `}`
		}
		events = append(events, fmt.Sprintf(`{"id": %d, "event": %q, "actor": %s, "created_at": %s%s}`,
			one.id, names[one.kind], c.gitHubUser(one.by), timestamp(one.at), label))
	}
	c.ok(c.page(events))
}

// listBlockedBy has an issue of another repository beside any of this one.
func (c *call) listBlockedBy(i *issue) {
	if c.behaviour.NoLinks {
		c.notFound()
		return
	}
	blockers := each(i.blockedBy, func(by *issue) string { return gitHubIssueJSON(by, "acme/app", "") })
	if len(blockers) > 0 {
		blockers = slices.Insert(blockers, 0, gitHubIssueJSON(&issue{number: 9999}, "other/app", ""))
	}
	c.ok(c.page(blockers))
}

// conversation returns the comments of the issue or the pull request in the path, and what to call a new one.
// If it returns nil, it has refused the call.
func (c *call) conversation() (comments *[]comment, what string) {
	if r := c.findRequest(c.number("n")); r != nil {
		return &r.comments, "comment on request"
	}
	if i := c.findIssue(c.number("n")); i == nil {
		c.notFound()
	} else if c.may("issues") {
		return &i.comments, "comment on issue"
	}
	return nil, ""
}

func (c *call) listConversation() {
	if comments, _ := c.conversation(); comments != nil {
		c.ok(c.page(each(*comments, func(one comment) string {
			// The association says nothing of write access.
			const format = `{"id": %d, "user": %s, "author_association": "MEMBER", "body": %s, "created_at": %s}`
			return fmt.Sprintf(format, one.id, c.gitHubUser(one.by), quote(one.body), timestamp(one.at))
		})))
	}
}

func (c *call) postInConversation() {
	if comments, what := c.conversation(); comments != nil {
		c.post(what, comments)
	}
}
