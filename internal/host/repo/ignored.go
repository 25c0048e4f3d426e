package repo

import (
	"context"
	"errors"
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
	// Git reads ignore rules only from disk, so the tree's .gitignore files are laid out in an empty folder.
	var survey Survey
	if err := r.surveyTree(ctx, tree, &survey); err != nil {
		return nil, err
	}
	for _, file := range survey.Rules.IgnoreFiles {
		if err := folder.Dir(dir).Write(file); err != nil {
			return nil, err
		}
	}
	asked := make([]string, len(names))
	for i, name := range names {
		asked[i] = "./" + name // A leading colon would be pathspec magic.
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

// NoLongerIgnored returns those of the names that are ignored in one tree and not in the next.
func (r *Repo) NoLongerIgnored(ctx context.Context, from, to string, names []string) ([]string, error) {
	changes, err := r.diff(ctx, from, to)
	isIgnoreFile := func(c change) bool { return path.Base(c.name) == ".gitignore" }
	if err != nil || !slices.ContainsFunc(changes, isIgnoreFile) {
		return nil, err
	}
	before, err := r.IgnoredIn(ctx, from, names)
	if err != nil {
		return nil, err
	}
	after, err := r.IgnoredIn(ctx, to, before)
	slices.Sort(after)
	exposed := slices.DeleteFunc(before, func(name string) bool {
		_, isIgnored := slices.BinarySearch(after, name)
		return isIgnored
	})
	return exposed, err
}

// ignoreLine returns a line for an ignore file that matches only this path.
func ignoreLine(name string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name) + "\n"
}

// Ignore keeps snapshots away from an untracked path.
func (s *Survey) Ignore(name string) { s.Rules.Excludes += "\n" + ignoreLine(name) }

// Exclude hides a file from `git status`, by a line in info/exclude.
func (r *Repo) Exclude(name string) error {
	pattern := ignoreLine(name)
	existing := r.readCommon("info/exclude")
	if strings.Contains("\n"+existing, "\n"+pattern) {
		return nil
	}
	f, err := folder.Dir(r.CommonDir).Open("info/exclude", os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	_, writeErr := f.WriteString("\n# Written by ralph-box; `git add -f` tracks it.\n" + pattern)
	closeErr := f.Close()
	return errors.Join(writeErr, closeErr)
}
