package plan

import (
	"slices"
	"strings"
)

type kind uint8

const (
	null kind = iota
	boolean
	number
	word
	list
	object
)

type span struct{ start, end int }

// A node is a JSON or YAML value, with its place in the file.
type node struct {
	span
	text     string // of a scalar
	exact    string // of a word, with the space around it
	children []*node

	// For a member of an object.
	key     string
	keySpan span
	field   field
	place   uint8 // of the key among the field's names

	kind    kind
	isBlock bool // laid out by indentation, without brackets
	// isBorrowed marks what a YAML alias or merge key brings in. It has no place of its own.
	isBorrowed bool
	isAlias    bool // its span is that of the alias
	isAnchor   bool
}

func (n *node) addMember(key string, at span, value *node) {
	value.key, value.keySpan = key, at
	if name := fieldNames[fold(key)]; !value.isPrivate() {
		value.field, value.place = name.meaning, uint8(name.place)
	}
	if value.field == dependsField && value.kind == word && fold(key) == "blockedby" && isProse(value.text) {
		value.field = reasonField
	}
	n.children = append(n.children, value)
}

// isPrivate is true of a store's own members, such as _key, and of remarks.
func (n *node) isPrivate() bool { return strings.HasPrefix(n.key, "_") }

func isProse(s string) bool {
	first, _, _ := strings.Cut(s, ",")
	return len(strings.Fields(first)) > 1
}

// all returns the members that give a field, the preferred first. Of repeated
// keys the last counts, as it does for most readers.
func (n *node) all(f field) []*node {
	var found []*node
	for _, member := range slices.Backward(n.children) {
		if member.field == f && !slices.ContainsFunc(found, func(m *node) bool { return m.place == member.place }) {
			found = append(found, member)
		}
	}
	slices.SortFunc(found, func(a, b *node) int { return int(a.place) - int(b.place) })
	return found
}

// get returns the first text that a field has.
func (n *node) get(f field) string {
	for _, member := range n.all(f) {
		if member.text != "" {
			return member.text
		}
	}
	return ""
}

func (n *node) holdsObjects() bool {
	return slices.ContainsFunc(n.children, func(child *node) bool { return child.kind == object })
}

// own returns the children that are written in n itself.
func (n *node) own() []*node {
	return slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return child.isBorrowed })
}

// truth reads true, "true", yes, 1 and their opposites.
func (n *node) truth() (value, ok bool) {
	t, ok := truthWords[strings.ToLower(n.text)]
	return t.meaning, ok
}
