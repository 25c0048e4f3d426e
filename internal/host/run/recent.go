package run

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// recentCommits are the log that a prompt shows. The run's own commits are added as it
// makes them, which saves each iteration a call of git.
type recentCommits struct {
	tip   string
	lines []string
}

const shownCommits = 10

func (r *run) recentLog() (_ string, err error) {
	if c := &r.recent; c.tip != r.head.Commit {
		if c.lines, err = r.Repo.Log(r.lasting, r.head.Commit, shownCommits); err != nil {
			return "", err
		}
		c.tip = r.head.Commit
	}
	return strings.Join(r.recent.lines, "\n"), nil
}

func (c *recentCommits) add(parent, commit, subject string) {
	if c.tip == parent {
		c.tip, c.lines = commit, append([]string{git.Short(commit) + " " + text.Line(subject, 100)}, c.lines[:min(len(c.lines), shownCommits-1)]...)
	}
}
