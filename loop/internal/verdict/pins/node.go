package pins

import (
	"slices"
	"strings"
)

type shape int

const (
	leaf    shape = iota
	list          // an array, or a call's arguments
	object        // its kids have keys
	code          // any other expression: a run of leaves, lists and objects
	program       // a JavaScript file: an object whose members are statements
)

// A node is a part of a configuration, in any format. It keeps its source, so
// that a pinned file still satisfies the project's formatter. Nil is "not set".
type node struct {
	shape  shape
	key    string
	text   string // a leaf's value, without quotes
	quoted bool
	role   statement
	kids   []*node

	head, open, close string // the source of the key, and around the kids
}

func (n *node) members() []*node {
	if n == nil {
		return nil
	}
	return n.kids
}

func (n *node) value() string {
	if n == nil {
		return ""
	}
	return n.text
}

// get follows keys. Of two members with one key the last counts, as in JSON.parse.
func (n *node) get(keys ...string) *node {
	if len(keys) == 0 {
		return n
	}
	for _, kid := range slices.Backward(n.members()) {
		if kid.key == keys[0] {
			return kid.get(keys[1:]...)
		}
	}
	return nil
}

func (n *node) withKids(kids []*node) *node {
	clone := *n
	clone.kids = kids
	return &clone
}

// with returns a copy that has v at keys. A parent that n lacks takes its layout from the same one in like.
func (n *node) with(keys []string, v, like *node) *node {
	if len(keys) == 0 {
		return v
	}
	if n == nil {
		if v == nil || like == nil {
			return nil
		}
		n = like.withKids(nil)
	}
	old := n.get(keys[0])
	kids := slices.Clone(n.kids)
	kid := old.with(keys[1:], v, like.get(keys[0]))
	if i := slices.Index(kids, old); i >= 0 {
		kids[i] = kid
	} else {
		kids = append(kids, kid)
	}
	return n.withKids(slices.DeleteFunc(kids, func(k *node) bool { return k == nil || k != kid && k.key == keys[0] }))
}

// equal ignores comments, layout, quotes and the order of an object's members.
func equal(a, b *node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.shape != b.shape || a.text != b.text || a.quoted != b.quoted || len(a.kids) != len(b.kids) {
		return false
	}
	x, y := a.kids, b.kids
	// After a spread, order decides which value wins.
	if a.shape == program || a.shape == object && !slices.ContainsFunc(x, func(k *node) bool { return k.head == "" }) {
		byKey := func(p, q *node) int { return strings.Compare(p.key, q.key) }
		x = slices.SortedStableFunc(slices.Values(x), byKey)
		y = slices.SortedStableFunc(slices.Values(y), byKey)
	}
	return slices.EqualFunc(x, y, func(p, q *node) bool { return p.key == q.key && equal(p, q) })
}

// source writes the node as JavaScript or JSON.
func (n *node) source() string {
	var out strings.Builder
	out.WriteString(n.head + n.open)
	for i, kid := range n.kids {
		text := kid.source()
		switch {
		case i == 0 || n.shape == code:
		case n.shape != program:
			out.WriteString(",")
		case !strings.HasPrefix(strings.TrimLeft(text, " \r"), "\n"):
			out.WriteString("\n")
		}
		out.WriteString(text)
	}
	if len(n.kids) == 0 {
		return out.String() + strings.TrimPrefix(n.close, ",")
	}
	return out.String() + n.close
}

// words returns every leaf's value, in order.
func (n *node) words() []string {
	if n != nil && n.shape == leaf {
		return []string{n.text}
	}
	var words []string
	for _, kid := range n.members() {
		words = append(words, kid.words()...)
	}
	return words
}

// A fact is one value and the keys that lead to it, joined by dots. The items
// of a list share a key.
type fact struct {
	key, value string
	computed   bool // the value is code, so its meaning is unknown
}

func (n *node) facts(key string) []fact {
	if n == nil || n.role == imports {
		return nil
	}
	var facts []fact
	switch n.shape {
	case leaf:
		return []fact{{key, n.text, !n.quoted && !literal.MatchString(n.text)}}
	case code:
		own := fact{key: key, computed: true}
		for i, kid := range n.kids {
			if kid.shape == leaf {
				own.value += kid.text
			} else {
				facts = append(facts, kid.facts(n.keyOf(i, key))...)
			}
		}
		return append(facts, own)
	}
	for i, kid := range n.kids {
		facts = append(facts, kid.facts(n.keyOf(i, key))...)
	}
	return facts
}

// keyOf returns the key of a kid, given the node's own.
func (n *node) keyOf(i int, key string) string {
	switch {
	case n.shape == code && i > 0 && n.kids[i-1].text == "globalIgnores":
		return key + ".ignores"
	case n.kids[i].key != "":
		return key + "." + n.kids[i].key
	}
	return key
}
