package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// editNote matches the notes in which GitLab records a change of the title or the description. If an edit also ticks a
// box in a checklist, the note on that box is its only record.
var editNote = lazy.Regexp(`^(<p[^>]*>)?(changed title from|changed the description|marked the (checklist item|task) )`)

type gitLabIssue struct {
	IID          int      `json:"iid"`
	Project      int64    `json:"project_id"`
	URL          string   `json:"web_url"`
	Title        string   `json:"title"`
	Description  string   `json:"description"`
	Labels       []string `json:"labels"`
	State        string   `json:"state"`
	Confidential bool     `json:"confidential"`
	LinkType     string   `json:"link_type"` // in the list of another issue's links
}

// atIssue returns the address of a path below an issue.
func (g *gitLab) atIssue(issue int, path string) string {
	return g.at(fmt.Sprintf("/issues/%d%s", issue, path))
}

// Labelled leaves out confidential issues, since their text would reach a request that others can read.
func (g *gitLab) Labelled(ctx context.Context, label string) ([]Issue, error) {
	query := url.Values{"state": {"opened"}, "order_by": {"created_at"}, "sort": {"asc"}}
	isSpecial := strings.Contains(label, ",") || strings.EqualFold(label, "None") || strings.EqualFold(label, "Any")
	if !isSpecial {
		query.Set("labels", label)
	}
	listed, err := getPages[gitLabIssue](ctx, g, gitLabIssues, g.at("/issues"), query)
	if err != nil {
		return nil, err
	}
	var issues []Issue
	for _, one := range listed {
		if !one.Confidential && slices.Contains(one.Labels, label) {
			issues = append(issues, Issue{
				Number: one.IID, URL: one.URL, Title: one.Title, Body: one.Description, Labels: one.Labels,
			})
		}
	}
	return issues, nil
}

func (g *gitLab) IsOpen(ctx context.Context, issue int) (bool, error) {
	found, err := get[gitLabIssue](ctx, g, gitLabIssues, g.atIssue(issue, ""))
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return found.State == "opened", err
}

func (g *gitLab) CommentOnIssue(ctx context.Context, issue int, body string) error {
	return g.postNote(ctx, gitLabIssues, g.atIssue(issue, "/notes"), body)
}

func (g *gitLab) History(ctx context.Context, issue int, label string) (History, error) {
	labellings, err := g.listLabellings(ctx, issue, label)
	if err != nil {
		return History{}, err
	}
	oldestFirst := url.Values{"order_by": {"created_at"}, "sort": {"asc"}}
	notes, err := getPages[note](ctx, g, gitLabIssues, g.atIssue(issue, "/notes"), oldestFirst)
	if err != nil {
		return History{}, err
	}
	actions := issueActions{labellings: labellings, comments: publicComments(notes)}
	for _, n := range notes {
		if n.System && editNote.MatchString(n.Body) {
			actions.edits = append(actions.edits, action{by: n.Author.account(), at: n.CreatedAt})
		}
	}
	if actions.blockedBy, err = g.listBlockers(ctx, issue); err != nil {
		return History{}, err
	}
	return g.authors.history(ctx, actions)
}

func (g *gitLab) listLabellings(ctx context.Context, issue int, label string) ([]action, error) {
	type labelEvent struct {
		Action    string     `json:"action"`
		User      gitLabUser `json:"user"`
		CreatedAt time.Time  `json:"created_at"`
		Label     struct {
			Name string `json:"name"`
		} `json:"label"`
	}
	events, err := getPages[labelEvent](ctx, g, gitLabIssues, g.atIssue(issue, "/resource_label_events"), url.Values{})
	var labellings []action
	for _, e := range events {
		if e.Action == "add" && e.Label.Name == label {
			labellings = append(labellings, action{by: e.User.account(), at: e.CreatedAt})
		}
	}
	return labellings, err
}

// listBlockers finds none in the free edition, where every link is "relates_to".
func (g *gitLab) listBlockers(ctx context.Context, issue int) ([]int, error) {
	links, err := getPages[gitLabIssue](ctx, g, gitLabIssues, g.atIssue(issue, "/links"), url.Values{})
	if hasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	links = slices.DeleteFunc(links, func(link gitLabIssue) bool {
		return link.LinkType != "is_blocked_by" || link.State != "opened"
	})
	if err != nil || len(links) == 0 {
		return nil, err
	}
	here, err := get[gitLabProject](ctx, g, gitLabMembers, g.at(""))
	if err != nil {
		return nil, err
	}
	var numbers []int
	for _, link := range links {
		if link.Project == here.ID {
			numbers = append(numbers, link.IID)
		}
	}
	return numbers, nil
}
