package worktree

import (
	"maps"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// Rules holds the settings with which the user's git saw the project when the run began. The host sends them, so that
// the agent cannot change how its work is read.
type Rules struct {
	ObjectFormat string            // sha1 or sha256
	Core         map[string]string // line-ending, file-mode and letter-case keys of [core]
	Shallow      string            // the content of .git/shallow

	Excludes         string        // the global ignore file, then info/exclude
	IgnoreFiles      []folder.File // every .gitignore that was in force
	GlobalAttributes string
	InfoAttributes   string

	Reserved   []string // the host's files and folders, which no snapshot looks at
	Submodules []string
	// Filtered holds the files that a filter such as LFS or git-crypt wrote.
	// Only the host can run a filter, so they keep their committed blob. The host
	// names them, and the box takes their fingerprints.
	Filtered map[string]Fingerprint
}

// IsReserved reports whether name is one of the host's files or lies in one of its folders.
func (r Rules) IsReserved(name string) bool {
	return slices.ContainsFunc(r.Reserved, func(reserved string) bool {
		if len(name) < len(reserved) {
			return false
		}
		start, rest := name[:len(reserved)], name[len(reserved):]
		if rest != "" && rest[0] != '/' {
			return false
		}
		return start == reserved || r.Core["ignorecase"] == "true" && strings.EqualFold(start, reserved)
	})
}

func (r Rules) holdsReserved(dir string) bool {
	return slices.ContainsFunc(r.Reserved, func(name string) bool { return strings.HasPrefix(name, dir+"/") })
}

// ExternalPaths returns the paths whose files come from the host and not from git's objects: submodules and filtered
// files.
func (r Rules) ExternalPaths() []string {
	return slices.Concat(r.Submodules, slices.Sorted(maps.Keys(r.Filtered)))
}

// ChangedFiltered lists the filtered files that are no longer as they were.
func (r Rules) ChangedFiltered(dir folder.Dir) []string {
	var changed []string
	for name, before := range r.Filtered {
		if !before.Matches(dir, name) {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}
