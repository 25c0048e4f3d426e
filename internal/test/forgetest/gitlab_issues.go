package forgetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (i *issue) gitLabState() string {
	if i.isClosed {
		return "closed"
	}
	return "opened"
}

// gitLabIssueJSON takes the id of the issue's project, and the type of the link if it is in a list of links.
func gitLabIssueJSON(i *issue, project int, link string) string {
	const format = `{"iid": %d, "project_id": %d, "web_url": %q, "state": %q, "title": %s, "description": %s,
		"labels": %s, "confidential": %t%s}`
	if link != "" {
		link = `, "link_type": ` + quote(link)
	}
	return fmt.Sprintf(format, i.number, project, i.url(), i.gitLabState(), quote(i.title), quote(i.body),
		array(each(i.labels, quote)), i.isConfidential, link)
}

func (c *call) listGitLabIssues() {
	var items []string
	for _, i := range c.issues {
		matches := c.hasLabels(i, c.query("labels"))
		switch strings.ToLower(c.query("labels")) {
		case "none":
			matches = len(i.labels) == 0
		case "any":
			matches = len(i.labels) > 0
		}
		if matches && c.wantsGitLabState(i.gitLabState()) {
			items = append(items, gitLabIssueJSON(i, 1, ""))
		}
	}
	c.ok(c.page(c.sorted(items, "sort")))
}

func (c *call) listLabelEvents(i *issue) {
	actions := map[changeKind]string{labelled: "add", unlabelled: "remove"}
	var events []string
	for _, one := range i.changes {
		if actions[one.kind] != "" {
			const format = `{"id": %d, "action": %q, "user": %s, "created_at": %s, "label": {"name": %s}}`
			events = append(events,
				fmt.Sprintf(format, one.id, actions[one.kind], gitLabUser(one.by), timestamp(one.at), quote(one.label)))
		}
	}
	c.ok(c.page(events))
}

func (c *call) listIssueNotes(i *issue) {
	records := map[changeKind]string{
		retitled:  `<p>changed title from <code class="idiff">a</code> to <code class="idiff">b</code></p>`,
		rewritten: "changed the description",
		ticked:    "marked the checklist item **a** as completed",
	}
	assigned := comment{id: i.opened.id, by: i.opened.by, body: "assigned to @" + Maintainer, at: i.opened.at}
	notes := map[int]string{assigned.id: noteJSON(assigned, true, "")}
	for _, one := range i.changes {
		if records[one.kind] != "" {
			notes[one.id] = noteJSON(comment{id: one.id, by: one.by, body: records[one.kind], at: one.at}, true, "")
		}
	}
	for _, one := range i.comments {
		notes[one.id] = noteJSON(one, false, "")
	}
	inOrder := each(slices.Sorted(maps.Keys(notes)), func(id int) string { return notes[id] })
	c.ok(c.page(c.sorted(inOrder, "sort")))
}

// listLinks has the links in both directions, and an issue of another project beside any blocker of this one.
// GitLab does not cut this list into pages.
func (c *call) listLinks(i *issue) {
	blockedBy, blocks := "is_blocked_by", "blocks"
	if c.behaviour.NoLinks {
		blockedBy, blocks = "relates_to", "relates_to"
	}
	links := each(i.blockedBy, func(by *issue) string { return gitLabIssueJSON(by, 1, blockedBy) })
	if len(links) > 0 {
		links = append(links, gitLabIssueJSON(&issue{number: 9999}, 2, blockedBy))
	}
	for _, other := range c.issues {
		if slices.Contains(other.blockedBy, i) {
			links = append(links, gitLabIssueJSON(other, 1, blocks))
		}
	}
	c.ok(array(links))
}
