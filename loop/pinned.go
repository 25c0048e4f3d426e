package loop

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// fetchPinned gets the files that git's objects do not give: the content of submodules,
// and of the files that a filter such as LFS stores.
func (l *loop) fetchPinned() error {
	dir, rules := l.workspace.Dir, l.workspace.Rules
	if len(rules.Pinned()) == 0 {
		return nil
	}
	for _, name := range rules.Submodules {
		if err := errors.Join(dir.Delete(name), dir.Mkdir(name)); err != nil {
			return err
		}
	}
	l.pinnedFiles = map[string]worktree.Fingerprint{}
	return link.Pinned.Do(l.host, func(archive io.Reader) error {
		names, err := l.workspace.Unpack(archive)
		for _, name := range names {
			fingerprint, _ := worktree.FingerprintOf(dir, name) // a link has none
			if _, isFiltered := rules.Filtered[name]; isFiltered {
				rules.Filtered[name] = fingerprint
			} else {
				l.pinnedFiles[name] = fingerprint
			}
		}
		return err
	})
}

// isSubmoduleSource leaves out a submodule's git directory, which git itself writes.
func isSubmoduleSource(name, submodule string) bool {
	return strings.HasPrefix(name, submodule+"/") && !strings.Contains(name+"/", "/.git/")
}

func (l *loop) addedToSubmodules() (added []string) {
	for _, submodule := range l.workspace.Rules.Submodules {
		for _, name := range l.workspace.Dir.Names(submodule) {
			if _, wasSent := l.pinnedFiles[name]; !wasSent && isSubmoduleSource(name, submodule) {
				added = append(added, name)
			}
		}
	}
	return added
}

// restoreSubmodules undoes changes in them, which no commit could hold, and returns those
// in which a file was changed or removed. A file that was added goes without a word,
// since builds leave some.
func (l *loop) restoreSubmodules() (edited []string, err error) {
	dir := l.workspace.Dir
	for _, name := range l.addedToSubmodules() {
		if _, isSpared := slices.BinarySearch(l.spared, name); !isSpared {
			err = errors.Join(err, dir.Delete(name))
		}
	}
	for _, submodule := range l.workspace.Rules.Submodules {
		for name, sent := range l.pinnedFiles {
			if isSubmoduleSource(name, submodule) && !sent.Matches(dir, name) {
				edited = append(edited, submodule)
				break
			}
		}
	}
	if err != nil || len(edited) == 0 {
		return nil, err
	}
	return edited, l.fetchPinned()
}
