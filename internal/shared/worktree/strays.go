package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/ralph-box/ralph-box/internal/base/git"
)

// umask is read once at the start, since the only way to read it is to change it for a moment.
var umask = func() fs.FileMode {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return fs.FileMode(mask)
}()

// A stray is something in a checkout that no snapshot shows and no rollback undoes: an
// empty folder, a pipe, a socket, a nested .git, or a mode other than git would give.
type stray struct {
	name     string
	info     fs.FileInfo
	onlyMode bool // only the mode is wrong, and the file or folder itself stays
}

// RemoveStrays removes what git cannot see and a rollback would therefore leave: empty folders, pipes, sockets and
// nested .git folders. It also resets unusual modes. It skips what is ignored or listed in spared, and returns the
// names that it removed.
//
// Call it before git looks at files that other code has written, since git waits for ever on a pipe named .gitignore.
func (w Workspace) RemoveStrays(ctx context.Context, spared []string) (removed []string, err error) {
	strays, err := w.findStrays(ctx)
	for _, s := range strays {
		switch {
		case slices.Contains(spared, s.name):
		case s.onlyMode:
			w.resetMode(s.name, s.info)
		case path.Base(s.name) == ".git":
			err = errors.Join(err, w.remove(s.name))
			removed = append(removed, s.name)
		default:
			// This fails for a folder that holds something ignored, which is meant to stay.
			if err := os.Remove(w.Dir.Path(s.name)); err == nil {
				removed = append(removed, s.name)
			}
		}
	}
	return removed, err
}

// ListStrays returns the names of the empty folders, special files and unusual modes that are in the checkout now.
func (w Workspace) ListStrays(ctx context.Context) (names []string, err error) {
	strays, err := w.findStrays(ctx)
	for _, s := range strays {
		names = append(names, s.name)
	}
	return names, err
}

// findStrays returns the strays that are not ignored, with a folder's contents before the folder. It removes at once
// the pipes on which git would hang.
func (w Workspace) findStrays(ctx context.Context) ([]stray, error) {
	var strays, folders []stray
	var err error
	holdsFile := map[string]bool{".": true}
	markParents := func(name string) {
		for dir := path.Dir(name); !holdsFile[dir]; dir = path.Dir(dir) {
			holdsFile[dir] = true
		}
	}
	w.Dir.Search(".", func(name string, info fs.FileInfo) bool {
		switch {
		case name == ".git" || w.Rules.IsReserved(name) || slices.Contains(w.Rules.Submodules, name):
			markParents(name)
		case info.Name() == ".git":
			strays = append(strays, stray{name: name, info: info})
		case info.IsDir():
			if info.Mode()&0o700 != 0o700 {
				w.resetMode(name, info)
			}
			folders = append(folders, stray{name: name, info: info})
			return true
		case blocksGit(info):
			err = errors.Join(err, os.Remove(w.Dir.Path(name)))
		case isSpecial(info):
			strays = append(strays, stray{name: name, info: info})
		default:
			markParents(name)
			if hasOddMode(info) {
				strays = append(strays, stray{name: name, info: info, onlyMode: true})
			}
		}
		return false
	})
	if err != nil {
		return nil, err
	}
	for _, dir := range folders {
		dir.onlyMode = holdsFile[dir.name]
		if !dir.onlyMode || dir.name != "." && hasOddMode(dir.info) {
			strays = append(strays, dir)
		}
	}
	slices.SortFunc(strays, func(a, b stray) int { return strings.Compare(b.name, a.name) })
	return w.withoutIgnored(ctx, strays)
}

func (w Workspace) withoutIgnored(ctx context.Context, strays []stray) ([]stray, error) {
	if len(strays) == 0 {
		return nil, nil
	}
	asked := make([]string, len(strays))
	for i, s := range strays {
		asked[i] = "./" + s.name // a leading colon would be pathspec magic
	}
	ignored := map[string]bool{}
	err := w.withGitDir(index{}, func(g gitDir) error {
		matches, err := g.List(ctx, asked, "check-ignore", "-z", "--no-index", "--stdin")
		for _, match := range matches {
			ignored[match] = true
		}
		return err
	})
	if err != nil && !git.IsNo(err) {
		return nil, err
	}
	return slices.DeleteFunc(strays, func(s stray) bool { return ignored["./"+s.name] }), nil
}

func isSpecial(info fs.FileInfo) bool {
	return info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
}

func blocksGit(info fs.FileInfo) bool {
	return isSpecial(info) && (info.Name() == ".gitignore" || info.Name() == ".gitattributes")
}

// checkoutMode is the mode that a checkout would give a file or a folder.
func checkoutMode(info fs.FileInfo) fs.FileMode {
	if info.IsDir() || info.Mode()&0o100 != 0 {
		return 0o777 &^ umask
	}
	return 0o666 &^ umask
}

func hasOddMode(info fs.FileInfo) bool {
	// The setgid bit counts only on files, since a folder may inherit it.
	isSetID := info.Mode().IsRegular() && info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0
	return info.Mode()&fs.ModeSymlink == 0 && (info.Mode().Perm() != checkoutMode(info) || isSetID)
}

// resetMode gives a file or folder the mode that a checkout would. It ignores a failure, which git reports later if it
// matters.
func (w Workspace) resetMode(name string, info fs.FileInfo) {
	if hasOddMode(info) {
		_ = os.Chmod(w.Dir.Path(name), checkoutMode(info))
	}
}

// HasBlockingPipe reports whether git would wait for ever on the files as they are.
func (w Workspace) HasBlockingPipe() (found bool) {
	w.Dir.Search(".", func(_ string, info fs.FileInfo) bool {
		found = found || blocksGit(info)
		return !found
	})
	return found
}
