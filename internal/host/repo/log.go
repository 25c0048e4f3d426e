package repo

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A LogEntry is a commit with its whole message and its commit time.
type LogEntry struct {
	Commit, Message string
	Time            time.Time
}

// RecentCommits returns the latest n commits that tip reaches, merges aside.
func (r *Repo) RecentCommits(ctx context.Context, tip string, n int) (all []LogEntry, err error) {
	records, err := r.git.List(ctx, nil, "log", "-z", "-n", strconv.Itoa(n), "--no-merges", "--no-show-signature",
		"--encoding=UTF-8", "--format=%H %ct %B", tip, "--")
	for _, record := range records {
		if fields := strings.SplitN(record, " ", 3); len(fields) == 3 {
			seconds, _ := strconv.ParseInt(fields[1], 10, 64)
			all = append(all, LogEntry{Commit: fields[0], Message: fields[2], Time: time.Unix(seconds, 0)})
		}
	}
	return all, err
}

// Log returns the latest commits, a line each.
func (r *Repo) Log(ctx context.Context, commit string, n int) ([]string, error) {
	out, err := r.git.Output(ctx, "log", "-"+strconv.Itoa(n), "--abbrev=10", "--no-show-signature",
		"--format=%h %<(100,trunc)%s", commit, "--")
	lines := strings.Split(out, "\n")
	for i, line := range lines {
		lines[i] = text.Line(line, 200)
	}
	return lines, err
}
