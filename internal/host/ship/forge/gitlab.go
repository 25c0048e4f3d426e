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
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

const maxAnswer = 16 << 20

// What a token needs on GitLab, where one scope covers all calls and the account's role decides the rest.
const (
	gitLabMembers  permission = "the api scope and a role in the project"
	gitLabIssues   permission = "the api scope and a role that may read and comment on issues"
	gitLabRequests permission = "the api scope and a role that may read and comment on merge requests"
	gitLabChecks   permission = "the api scope and a role that may read the checks: pipelines, jobs and their logs"
)

// developer is the lowest access level that may push.
const developer = 30

// tokenAccount matches the name of the account behind a project's or a group's access token.
var tokenAccount = lazy.Regexp(`^(project|group)_\d+_bot`)

type gitLab struct {
	access
	authors authors
}

func openGitLab(a access) (Forge, error) {
	g := &gitLab{access: a}
	g.authors = authors{askSelf: g.askSelf, askRole: g.askRole}
	return g, nil
}

type gitLabProject struct {
	ID            int64  `json:"id"`
	DefaultBranch string `json:"default_branch"`
}

func (g *gitLab) DefaultBranch(ctx context.Context) (string, error) {
	project, err := get[gitLabProject](ctx, g, toPropose, g.at(""))
	return project.DefaultBranch, err
}

type gitLabUser struct {
	ID       int64  `json:"id"`
	Username string `json:"username"`
}

func (u gitLabUser) account() account { return account{name: u.Username, id: u.ID} }

func (g *gitLab) askSelf(ctx context.Context) (string, error) {
	self, err := get[gitLabUser](ctx, g, gitLabMembers, g.api+"/user")
	return self.Username, err
}

func (g *gitLab) askRole(ctx context.Context, who account) (role, error) {
	type answer struct {
		AccessLevel int    `json:"access_level"`
		State       string `json:"state"`            // of the account
		Membership  string `json:"membership_state"` // only in the paid editions
	}
	// With "all", it has the members of the groups above the project too.
	member, err := get[answer](ctx, g, gitLabMembers, g.at(fmt.Sprint("/members/all/", who.id)))
	if hasStatus(err, http.StatusNotFound) {
		return role{}, nil
	}
	if err != nil || member.State != "active" || cmp.Or(member.Membership, "active") != "active" {
		return role{}, err
	}
	return role{mayWrite: member.AccessLevel >= developer, isApp: tokenAccount.MatchString(who.name)}, nil
}

// at returns the address of a path below the project.
func (g *gitLab) at(path string) string {
	return g.api + "/projects/" + url.PathEscape(g.project) + path
}

// A gitLabCall is one call to the API.
type gitLabCall struct {
	method, address string
	body            []byte
	needs           permission
}

// send makes a call within the rate limits, and hands a successful answer to read.
func (g *gitLab) send(ctx context.Context, call gitLabCall, read func(*http.Response) error) error {
	return g.limiter.send(ctx, func() (http.Header, error) {
		req, err := http.NewRequestWithContext(ctx, call.method, call.address, bytes.NewReader(call.body))
		if err != nil {
			return nil, err
		}
		req.Header.Set("PRIVATE-TOKEN", g.token)
		req.Header.Set("Content-Type", "application/json")
		resp, err := client.Do(req)
		if err != nil {
			return nil, g.unreachable(err)
		}
		defer resp.Body.Close()
		if resp.StatusCode >= http.StatusMultipleChoices {
			data, _ := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
			said := cmp.Or(gjson.GetBytes(data, "message").String(), gjson.GetBytes(data, "error").String())
			return resp.Header, g.refusal(resp.StatusCode, cmp.Or(said, http.StatusText(resp.StatusCode)), call.needs)
		}
		if err := read(resp); err != nil {
			return resp.Header, g.unreachable(err)
		}
		return resp.Header, nil
	})
}

// decode makes a call, and returns its answer with the header.
func decode[A any](ctx context.Context, g *gitLab, call gitLabCall) (answer A, header http.Header, err error) {
	err = g.send(ctx, call, func(resp *http.Response) error {
		header = resp.Header
		return json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(&answer)
	})
	return answer, header, err
}

func get[A any](ctx context.Context, g *gitLab, needs permission, address string) (A, error) {
	answer, _, err := decode[A](ctx, g, gitLabCall{method: http.MethodGet, address: address, needs: needs})
	return answer, err
}

// getPages reads a list to its end. A short page is not the end, since GitLab drops what the token may not see after it
// has cut the list into pages.
func getPages[T any](ctx context.Context, g *gitLab, needs permission, address string, query url.Values) ([]T, error) {
	query.Set("per_page", strconv.Itoa(pageSize))
	return allPages(func() ([]T, bool, error) {
		call := gitLabCall{method: http.MethodGet, address: address + "?" + query.Encode(), needs: needs}
		page, header, err := decode[[]T](ctx, g, call)
		next := header.Get("X-Next-Page")
		query.Set("page", next)
		return page, next != "", err
	})
}

// write sends fields, and returns what has been made or changed.
func write[A any, F mergeFields | noteFields](
	ctx context.Context, g *gitLab, needs permission, method, address string, fields F,
) (A, error) {
	body, _ := json.Marshal(fields) // which has only strings
	answer, _, err := decode[A](ctx, g, gitLabCall{method: method, address: address, body: body, needs: needs})
	return answer, err
}
