package repo

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// savedPrefix is where the refs of saved work are.
const savedPrefix = "refs/ralph/"

// Saved is work that did not reach a branch, such as a rejected attempt. It is a commit under refs/ralph/.
type Saved struct {
	Ref    string    `json:"ref"`
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
	Files  []string  `json:"files"` // the files that it changes
}

// ListSaved lists the commits under refs/ralph/.
func (r *Repo) ListSaved(ctx context.Context) (all []Saved, err error) {
	const format = "--format=%(refname) %(objectname) %(committerdate:unix)"
	out, err := r.git.Output(ctx, "for-each-ref", format, savedPrefix)
	if err != nil {
		return nil, err
	}
	var commits []string
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) != 3 { // A ref without a date is no commit.
			continue
		}
		seconds, _ := strconv.ParseInt(fields[2], 10, 64)
		all = append(all, Saved{Ref: fields[0], Commit: fields[1], Time: time.Unix(seconds, 0).UTC()})
		commits = append(commits, fields[1])
	}
	files, err := r.filesByCommit(ctx, commits)
	for i := range all {
		all[i].Files = files[all[i].Commit]
	}
	return all, err
}

// filesByCommit returns the files that each commit changes, with one git process for all. No list is nil.
func (r *Repo) filesByCommit(ctx context.Context, commits []string) (map[string][]string, error) {
	var input strings.Builder
	files := map[string][]string{}
	for _, commit := range commits {
		if files[commit] == nil {
			files[commit] = []string{}
			input.WriteString(commit + "\n")
		}
	}
	// Git prints each commit's id, and then two records for each of its files: the modes after a colon, and the name.
	out, err := r.git.OutputWithInput(ctx, input.String(), "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames")
	records := strings.Split(out, "\x00")
	var commit string
	for len(records) > 1 {
		if strings.HasPrefix(records[0], ":") {
			files[commit] = append(files[commit], records[1])
			records = records[2:]
		} else {
			commit = records[0]
			records = records[1:]
		}
	}
	return files, err
}

// Diff writes what a saved commit changes, and runs no program that the user's
// config names for that.
// It leaves out the files that except names.
func (r *Repo) Diff(ctx context.Context, commit string, out io.Writer, except ...string) error {
	return r.writePatch(ctx, out, "--stat", commit+"^", commit, except...)
}

func (r *Repo) writePatch(ctx context.Context, out io.Writer, option, from, to string, except ...string) error {
	args := []string{"diff-tree", "-p", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames"}
	args = append(args, option, from, to, "--")
	for _, name := range except {
		args = append(args, ":(exclude,literal)"+name)
	}
	return r.git.Stream(ctx, nil, out, args...)
}

// IsSaved reports whether a ref under refs/ralph/ has this very tree.
func (r *Repo) IsSaved(ctx context.Context, tree string) bool {
	trees, _ := r.git.Output(ctx, "for-each-ref", "--format=%(tree)", savedPrefix)
	return slices.Contains(strings.Fields(trees), tree)
}

// SaveWork commits a tree under a new ref below refs/ralph/. If name is taken, a number is added. That
// needs neither the user's identity nor their key, so it works when those do not.
func (r *Repo) SaveWork(ctx context.Context, name, tree, parent, message string) (ref, commit string, err error) {
	ref = r.unusedRef(ctx, savedPrefix+name)
	commit, err = r.SaveWorkAt(ctx, ref, "", tree, parent, message)
	return ref, commit, err
}

// SaveWorkAt commits a tree in ralph-box's name, and moves a ref to it from the commit old. An empty old
// creates the ref.
func (r *Repo) SaveWorkAt(ctx context.Context, ref, old, tree, parent, message string) (commit string, err error) {
	asRalphBox := r.git.WithEnv(ownIdentity...)
	commit, err = asRalphBox.OutputWithInput(ctx, message, "commit-tree", "-p", parent, tree+"^{tree}")
	if err != nil {
		return "", err
	}
	return commit, r.git.Run(ctx, "update-ref", ref, commit, old)
}

// SavedRef returns the ref of saved work with this name.
func SavedRef(name string) string { return savedPrefix + name }

// SaveCommit points a ref from SavedRef to a commit that exists.
func (r *Repo) SaveCommit(ctx context.Context, ref, commit string) error {
	return r.git.Run(ctx, "update-ref", ref, commit)
}

// DeleteSaved deletes the ref of saved work.
func (r *Repo) DeleteSaved(ctx context.Context, ref string) error {
	return r.git.Run(ctx, "update-ref", "-d", ref)
}
