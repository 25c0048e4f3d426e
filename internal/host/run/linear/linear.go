// Package linear posts a checkpoint's handoff on the Linear issue of its feature.
package linear

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
)

// Label marks an issue that has a handoff. It is applied only if the team or the workspace already has it.
const Label = "context-checkpointed"

const (
	handoffTimeout = 20 * time.Second
	maxHandoff     = 16 << 10
)

const (
	findIssue   = `query Issue($id: String!) { issue(id: $id) { id team { id } } }`
	findComment = `query Comment($id: String!) { comment(id: $id) { id } }`
	findLabels  = `query Labels($name: String!) { ` +
		`issueLabels(first: 250, filter: {name: {eqIgnoreCase: $name}}) { nodes { id isGroup team { id } } } }`
	addComment = `mutation AddComment($id: String!, $issue: String!, $body: String!) { ` +
		`commentCreate(input: {id: $id, issueId: $issue, body: $body}) { success } }`
	addLabel = `mutation AddLabel($issue: String!, $id: String!) { ` +
		`issueAddLabel(id: $issue, labelId: $id) { success } }`
)

// Client talks to Linear's API. It may be used from several goroutines.
type Client struct{ settings config.Linear }

// New returns a client, or nil if the settings have no key.
func New(settings config.Linear) *Client {
	if settings.Key == "" {
		return nil
	}
	return &Client{settings}
}

// Handoff comments on the first candidate that exists, labels it, and returns it. It is no error if none exists. If it
// returns both an issue and an error, only the label is missing.
func (c *Client) Handoff(ctx context.Context, candidates []string, markdown string) (issue string, err error) {
	ctx, cancel := context.WithTimeout(ctx, handoffTimeout)
	defer cancel()
	for _, candidate := range candidates {
		found, err := c.call(ctx, findIssue, variables{ID: candidate}, "issue")
		if errors.Is(err, errNotFound) {
			continue
		}
		if err == nil {
			err = c.comment(ctx, found.Get("id").Str, markdown)
		}
		if err != nil {
			return "", fmt.Errorf("commenting on %s in Linear: %w", candidate, err)
		}
		if err := c.label(ctx, found); err != nil {
			return candidate, fmt.Errorf("labelling %s in Linear: %w", candidate, err)
		}
		return candidate, nil
	}
	return "", nil
}

// comment posts a handoff. It chooses the comment's id, so that a repeat is refused if only the answer was lost.
func (c *Client) comment(ctx context.Context, issue, markdown string) error {
	id := uuid.NewString()
	v := variables{ID: id, Issue: issue, Body: commentBody(markdown)}
	_, err := c.call(ctx, addComment, v, "commentCreate.success")
	if err == nil {
		return nil
	}
	if _, findErr := c.call(ctx, findComment, variables{ID: id}, "comment"); findErr == nil {
		return nil // The comment has arrived after all.
	}
	return err
}

// commentBody puts an agent's words in a code fence that they cannot close. There they mention nobody and load
// nothing.
func commentBody(markdown string) string {
	quoted := strings.TrimSpace(text.Head(text.Clean(markdown), maxHandoff))
	for strings.Contains(quoted, "````") {
		quoted = strings.ReplaceAll(quoted, "````", "```")
	}
	return "ralph-box made a context checkpoint. A fresh agent goes on from this handoff:\n\n" +
		"````markdown\n" + quoted + "\n````"
}

// label adds Label to an issue, if its team or the workspace has that label.
func (c *Client) label(ctx context.Context, issue gjson.Result) error {
	labels, err := c.call(ctx, findLabels, variables{Name: Label}, "issueLabels.nodes")
	if err != nil {
		return err
	}
	for _, label := range labels.Array() {
		team := label.Get("team.id").Str // A label without a team is the workspace's.
		if !label.Get("isGroup").Bool() && (team == "" || team == issue.Get("team.id").Str) {
			v := variables{ID: label.Get("id").Str, Issue: issue.Get("id").Str}
			_, err := c.call(ctx, addLabel, v, "issueAddLabel.success")
			return err
		}
	}
	return nil
}
