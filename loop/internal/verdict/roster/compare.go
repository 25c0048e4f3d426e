package roster

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A side is the changed files of one tree.
type side struct {
	gate.Tree
	files map[string]*file
	tests []*entry
}

func readSide(tree gate.Tree, names []string) side {
	s := side{Tree: tree, files: map[string]*file{}}
	for _, name := range names {
		if mayHoldTests(name) && tree.Has(name) {
			s.files[name] = read(name, tree.Read(name))
			s.tests = append(s.tests, s.files[name].tests...)
		}
	}
	return s
}

func contentOf(tree gate.Tree, name string) string {
	if !tree.Has(name) {
		return ""
	}
	return tree.Read(name)
}

// Compare says what became of the tests. changed are the paths that were added,
// modified or removed; other files are read only to name the tests that these turned off.
func Compare(before, after gate.Tree, changed []string) Changes {
	changed = slices.Compact(slices.Sorted(slices.Values(changed)))
	old, fresh := readSide(before, changed), readSide(after, changed)
	m := match(old.tests, fresh.tests)
	c := Changes{Moved: moves(old, fresh, m, changed)}
	how := fates(old, fresh, m, changed)
	c.Lost = losses(old, fresh, how)
	isOld := func(e *entry) bool { return m.was[e] != nil }
	for _, e := range fresh.tests {
		switch was := m.was[e]; {
		case e.off != "":
		case was != nil:
			if how[was] == "" && differs(was, e) {
				c.Edited = append(c.Edited, e.Test)
			}
		case e.checks == 0 && slices.ContainsFunc(e.subtests, isOld): // a new name for a group of old tests
		case e.Name == "" && old.files[e.File] != nil && len(old.files[e.File].tests) > 0:
			// This is only what is left of a file whose tests have gone.
		default:
			c.Added = append(c.Added, e.Test)
		}
	}
	return c
}

func differs(was, is *entry) bool {
	return was.off != "" || was.text != is.text || was.digest != is.digest
}
