package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

var (
	// markers are the entries by which git takes a folder for a git directory.
	markers = []string{"head", "objects", "refs", "commondir"}
	// orders are the entries of a git directory that choose what git runs there.
	orders = []string{"config", "config.worktree", "commondir", "hooks"}
)

// A Lister returns the names in a folder of a tree. The top folder is "".
type Lister func(dir string) []string

// PlantedRepository returns a folder that the changed paths turn into a bare git
// repository, or whose settings they change if it was one before. Git would obey those
// settings when the user runs it there.
func (p Policy) PlantedRepository(changed []string, before, after Lister) (dir string, found bool) {
	type suspect struct {
		dir         string
		givesOrders bool
	}
	seen := map[suspect]bool{}
	for _, name := range changed {
		if p.Allows(name) {
			continue
		}
		parts := strings.Split(name, "/")
		for i, part := range parts {
			part = strings.ToLower(part)
			s := suspect{dir: path.Join(parts[:i]...), givesOrders: slices.Contains(orders, part)}
			if seen[s] || !s.givesOrders && !slices.Contains(markers, part) {
				continue
			}
			seen[s] = true
			if isGitDir(after(s.dir)) && (s.givesOrders || !isGitDir(before(s.dir))) {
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
