package checkout

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// externalFiles are the files that git's objects do not give, and that come from the host instead:
// the content of submodules, and of the files that a filter such as LFS stores.
type externalFiles struct {
	host      *link.Client
	workspace worktree.Workspace
	// inSubmodules has the files of submodules as they were sent. The filtered files' fingerprints
	// are in the workspace's rules.
	inSubmodules map[string]worktree.Fingerprint
}

// fetch gets them all anew.
func (p *externalFiles) fetch() error {
	dir := p.workspace.Dir
	rules := p.workspace.Rules
	if len(rules.ExternalPaths()) == 0 {
		return nil
	}
	for _, name := range rules.Submodules {
		deleteErr := dir.Delete(name)
		mkdirErr := dir.Mkdir(name)
		if err := errors.Join(deleteErr, mkdirErr); err != nil {
			return err
		}
	}
	p.inSubmodules = map[string]worktree.Fingerprint{}
	return link.FetchExternalFiles.Do(p.host, func(archive io.Reader) error {
		names, err := p.workspace.ExtractArchive(archive)
		for _, name := range names {
			fingerprint, _ := worktree.FingerprintOf(dir, name) // a symbolic link has none
			if _, isFiltered := rules.Filtered[name]; isFiltered {
				rules.Filtered[name] = fingerprint
			} else {
				p.inSubmodules[name] = fingerprint
			}
		}
		return err
	})
}

// isSubmoduleSource reports whether a file is in a submodule, but not in its git directory, which
// git itself writes.
func isSubmoduleSource(name, submodule string) bool {
	return strings.HasPrefix(name, submodule+"/") && !strings.Contains(name+"/", "/.git/")
}

// addedToSubmodules names the files in submodules that the host did not send.
func (p *externalFiles) addedToSubmodules() []string {
	var added []string
	for _, submodule := range p.workspace.Rules.Submodules {
		for _, name := range p.workspace.Dir.Names(submodule) {
			if _, wasSent := p.inSubmodules[name]; !wasSent && isSubmoduleSource(name, submodule) {
				added = append(added, name)
			}
		}
	}
	return added
}

// editedSubmodules names the submodules in which a file was changed or removed.
func (p *externalFiles) editedSubmodules() []string {
	var edited []string
	for _, submodule := range p.workspace.Rules.Submodules {
		for name, sent := range p.inSubmodules {
			if isSubmoduleSource(name, submodule) && !sent.Matches(p.workspace.Dir, name) {
				edited = append(edited, submodule)
				break
			}
		}
	}
	return edited
}

// RestoreSubmodules undoes changes in submodules, which no commit could hold. It names those in
// which a file was changed or removed. An added file is removed silently, since builds leave some.
func (c *Checkout) RestoreSubmodules() (edited []string, err error) {
	for _, name := range c.external.addedToSubmodules() {
		if _, isSpared := slices.BinarySearch(c.spared, name); !isSpared {
			err = errors.Join(err, c.Workspace.Dir.Delete(name))
		}
	}
	edited = c.external.editedSubmodules()
	if err != nil || len(edited) == 0 {
		return nil, err
	}
	return edited, c.external.fetch()
}
