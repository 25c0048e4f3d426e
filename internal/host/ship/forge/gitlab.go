package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/tidwall/gjson"
)

const maxAnswer = 16 << 20

// draftPrefix in its title is what makes a merge request a draft.
var draftPrefix = lazy.Regexp(`(?i)^((draft:|\[draft\]|\(draft\))\s*)+`)

type gitLab struct{ access }

func openGitLab(a access) (Forge, error) { return gitLab{a}, nil }

// mergeFields are the fields of a merge request that can be written.
type mergeFields struct {
	Source      string `json:"source_branch,omitempty"`
	Target      string `json:"target_branch"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

type mergeRequest struct {
	mergeFields
	IID           int    `json:"iid"`
	URL           string `json:"web_url"`
	Tip           string `json:"sha"`
	SourceProject int    `json:"source_project_id"`
	TargetProject int    `json:"target_project_id"`
}

func (m mergeRequest) request() Request {
	title := draftPrefix.ReplaceAllString(m.Title, "")
	return Request{
		Number: m.IID,
		URL:    m.URL,
		Title:  title,
		Body:   m.Description,
		Branch: m.Source,
		Base:   m.Target,
		Draft:  title != m.Title,
	}
}

func fieldsOf(branch string, want Request) *mergeFields {
	if want.Draft {
		want.Title = "Draft: " + draftPrefix.ReplaceAllString(want.Title, "")
	}
	return &mergeFields{Source: branch, Target: want.Base, Title: want.Title, Description: want.Body}
}

func (g gitLab) DefaultBranch(ctx context.Context) (string, error) {
	type answer struct {
		Branch string `json:"default_branch"`
	}
	project, err := call[answer](ctx, g, http.MethodGet, "", nil)
	return project.Branch, err
}

// list returns the merge requests that match a query, without those from forks, whose branch may have the same name.
func (g gitLab) list(ctx context.Context, query string) ([]mergeRequest, error) {
	const perPage = 100
	var all []mergeRequest
	for n := 1; n <= maxPages; n++ {
		path := fmt.Sprintf("/merge_requests?%s&per_page=%d&page=%d", query, perPage, n)
		page, err := call[[]mergeRequest](ctx, g, http.MethodGet, path, nil)
		if err != nil {
			return nil, err
		}
		for _, m := range page {
			if m.SourceProject == m.TargetProject {
				all = append(all, m)
			}
		}
		if len(page) != perPage {
			break
		}
	}
	return all, nil
}

func (g gitLab) Find(ctx context.Context, branch string) (Request, error) {
	open, err := g.list(ctx, "state=opened&source_branch="+url.QueryEscape(branch))
	if len(open) == 0 {
		return Request{}, err
	}
	return open[0].request(), nil
}

func (g gitLab) ListOpen(ctx context.Context) ([]Request, error) {
	var all []Request
	open, err := g.list(ctx, "state=opened")
	for _, m := range open {
		all = append(all, m.request())
	}
	return all, err
}

func (g gitLab) MergedCommits(ctx context.Context, branch string) ([]string, error) {
	var tips []string
	merged, err := g.list(ctx, "state=merged&source_branch="+url.QueryEscape(branch))
	for _, m := range merged {
		tips = append(tips, m.Tip)
	}
	return tips, err
}

func (g gitLab) Create(ctx context.Context, branch string, want Request) (Request, error) {
	m, err := call[mergeRequest](ctx, g, http.MethodPost, "/merge_requests", fieldsOf(branch, want))
	return m.request(), err
}

func (g gitLab) Update(ctx context.Context, was, want Request) (Request, error) {
	m, err := call[mergeRequest](ctx, g, http.MethodPut, fmt.Sprint("/merge_requests/", was.Number), fieldsOf("", want))
	return m.request(), err
}

// call sends a request to a path below the project, and decodes the answer.
func call[A any](ctx context.Context, g gitLab, method, path string, fields *mergeFields) (A, error) {
	var answer A
	var body []byte
	if fields != nil {
		body, _ = json.Marshal(fields)
	}
	address := g.api + "/projects/" + url.PathEscape(g.project) + path
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	req.Header.Set("PRIVATE-TOKEN", g.token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return answer, g.unreachable(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	switch {
	case resp.StatusCode == http.StatusConflict && method == http.MethodPost:
		return answer, errDuplicate
	case resp.StatusCode >= http.StatusMultipleChoices:
		said := cmp.Or(gjson.GetBytes(data, "message").String(), gjson.GetBytes(data, "error").String())
		return answer, g.refusal(resp.StatusCode, cmp.Or(said, http.StatusText(resp.StatusCode)))
	case err != nil:
		return answer, g.unreachable(err)
	}
	if err := json.Unmarshal(data, &answer); err != nil {
		return answer, g.unreachable(err)
	}
	return answer, nil
}
