package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

var (
	// gitDirEntries are the entries by which git recognises a git directory.
	gitDirEntries = []string{"head", "objects", "refs", "commondir"}
	// gitSettingEntries are the entries of a git directory that decide which programs git runs there.
	gitSettingEntries = []string{"config", "config.worktree", "commondir", "hooks"}
)

// A Lister returns the names in a folder of a tree. The top folder is "".
type Lister func(dir string) []string

// PlantedRepository returns a folder that the changed paths turn into a bare git
// repository, or whose settings they change if it was one before. Git would obey those
// settings when the user runs it there.
func (p Policy) PlantedRepository(changed []string, before, after Lister) (dir string, found bool) {
	type candidate struct {
		dir             string
		changesSettings bool
	}
	seen := map[candidate]bool{}
	for _, name := range changed {
		if p.Allows(name) {
			continue
		}
		parts := strings.Split(name, "/")
		for i, part := range parts {
			part = strings.ToLower(part)
			s := candidate{dir: path.Join(parts[:i]...), changesSettings: slices.Contains(gitSettingEntries, part)}
			isRelevant := s.changesSettings || slices.Contains(gitDirEntries, part)
			if seen[s] || !isRelevant {
				continue
			}
			seen[s] = true
			if isGitDir(after(s.dir)) && (s.changesSettings || !isGitDir(before(s.dir))) {
				return cmp.Or(s.dir, "."), true
			}
		}
	}
	return "", false
}

func isGitDir(entries []string) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry string) bool { return strings.EqualFold(entry, name) })
	}
	return has("head") && (has("commondir") || has("objects") && has("refs"))
}
