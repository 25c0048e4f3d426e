package repo

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
)

// IgnoredIn returns those of the names that git would ignore in a checkout of a tree.
func (r *Repo) IgnoredIn(ctx context.Context, tree string, names []string) (ignored []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "ralph-box-ignore-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var rules Survey
	if err := r.describe(ctx, tree, &rules); err != nil {
		return nil, err
	}
	for _, file := range rules.Rules.IgnoreFiles {
		if err := folder.Dir(dir).Write(file); err != nil {
			return nil, err
		}
	}
	asked := make([]string, len(names))
	for i, name := range names {
		asked[i] = "./" + name // a leading colon would be pathspec magic
	}
	there := r.git.WithEnv("GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+dir)
	there.Dir = dir
	matches, err := there.List(ctx, asked, "check-ignore", "-z", "--no-index", "--stdin")
	if err != nil && !git.IsNo(err) {
		return nil, err
	}
	for _, match := range matches {
		ignored = append(ignored, strings.TrimPrefix(match, "./"))
	}
	return ignored, nil
}

// Exposed returns those of the names that are ignored in one tree and not in the next.
func (r *Repo) Exposed(ctx context.Context, from, to string, names []string) ([]string, error) {
	changes, err := r.diff(ctx, from, to)
	if err != nil || !slices.ContainsFunc(changes, func(c change) bool { return path.Base(c.name) == ".gitignore" }) {
		return nil, err
	}
	before, err := r.IgnoredIn(ctx, from, names)
	if err != nil {
		return nil, err
	}
	after, err := r.IgnoredIn(ctx, to, before)
	slices.Sort(after)
	return slices.DeleteFunc(before, func(name string) bool {
		_, isIgnored := slices.BinarySearch(after, name)
		return isIgnored
	}), err
}
