package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
)

const excludeIgnored = "--exclude-standard"

// changes is how the files differ from an index.
type changes struct {
	tracked   []string // modified or gone
	untracked []string
	refused   []string // entries that git does not store, such as the .git of a nested repository
	withheld  []string // no longer ignored, but ignored when the run began
}

func (c changes) paths() []string { return slices.Concat(c.tracked, c.untracked) }

func (w Workspace) list(ctx context.Context, g gitDir, options ...string) (changes, error) {
	records, err := g.modifiedAndOthers(ctx, options)
	if err != nil {
		return changes{}, err
	}
	var c changes
	for _, record := range records {
		switch tag, name, _ := strings.Cut(record, " "); {
		case w.Rules.IsReserved(name):
		case tag == "?":
			c.untracked = append(c.untracked, name)
		default:
			c.tracked = append(c.tracked, name)
		}
	}
	if slices.Contains(options, excludeIgnored) && w.hasStartsIgnoreFiles(c.untracked) {
		return c, nil
	}
	c.untracked, c.withheld, err = w.splitIgnoredAtStart(ctx, g, c.untracked)
	return c, err
}

// hasStartsIgnoreFiles reports whether each .gitignore that bears on the names is as it was
// when the run began. That is the usual case, and spares asking git a second time.
func (w Workspace) hasStartsIgnoreFiles(names []string) bool {
	checked := map[string]bool{}
	for _, name := range names {
		for dir := path.Dir(name); !checked[dir]; dir = path.Dir(dir) {
			checked[dir] = true
			if !w.isAsAtStart(path.Join(dir, ".gitignore")) {
				return false
			}
		}
	}
	return true
}

func (w Workspace) isAsAtStart(ignoreFile string) bool {
	now, err := w.Dir.Read(ignoreFile)
	i := slices.IndexFunc(w.Rules.IgnoreFiles, func(f folder.File) bool { return f.Name == ignoreFile })
	if i < 0 {
		return errors.Is(err, fs.ErrNotExist)
	}
	return err == nil && bytes.Equal(now.Data, w.Rules.IgnoreFiles[i].Data)
}

// modifiedAndOthers returns paths with git's tag for each. Git makes the two passes
// one after the other, so a large project is worth a second process.
func (g gitDir) modifiedAndOthers(ctx context.Context, options []string) ([]string, error) {
	list := func(kinds ...string) ([]string, error) {
		return g.List(ctx, nil, slices.Concat([]string{"ls-files", "-z", "-t"}, kinds, options)...)
	}
	if !g.isLarge {
		return list("--modified", "--others")
	}
	var others []string
	var othersErr error
	var listing sync.WaitGroup
	listing.Go(func() { others, othersErr = list("--others") })
	modified, err := list("--modified")
	listing.Wait()
	return append(others, modified...), cmp.Or(err, othersErr)
}

func (w Workspace) splitIgnoredAtStart(ctx context.Context, g gitDir, names []string) (visible, ignored []string, err error) {
	return splitIgnored(ctx, g, names, func(dir string) error {
		files := map[string]string{}
		for _, f := range w.Rules.IgnoreFiles {
			files[f.Name] = string(f.Data)
		}
		return writeFiles(dir, files)
	})
}

// separateRefused moves out of c's paths those that git would silently pass over.
func (w Workspace) separateRefused(c *changes) {
	isRefused := func(name string) bool {
		entry := w.refusedPart(name)
		if entry != "" && !slices.Contains(c.refused, entry) {
			c.refused = append(c.refused, entry)
		}
		return entry != ""
	}
	c.tracked, c.untracked = slices.DeleteFunc(c.tracked, isRefused), slices.DeleteFunc(c.untracked, isRefused)
}

func (w Workspace) refusedPart(name string) string {
	if strings.HasSuffix(name, "/") { // how git lists a nested repository
		return name + ".git"
	}
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if strings.EqualFold(part, ".git") {
			return path.Join(parts[:i+1]...)
		}
		if strings.EqualFold(part, ".gitmodules") {
			if info, err := os.Lstat(w.Dir.Path(name)); err == nil && info.Mode()&os.ModeSymlink != 0 {
				return path.Join(parts[:i+1]...)
			}
		}
	}
	return ""
}

