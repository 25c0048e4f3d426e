package branch

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const shownCommits = 10

// recentCommits are the log that a prompt shows. The run's own commits are added as it makes them,
// which saves each iteration a call of git.
type recentCommits struct {
	tip   string
	lines []string // the newest first
}

// RecentLog returns the latest commits of the branch, a line each.
func (b *Branch) RecentLog() (string, error) {
	if b.recent.tip != b.Head.Commit {
		lines, err := b.cmd.Repo.Log(b.cmd.LastingCtx, b.Head.Commit, shownCommits)
		if err != nil {
			return "", err
		}
		b.recent = recentCommits{tip: b.Head.Commit, lines: lines}
	}
	return strings.Join(b.recent.lines, "\n"), nil
}

func (c *recentCommits) add(parent, commit, subject string) {
	if c.tip != parent {
		return
	}
	older := c.lines[:min(len(c.lines), shownCommits-1)]
	c.lines = append([]string{git.Short(commit) + " " + text.Line(subject, 100)}, older...)
	c.tip = commit
}
