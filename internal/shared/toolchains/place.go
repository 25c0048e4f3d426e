package toolchains

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// maxDepth is how far below the root a part of a monorepo is looked for, as in
// packages/api.
const maxDepth = 2

// notTheProject names folders whose manifests say nothing of how it is checked.
var notTheProject = []string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "__fixtures__", "examples", "templates"}

var manifestNames = slices.Concat(nodeInputs, pythonManifests, pythonLocks, goInputs, rustInputs)

func isOwn(name string) bool {
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		if slices.Contains(notTheProject, part) || len(part) > 1 && part[0] == '.' {
			return false
		}
	}
	return true
}

// manifests lists the manifests and lock files at any depth.
func manifests(tree gate.Tree) []string { return place{tree, ""}.below(manifestNames...) }

// folders lists the root, and then the folders that have a manifest.
func folders(tree gate.Tree) []string {
	found := []string{""}
	for _, name := range (place{tree, ""}).below(slices.Concat(manifestNames, makefileNames)...) {
		if depth := strings.Count(name, "/"); depth > 0 && depth <= maxDepth {
			found = append(found, path.Dir(name))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// matchesAny takes patterns with stars. It is asked for each file of a tree, so the
// slow path.Match gets only the names that have each piece of one.
func matchesAny(base string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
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
	})
}

// A place is a folder of a tree. The root's name is empty.
type place struct {
	tree gate.Tree
	dir  string
}

func (p place) path(name string) string { return path.Join(p.dir, name) }

func (p place) paths(names ...string) []string {
	full := make([]string, len(names))
	for i, name := range names {
		full[i] = p.path(name)
	}
	return full
}

func (p place) read(name string) string {
	if !p.tree.Has(p.path(name)) {
		return ""
	}
	return p.tree.Read(p.path(name))
}

// names returns every file below the folder.
func (p place) names() []string {
	if p.dir == "" {
		return p.tree.Names
	}
	start, _ := slices.BinarySearch(p.tree.Names, p.dir+"/")
	end, _ := slices.BinarySearch(p.tree.Names, p.dir+"0") // the character after the slash
	return p.tree.Names[start:end]
}

// below lists the files at any depth whose base name matches a pattern.
func (p place) below(patterns ...string) []string {
	var found []string
	for _, name := range p.names() {
		if matchesAny(name[strings.LastIndexByte(name, '/')+1:], patterns...) && isOwn(name) {
			found = append(found, name)
		}
	}
	return found
}

// all returns the base names of the folder's own files that match a pattern.
func (p place) all(patterns ...string) []string {
	var found []string
	for names := p.names(); len(names) > 0; {
		base := strings.TrimPrefix(names[0][len(p.dir):], "/")
		next := 1
		if folder, _, isBelow := strings.Cut(base, "/"); isBelow {
			next, _ = slices.BinarySearch(names, p.path(folder)+"0")
		} else if matchesAny(base, patterns...) {
			found = append(found, base)
		}
		names = names[next:]
	}
	return found
}

func (p place) has(patterns ...string) bool { return len(p.all(patterns...)) > 0 }

// first returns the first of the names that the folder has, or "".
func (p place) first(names ...string) string {
	for _, name := range names {
		if p.tree.Has(p.path(name)) {
			return name
		}
	}
	return ""
}

// above returns the folders around this one, nearest first.
func (p place) above() []place {
	var around []place
	for p.dir != "" {
		p.dir = p.dir[:max(strings.LastIndexByte(p.dir, '/'), 0)]
		around = append(around, p)
	}
	return around
}

func (p place) packageJSON(key string) gjson.Result { return gjson.Get(p.read("package.json"), key) }

// readTOML fills in what it can. A malformed file is for the tool to complain of.
func readTOML[T any](p place, name string) (file T) {
	_ = toml.Unmarshal([]byte(p.read(name)), &file)
	return file
}

// A table is a TOML table of which only the keys matter.
type table map[string]any

func named(kind gate.Kind, command string) gate.Gate {
	return gate.Gate{Name: string(kind), Command: command}
}

// isIdle reports whether a script or recipe does no more than print and exit.
func isIdle(script string) bool {
	return !slices.ContainsFunc(strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(";&|\n", r) }), func(command string) bool {
		words := strings.Fields(strings.TrimLeft(command, " \t@-"))
		return len(words) > 0 && !slices.Contains([]string{"true", ":", "echo", "printf", "exit", "#"}, words[0])
	})
}
