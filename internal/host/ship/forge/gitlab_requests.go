package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// draftPrefix in its title is what makes a merge request a draft.
var draftPrefix = lazy.Regexp(`(?i)^((draft:|\[draft\]|\(draft\))\s*)+`)

// mergeFields are the fields of a merge request that can be written.
type mergeFields struct {
	Source      string `json:"source_branch,omitempty"`
	Target      string `json:"target_branch"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

type mergeRequest struct {
	mergeFields
	IID           int        `json:"iid"`
	URL           string     `json:"web_url"`
	Tip           string     `json:"sha"`
	SourceProject int        `json:"source_project_id"`
	TargetProject int        `json:"target_project_id"`
	Author        gitLabUser `json:"author"`
	State         string     `json:"state"`
	MergedAt      time.Time  `json:"merged_at"`
	ClosedAt      time.Time  `json:"closed_at"`
	UpdatedAt     time.Time  `json:"updated_at"`
}

func (m mergeRequest) request() Request {
	title := draftPrefix.ReplaceAllString(m.Title, "")
	return Request{
		Number:   m.IID,
		URL:      m.URL,
		Title:    title,
		Body:     m.Description,
		Branch:   m.Source,
		Base:     m.Target,
		Draft:    title != m.Title,
		Tip:      m.Tip,
		Closed:   m.closed(),
		IsMerged: m.State == "merged",
	}
}

// closed goes by the state, since a request that was reopened may keep its time and an imported one may have none.
func (m mergeRequest) closed() time.Time {
	switch m.State {
	case "merged":
		return cmp.Or(m.MergedAt, m.UpdatedAt)
	case "closed":
		return cmp.Or(m.ClosedAt, m.UpdatedAt)
	default:
		return time.Time{}
	}
}

func fieldsOf(branch string, want Request) mergeFields {
	if want.Draft {
		want.Title = "Draft: " + draftPrefix.ReplaceAllString(want.Title, "")
	}
	return mergeFields{Source: branch, Target: want.Base, Title: want.Title, Description: want.Body}
}

// list returns the merge requests that match a query, newest first. It leaves out those from forks, whose branch may
// have the same name.
func (g *gitLab) list(ctx context.Context, query url.Values) ([]mergeRequest, error) {
	query.Set("order_by", "created_at")
	query.Set("sort", "desc")
	all, err := getPages[mergeRequest](ctx, g, toPropose, g.at("/merge_requests"), query)
	return slices.DeleteFunc(all, func(m mergeRequest) bool { return m.SourceProject != m.TargetProject }), err
}

func (g *gitLab) Find(ctx context.Context, branch string) (Request, error) {
	open, err := g.list(ctx, url.Values{"state": {"opened"}, "source_branch": {branch}})
	if len(open) == 0 || branch == "" {
		return Request{}, err
	}
	return open[0].request(), nil
}

func (g *gitLab) ListOpen(ctx context.Context) ([]Request, error) {
	open, err := g.list(ctx, url.Values{"state": {"opened"}})
	if err := allowShort(err); err != nil {
		return nil, err
	}
	var all []Request
	for _, m := range open {
		request := m.request()
		if request.IsOwn, err = g.authors.isSelf(ctx, m.Author.account()); err != nil {
			return nil, err
		}
		all = append(all, request)
	}
	return all, nil
}

func (g *gitLab) RequestsOf(ctx context.Context, branch string) ([]Request, error) {
	listed, err := g.list(ctx, url.Values{"state": {"all"}, "source_branch": {branch}})
	if err != nil {
		return nil, err
	}
	var all []Request
	for _, m := range listed {
		all = append(all, m.request())
	}
	return all, nil
}

func (g *gitLab) Create(ctx context.Context, branch string, want Request) (Request, error) {
	m, err := write[mergeRequest](ctx, g, toPropose, http.MethodPost, g.at("/merge_requests"), fieldsOf(branch, want))
	if hasStatus(err, http.StatusConflict) {
		return Request{}, errDuplicate
	}
	return m.request(), err
}

func (g *gitLab) Update(ctx context.Context, was, want Request) (Request, error) {
	m, err := write[mergeRequest](ctx, g, toPropose, http.MethodPut, g.atRequest(was, ""), fieldsOf("", want))
	return m.request(), err
}

// atRequest returns the address of a path below a merge request.
func (g *gitLab) atRequest(request Request, path string) string {
	return g.at(fmt.Sprintf("/merge_requests/%d%s", request.Number, path))
}
