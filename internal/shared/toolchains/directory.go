package toolchains

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A directory is one folder of a tree, with the ways in which a toolchain looks at its files.
type directory struct {
	tree gate.Tree
	dir  string // empty for the root
	// inputPatterns match the manifests and lock files of every toolchain. An entry cannot get them from All,
	// since Go refuses a variable whose value refers to itself.
	inputPatterns []string
}

func rootOf(tree gate.Tree) directory {
	return directory{tree: tree, inputPatterns: collect(func(t *Toolchain) []string { return t.inputs })}
}

// at returns another folder of the same tree, by its path from the root.
func (d directory) at(dir string) directory {
	d.dir = dir
	return d
}

// child returns a folder by its path from this one.
func (d directory) child(dir string) directory {
	d.dir = d.path(dir)
	if d.dir == "." {
		d.dir = ""
	}
	return d
}

// path returns the path from the root of one of the folder's files.
func (d directory) path(name string) string { return path.Join(d.dir, name) }

func (d directory) paths(names ...string) []string {
	full := make([]string, len(names))
	for i, name := range names {
		full[i] = d.path(name)
	}
	return full
}

// read returns one of the folder's files, or "" if it has none of that name.
func (d directory) read(name string) string {
	if !d.tree.Has(d.path(name)) {
		return ""
	}
	return d.tree.Read(d.path(name))
}

// afterSlash is the character that sorts right after "/", and so bounds the paths below a folder.
const afterSlash = "0"

// names returns the path of every file below the folder.
func (d directory) names() []string {
	if d.dir == "" {
		return d.tree.Names
	}
	start, _ := slices.BinarySearch(d.tree.Names, d.dir+"/")
	end, _ := slices.BinarySearch(d.tree.Names, d.dir+afterSlash)
	return d.tree.Names[start:end]
}

// below returns the paths of the project's own files, at any depth, whose base name matches a pattern.
func (d directory) below(patterns ...string) []string {
	var found []string
	for _, name := range d.names() {
		base := name[strings.LastIndexByte(name, '/')+1:]
		if matchesAny(base, patterns...) && isOwn(name) {
			found = append(found, name)
		}
	}
	return found
}

// list returns the base names of the files directly in the folder that match a pattern.
func (d directory) list(patterns ...string) []string {
	var found []string
	names := d.names()
	for len(names) > 0 {
		relative := strings.TrimPrefix(names[0][len(d.dir):], "/")
		next := 1
		if subfolder, _, isDeeper := strings.Cut(relative, "/"); isDeeper {
			next, _ = slices.BinarySearch(names, d.path(subfolder)+afterSlash)
		} else if matchesAny(relative, patterns...) {
			found = append(found, relative)
		}
		names = names[next:]
	}
	return found
}

// has reports whether a file directly in the folder matches a pattern.
func (d directory) has(patterns ...string) bool { return len(d.list(patterns...)) > 0 }

// mentions reports whether a text is in one of the files directly in the folder that match a pattern.
func (d directory) mentions(text string, patterns ...string) bool {
	hasText := func(name string) bool { return strings.Contains(d.read(name), text) }
	return slices.ContainsFunc(d.list(patterns...), hasText)
}

// first returns the first of the names that the folder has, or "".
func (d directory) first(names ...string) string {
	for _, name := range names {
		if d.tree.Has(d.path(name)) {
			return name
		}
	}
	return ""
}

// above returns the folders around this one, nearest first.
func (d directory) above() []directory {
	var around []directory
	for d.dir != "" {
		d.dir = d.dir[:max(strings.LastIndexByte(d.dir, '/'), 0)]
		around = append(around, d)
	}
	return around
}

// isOwn reports whether a file is the project's own, and not in a hidden folder, a dependency or an example.
func isOwn(name string) bool {
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		isHidden := len(part) > 1 && part[0] == '.'
		if isHidden || slices.Contains(notTheProject, part) {
			return false
		}
	}
	return true
}

// matchesAny reports whether a base name matches one of the patterns, whose only wildcard is the star.
func matchesAny(base string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(base, pattern) })
}

// matches is asked for each file of a tree, so it gives the slow path.Match only the names that have each piece of
// the pattern.
func matches(base, pattern string) bool {
	if base == "" || pattern[0] != base[0] && pattern[0] != '*' {
		return false
	}
	for piece := range strings.SplitSeq(pattern, "*") {
		if !strings.Contains(base, piece) {
			return false
		}
	}
	matched, _ := path.Match(pattern, base)
	return matched
}
