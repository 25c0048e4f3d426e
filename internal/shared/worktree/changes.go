package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// excludeIgnored makes ls-files obey the ignore files that are in the checkout now.
const excludeIgnored = "--exclude-standard"

// changes lists the paths at which the checkout differs from an index.
type changes struct {
	tracked   []string // modified or gone
	untracked []string
	refused   []string // entries that git does not store, such as the .git of a nested repository
	withheld  []string // no longer ignored, but ignored when the run began
}

func (c changes) paths() []string { return slices.Concat(c.tracked, c.untracked) }

// list compares the checkout with the index of g. It leaves out the reserved paths, and sets apart the new files that
// were ignored when the run began. The options go to ls-files.
func (w Workspace) list(ctx context.Context, g gitDir, options ...string) (changes, error) {
	records, err := g.modifiedAndOthers(ctx, options)
	if err != nil {
		return changes{}, err
	}
	var c changes
	for _, record := range records {
		tag, name, _ := strings.Cut(record, " ")
		switch {
		case w.Rules.IsReserved(name):
		case tag == "?":
			c.untracked = append(c.untracked, name)
		default:
			c.tracked = append(c.tracked, name)
		}
	}
	if slices.Contains(options, excludeIgnored) && w.ignoreFilesAreUnchanged(c.untracked) {
		return c, nil
	}
	c.untracked, c.withheld, err = w.splitIgnoredAtStart(ctx, g, c.untracked)
	return c, err
}

// modifiedAndOthers returns the modified and the untracked paths, each after git's tag for it. Git makes those two
// passes one after the other, so in a large project they run as two processes at once.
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

// separateRefused moves the paths that git would silently skip to c.refused.
func (w Workspace) separateRefused(c *changes) {
	isRefused := func(name string) bool {
		entry := w.refusedPart(name)
		if entry != "" && !slices.Contains(c.refused, entry) {
			c.refused = append(c.refused, entry)
		}
		return entry != ""
	}
	c.tracked = slices.DeleteFunc(c.tracked, isRefused)
	c.untracked = slices.DeleteFunc(c.untracked, isRefused)
}

// refusedPart returns the start of a path up to the element that git cannot store, or "" if there is none.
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

// listVisible lists the changes that git status would show.
func (w Workspace) listVisible(ctx context.Context, g gitDir) (changes, error) {
	c, err := w.list(ctx, g, excludeIgnored)
	w.separateRefused(&c)
	return c, err
}

// listWithHidden also lists the files that the attempt hid with ignore rules of its own. A rollback undoes those rules,
// and would otherwise leave the files behind.
func (w Workspace) listWithHidden(ctx context.Context, g gitDir) (changes, error) {
	c, err := w.listVisible(ctx, g)
	if err != nil || !slices.ContainsFunc(c.paths(), isIgnoreFile) {
		return c, err
	}
	visible := c.untracked
	c, err = w.list(ctx, g)
	if err != nil {
		return c, err
	}
	// A .gitignore that ignores itself, like that of a virtualenv, comes from a tool and not from the attempt.
	selfIgnoring := map[string]string{}
	for _, name := range c.untracked {
		if isIgnoreFile(name) && !slices.Contains(visible, name) {
			file, _ := w.Dir.Read(name)
			selfIgnoring[name] = string(file.Data)
		}
	}
	c.untracked, _, err = splitIgnored(ctx, g, c.untracked, func(dir string) error {
		committed, err := g.List(ctx, nil, "ls-files", "-z", "--", ":(glob)**/.gitignore")
		if err != nil {
			return err
		}
		if _, err := g.List(ctx, committed, "checkout-index", "-z", "--prefix="+dir+"/", "--stdin"); err != nil {
			return err
		}
		return writeFiles(dir, selfIgnoring)
	})
	w.separateRefused(&c)
	return c, err
}

// SplitPresent divides names into the files and links that git can store, and the rest, which count as gone. The rest
// includes anything behind a link, and anything that has become a folder or a pipe.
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
