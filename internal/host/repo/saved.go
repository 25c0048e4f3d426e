package repo

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Saved is a commit that Keep made.
type Saved struct {
	Ref    string    `json:"ref"`
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
	Files  []string  `json:"files"` // that it changes
}

// Saved lists all that is under refs/ralph/.
func (r *Repo) Saved(ctx context.Context) (all []Saved, err error) {
	out, err := r.git.Output(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(committerdate:unix)", "refs/ralph/")
	if err != nil {
		return nil, err
	}
	var commits strings.Builder
	files := map[string][]string{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 3 { // or it is no commit
			seconds, _ := strconv.ParseInt(fields[2], 10, 64)
			all = append(all, Saved{Ref: fields[0], Commit: fields[1], Time: time.Unix(seconds, 0).UTC()})
			if files[fields[1]] == nil {
				files[fields[1]] = []string{}
				commits.WriteString(fields[1] + "\n")
			}
		}
	}
	// Each commit's id, and then a record of modes and a name for each of its files.
	out, err = r.git.Feed(ctx, commits.String(), "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames")
	for records, commit := strings.Split(out, "\x00"), ""; len(records) > 1; records = records[1:] {
		if strings.HasPrefix(records[0], ":") {
			records = records[1:]
			files[commit] = append(files[commit], records[0])
		} else {
			commit = records[0]
		}
	}
	for i := range all {
		all[i].Files = files[all[i].Commit]
	}
	return all, err
}

// Diff writes what a saved commit changes, and runs no program that the user's
// config names for that.
func (r *Repo) Diff(ctx context.Context, commit string, out io.Writer) error {
	return r.patch(ctx, out, "--stat", commit+"^", commit)
}

func (r *Repo) patch(ctx context.Context, out io.Writer, option, from, to string) error {
	return r.git.Stream(ctx, nil, out, "diff-tree", "-p", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", option, from, to, "--")
}

// IsSaved reports whether a ref under refs/ralph/ has this very tree.
func (r *Repo) IsSaved(ctx context.Context, tree string) bool {
	trees, _ := r.git.Output(ctx, "for-each-ref", "--format=%(tree)", "refs/ralph/")
	return slices.Contains(strings.Fields(trees), tree)
}
