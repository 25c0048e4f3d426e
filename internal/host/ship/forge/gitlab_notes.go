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

// quickAction matches the start of a line that GitLab would carry out as a command, such as /merge or /approve.
var quickAction = lazy.Regexp(`(?m)^([ \t\r]*)/`)

// A note is a comment, or with System a record that GitLab has made itself.
type note struct {
	ID           int64      `json:"id"`
	Body         string     `json:"body"`
	Author       gitLabUser `json:"author"`
	CreatedAt    time.Time  `json:"created_at"`
	System       bool       `json:"system"`
	Internal     bool       `json:"internal"`
	Confidential bool       `json:"confidential"` // the older name of Internal
	Resolvable   bool       `json:"resolvable"`
	Resolved     bool       `json:"resolved"`
	Position     struct {
		NewPath string `json:"new_path"`
		OldPath string `json:"old_path"`
		NewLine int    `json:"new_line"`
		OldLine int    `json:"old_line"` // a line that the request removes has only this
	} `json:"position"`
}

type noteFields struct {
	Body string `json:"body"`
}

type gitLabDiscussion struct {
	ID           string `json:"id"`
	IsIndividual bool   `json:"individual_note"`
	Notes        []note `json:"notes"`
}

// publicComments leaves out GitLab's own notes, and internal ones, whose text would reach a request that others read.
func publicComments(notes []note) []action {
	var comments []action
	for _, n := range notes {
		if !n.System && !n.Internal && !n.Confidential {
			id := fmt.Sprint("note-", n.ID)
			comments = append(comments, action{by: n.Author.account(), at: n.CreatedAt, id: id, body: n.Body})
		}
	}
	return comments
}

func (g *gitLab) Discussion(ctx context.Context, request Request) (Discussion, error) {
	address := g.atRequest(request, "/discussions")
	listed, err := getPages[gitLabDiscussion](ctx, g, gitLabRequests, address, url.Values{})
	if err != nil {
		return Discussion{}, err
	}
	var all Discussion
	for _, d := range listed {
		comments, err := g.authors.comments(ctx, publicComments(d.Notes))
		if err != nil {
			return Discussion{}, err
		}
		if len(comments) > 0 && d.isThread() {
			all.Threads = append(all.Threads, d.thread(comments))
		} else {
			all.Comments = append(all.Comments, comments...)
		}
	}
	return all, nil
}

func (d gitLabDiscussion) isThread() bool {
	return !d.IsIndividual && slices.ContainsFunc(d.Notes, func(n note) bool { return n.Resolvable })
}

func (d gitLabDiscussion) thread(comments []Comment) Thread {
	position := d.Notes[0].Position
	return Thread{
		ID:         d.ID,
		IsResolved: !slices.ContainsFunc(d.Notes, func(n note) bool { return n.Resolvable && !n.Resolved }),
		Path:       cmp.Or(position.NewPath, position.OldPath),
		Line:       cmp.Or(position.NewLine, position.OldLine),
		Comments:   comments,
	}
}

func (g *gitLab) Reply(ctx context.Context, request Request, thread Thread, body string) error {
	address := g.atRequest(request, "/discussions/"+url.PathEscape(thread.ID)+"/notes")
	return g.postNote(ctx, gitLabRequests, address, body)
}

func (g *gitLab) CommentOnRequest(ctx context.Context, request Request, body string) error {
	return g.postNote(ctx, gitLabRequests, g.atRequest(request, "/notes"), body)
}

// postNote escapes each slash that starts a line, which Markdown shows as it was.
func (g *gitLab) postNote(ctx context.Context, needs permission, address, body string) error {
	fields := noteFields{Body: quickAction.ReplaceAllString(body, `$1\/`)}
	_, err := write[note](ctx, g, needs, http.MethodPost, address, fields)
	return err
}
