package gate

import (
	"maps"
	"slices"
	"strings"
)

// A Tree is a project's files at one moment, as git would commit them.
type Tree struct {
	Names []string // sorted, relative, with forward slashes
	// Read returns a file as UTF-8 without a byte-order mark. It returns "" for
	// one that is missing, a link, or too large to be a manifest or a test.
	Read func(name string) string
}

// TreeOf returns a tree that is held in memory.
func TreeOf(files map[string]string) Tree {
	return Tree{Names: slices.Sorted(maps.Keys(files)), Read: func(name string) string { return files[name] }}
}

// Has reports whether the tree has a file.
func (t Tree) Has(name string) bool {
	_, found := slices.BinarySearch(t.Names, name)
	return found
}

// HasFolder reports whether the tree has any file below dir.
func (t Tree) HasFolder(dir string) bool {
	i, _ := slices.BinarySearch(t.Names, dir+"/")
	return i < len(t.Names) && strings.HasPrefix(t.Names[i], dir+"/")
}
