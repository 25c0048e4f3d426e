package plan

import (
	"cmp"
	"slices"
	"strings"
)

type kind uint8

const (
	nullKind kind = iota
	boolKind
	numberKind
	stringKind
	listKind
	objectKind
)

// A node is a JSON or YAML value, with its position in the file.
type node struct {
	span
	text      string // the value of a scalar, without the white space around it
	untrimmed string // the exact value of a string
	children  []*node

	// These are set for a member of an object.
	key       string
	keySpan   span
	field     field // what the key means, if it is a known one
	nameOrder uint8 // the index of the key among the names of its field; lower is preferred

	kind kind
	// The rest applies only to YAML.
	isBlock     bool // it is laid out by indentation, without brackets
	isInherited bool // an alias or a merge key brings it in, so it has no position of its own
	isAlias     bool // its span is that of the alias
	isAnchor    bool
}

// addMember appends a child, and records which field its key names. The key of a list item is empty.
func (n *node) addMember(key string, keySpan span, value *node) {
	value.key = key
	value.keySpan = keySpan
	if !value.isPrivate() {
		name := fieldNames[normalize(key)]
		value.field = name.meaning
		value.nameOrder = uint8(name.order)
	}
	// "blocked_by" holds ids in some plans, and a reason in others.
	if value.field == dependsField && value.kind == stringKind && normalize(key) == "blockedby" && isProse(value.text) {
		value.field = reasonField
	}
	n.children = append(n.children, value)
}

// isPrivate reports whether the key starts with an underscore. Such members are comments, or belong to a plan store,
// as _key does to Sanity.
func (n *node) isPrivate() bool { return strings.HasPrefix(n.key, "_") }

// isProse tells a phrase from a list of ids.
func isProse(s string) bool {
	first, _, _ := strings.Cut(s, ",")
	return len(strings.Fields(first)) > 1
}

// isScalar reports whether n is neither a list nor an object.
func (n *node) isScalar() bool { return n.kind != listKind && n.kind != objectKind }

// role returns what the key of n says about the items in it.
func (n *node) role() listRole { return listRoles[normalize(n.key)].meaning }

// members returns the members that give a field, with the preferred name first. Of repeated keys the last one counts,
// as it does for most JSON and YAML readers.
func (n *node) members(f field) []*node {
	var found []*node
	for _, member := range slices.Backward(n.children) {
		hasSameName := func(other *node) bool { return other.nameOrder == member.nameOrder }
		if member.field == f && !slices.ContainsFunc(found, hasSameName) {
			found = append(found, member)
		}
	}
	slices.SortFunc(found, func(a, b *node) int { return cmp.Compare(a.nameOrder, b.nameOrder) })
	return found
}

// member returns the last member with a normalized key, or nil. n may be nil.
func (n *node) member(key string) *node {
	if n == nil {
		return nil
	}
	for _, m := range slices.Backward(n.children) {
		if normalize(m.key) == key && !m.isPrivate() {
			return m
		}
	}
	return nil
}

// textOrEmpty returns the value of a scalar, or "" if n is nil.
func (n *node) textOrEmpty() string {
	if n == nil {
		return ""
	}
	return n.text
}

// items returns the children of a list or an object, or none if n is nil.
func (n *node) items() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// textOf returns the first value of a field that is not empty.
func (n *node) textOf(f field) string {
	for _, member := range n.members(f) {
		if member.text != "" {
			return member.text
		}
	}
	return ""
}

func (n *node) holdsObjects() bool {
	return slices.ContainsFunc(n.children, func(child *node) bool { return child.kind == objectKind })
}

// ownChildren returns the children that are written in n itself.
func (n *node) ownChildren() []*node {
	return slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return child.isInherited })
}

// boolValue reads true, "true", yes, 1 and their opposites. ok is false for any other value.
func (n *node) boolValue() (value, ok bool) {
	word, ok := boolWords[strings.ToLower(n.text)]
	return word.value, ok
}

// isBool reports whether boolValue can read n.
func (n *node) isBool() bool {
	_, ok := n.boolValue()
	return ok
}

func isTrue(n *node) bool {
	value, _ := n.boolValue()
	return value
}