// listVisible lists what git status would.
func (w Workspace) listVisible(ctx context.Context, g gitDir) (changes, error) {
	c, err := w.list(ctx, g, excludeIgnored)
	w.separateRefused(&c)
	return c, err
}

// listWhole also finds the files that the attempt hid with ignore rules of its
// own. A rollback undoes those rules, and would leave the files behind.
func (w Workspace) listWhole(ctx context.Context, g gitDir) (changes, error) {
	c, err := w.listVisible(ctx, g)
	if err != nil || !slices.ContainsFunc(c.paths(), isIgnoreFile) {
		return c, err
	}
	visible := c.untracked
	if c, err = w.list(ctx, g); err != nil {
		return c, err
	}
	// A folder that ignores itself, as a virtualenv does, owes that to no attempt.
	own := map[string]string{}
	for _, name := range c.untracked {
		if isIgnoreFile(name) && !slices.Contains(visible, name) {
			file, _ := w.Dir.Read(name)
			own[name] = string(file.Data)
		}
	}
	c.untracked, _, err = splitIgnored(ctx, g, c.untracked, func(dir string) error {
		committed, err := g.List(ctx, nil, "ls-files", "-z", "--", ":(glob)**/.gitignore")
		if err == nil {
			_, err = g.List(ctx, committed, "checkout-index", "-z", "--prefix="+dir+"/", "--stdin")
		}
		return errors.Join(err, writeFiles(dir, own))
	})
	w.separateRefused(&c)
	return c, err
}

func isIgnoreFile(name string) bool { return path.Base(name) == ".gitignore" }

// splitIgnored sorts names by other ignore files than today's: the ones that
// layOut writes into an empty directory.
func splitIgnored(ctx context.Context, g gitDir, names []string, layOut func(dir string) error) (visible, ignored []string, err error) {
	if len(names) == 0 {
		return nil, nil, nil
	}
	dir, err := os.MkdirTemp(g.path, "ignore-")
	if err = errors.Join(err, layOut(dir)); err != nil {
		return nil, nil, err
	}
	asked := make([]string, len(names))
	for i, name := range names {
		asked[i] = "./" + name // a leading colon would be pathspec magic
		if strings.HasSuffix(name, "/") {
			asked[i] += ".git" // ignored exactly when its folder is
		}
	}
	there := g.WithEnv("GIT_WORK_TREE=" + dir)
	there.Dir = dir
	matches, err := there.List(ctx, asked, "check-ignore", "-z", "--no-index", "--stdin")
	if err != nil && !git.IsNo(err) {
		return nil, nil, err
	}
	for i, name := range names { // the matches come in the order of asking
		if len(matches) > 0 && matches[0] == asked[i] {
			ignored, matches = append(ignored, name), matches[1:]
		} else {
			visible = append(visible, name)
		}
	}
	return visible, ignored, nil
}

// SplitPresent sorts names into those that git can store and those that are
// gone, as is anything behind a link and anything that became a folder or a pipe.
func SplitPresent(top folder.Dir, names []string) (present, gone []string, err error) {
	realDirs := map[string]bool{".": true}
	var isRealDir func(string) bool
	isRealDir = func(dir string) bool {
		if _, seen := realDirs[dir]; !seen {
			info, err := os.Lstat(top.Path(dir))
			realDirs[dir] = err == nil && info.IsDir() && isRealDir(path.Dir(dir))
		}
		return realDirs[dir]
	}
	for _, name := range names {
		info, err := os.Lstat(top.Path(name))
		switch {
		case errors.Is(err, os.ErrPermission):
			return nil, nil, err
		case err == nil && isRealDir(path.Dir(name)) && (info.Mode().IsRegular() || info.Mode()&os.ModeSymlink != 0):
			present = append(present, name)
		default:
			gone = append(gone, name)
		}
	}
	return present, gone, nil
}
