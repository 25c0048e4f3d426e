package pins

import (
	"slices"
)

// scopeKeys say what a block of overrides applies to.
var scopeKeys = setOf("files module name")

// merge returns the pinned value of a key: the old one, with the attempt's harmless changes.
func (c config) merge(key string, old, attempt *node) *node {
	if equal(old, attempt) {
		return attempt
	}
	switch r := c.tool.roleOf(key); r {
	case harmless:
		return attempt
	case includes, excludes, excludesLike:
		before, after := old.facts(key), attempt.facts(key)
		unknown := slices.ContainsFunc(gained(before, after), func(f fact) bool {
			return f.computed && !defaults.MatchString(f.value)
		})
		if unknown || r == includes && attempt == nil || len(c.unchecked(r, before, after)) > 0 {
			return old
		}
		return attempt
	case arguments:
		if old != nil && old.quoted {
			return old.withText(c.relocate(c.dir, old.text, attempt.value()))
		}
	}
	switch {
	case old == nil:
		return c.harmlessPart(key, attempt)
	case attempt == nil && old.shape == object:
		if rest := c.mergeMembers(key, old, old.withKids(nil)); len(rest.kids) > 0 {
			return rest
		}
		return nil
	case attempt == nil || old.shape != attempt.shape || old.shape == leaf:
		return old
	case old.shape == object || old.shape == program:
		return c.mergeMembers(key, old, attempt)
	case old.shape == list:
		return c.mergeItems(key, old, attempt)
	case len(old.kids) != len(attempt.kids):
		return old
	}
	kids := make([]*node, len(old.kids))
	for i := range kids {
		kids[i] = c.merge(old.keyOf(i, key), old.kids[i], attempt.kids[i])
		if kids[i] == nil {
			return old
		}
	}
	return attempt.withKids(kids)
}

func (c config) mergeMembers(key string, old, attempt *node) *node {
	var kids []*node
	for i, kid := range attempt.kids {
		was := old.get(kid.key)
		// A new import or declaration does nothing until something uses it.
		if kid.role != imports && (kid.role != declares || was != nil) {
			kid = c.merge(attempt.keyOf(i, key), was, kid)
		}
		if kid != nil {
			kids = append(kids, kid)
		}
	}
	for i, kid := range old.kids {
		if attempt.get(kid.key) == nil && kid.role != imports {
			if kid = c.merge(old.keyOf(i, key), kid, nil); kid != nil {
				kids = slices.Insert(kids, min(i, len(kids)), kid)
			}
		}
	}
	return attempt.withKids(kids)
}

// mergeItems pairs the items that were edited in place, and takes the rest as added or removed.
func (c config) mergeItems(key string, old, attempt *node) *node {
	has := func(items []*node, n *node) bool {
		return slices.ContainsFunc(items, func(item *node) bool { return equal(item, n) })
	}
	var kids []*node
	for a, b := old.kids, attempt.kids; len(a)+len(b) > 0; {
		var was, is *node
		switch {
		case len(a) == 0 || len(b) > len(a) && !equal(a[0], b[0]) && (has(b, a[0]) || !sameKeys(a[0], b[0])):
			is, b = b[0], b[1:]
		case len(b) == 0 || len(a) > len(b) && !equal(a[0], b[0]) && has(a, b[0]):
			was, a = a[0], a[1:]
		default:
			was, a = a[0], a[1:]
			is, b = b[0], b[1:]
		}
		if kid := c.merge(key, was, is); kid != nil {
			kids = append(kids, kid)
		}
	}
	return attempt.withKids(kids)
}

// sameKeys reports whether b could be an edit of a.
func sameKeys(a, b *node) bool {
	return a.shape == b.shape && !slices.ContainsFunc(a.kids, func(kid *node) bool { return b.get(kid.key) == nil })
}

// harmlessPart returns what may be kept of something new, or nil.
func (c config) harmlessPart(key string, n *node) *node {
	var kids []*node
	useful := false
	exported := n.get(exportKey).words()
	for i, kid := range n.kids {
		// "export default config" stands or falls with the declaration that it names.
		named := n.shape == program && len(exported) == 3 && exported[2] == kid.key
		isSyntax := n.shape == code && kid.shape == leaf
		isScope := n.shape == object && scopeKeys[kid.key] && c.tool.roleOf(n.keyOf(i, key)) == pinned
		exportsName := kid.key == exportKey && len(exported) == 3 && n.get(exported[2]) != nil
		isScaffold := n.shape == program && !named && (kid.role != acts || exportsName)
		if isSyntax || isScope || isScaffold {
			kids = append(kids, kid)
		} else if part := c.merge(n.keyOf(i, key), nil, kid); part != nil {
			kids = append(kids, part)
			useful = true
		} else if n.shape == code {
			kids = append(kids, kid.withKids(nil))
		}
	}
	if !useful {
		return nil
	}
	return n.withKids(kids)
}
