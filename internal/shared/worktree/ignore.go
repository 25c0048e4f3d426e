package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
)

func isIgnoreFile(name string) bool { return path.Base(name) == ".gitignore" }

// ignoreFilesAreUnchanged reports whether each .gitignore that applies to the names is as it was when the run began.
// That is the usual case, and saves a second call to git.
func (w Workspace) ignoreFilesAreUnchanged(names []string) bool {
	checked := map[string]bool{}
	for _, name := range names {
		for dir := path.Dir(name); !checked[dir]; dir = path.Dir(dir) {
			checked[dir] = true
			if !w.ignoreFileIsUnchanged(path.Join(dir, ".gitignore")) {
				return false
			}
		}
	}
	return true
}

func (w Workspace) ignoreFileIsUnchanged(ignoreFile string) bool {
	now, err := w.Dir.Read(ignoreFile)
	i := slices.IndexFunc(w.Rules.IgnoreFiles, func(f folder.File) bool { return f.Name == ignoreFile })
	if i < 0 {
		return errors.Is(err, fs.ErrNotExist)
	}
	return err == nil && bytes.Equal(now.Data, w.Rules.IgnoreFiles[i].Data)
}

// splitIgnoredAtStart divides names by the ignore files that were in force when the run began.
func (w Workspace) splitIgnoredAtStart(
	ctx context.Context, g gitDir, names []string,
) (visible, ignored []string, err error) {
	return splitIgnored(ctx, g, names, func(dir string) error {
		files := map[string]string{}
		for _, f := range w.Rules.IgnoreFiles {
			files[f.Name] = string(f.Data)
		}
		return writeFiles(dir, files)
	})
}

// splitIgnored divides names by ignore files other than those in the checkout: the ones that writeRules puts into an
// empty folder.
func splitIgnored(
	ctx context.Context, g gitDir, names []string, writeRules func(dir string) error,
) (visible, ignored []string, err error) {
	if len(names) == 0 {
		return nil, nil, nil
	}
	dir, err := os.MkdirTemp(g.path, "ignore-")
	if err != nil {
		return nil, nil, err
	}
	if err := writeRules(dir); err != nil {
		return nil, nil, err
	}
	asked := make([]string, len(names))
	for i, name := range names {
		asked[i] = "./" + name // a leading colon would be pathspec magic
		if strings.HasSuffix(name, "/") {
			asked[i] += ".git" // ignored exactly when its folder is
		}
	}
	inDir := g.WithEnv("GIT_WORK_TREE=" + dir)
	inDir.Dir = dir
	matches, err := inDir.List(ctx, asked, "check-ignore", "-z", "--no-index", "--stdin")
	if err != nil && !git.IsNo(err) {
		return nil, nil, err
	}
	for i, name := range names { // the matches come in the order of asking
		if len(matches) > 0 && matches[0] == asked[i] {
			ignored = append(ignored, name)
			matches = matches[1:]
		} else {
			visible = append(visible, name)
		}
	}
	return visible, ignored, nil
}
