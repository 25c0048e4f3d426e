// Package roster reads tests out of source text and says what a change did to
// them. It runs nothing, so it sees what is written and not what a runner is
// configured to do.
//
// Each language's reader turns a file into a tree of tokens and finds the tests
// in it. What a test asserts, and which test it has become after a change, is
// then decided in the same way for all languages.
package roster

import "slices"

// A Test is one test of a project.
type Test struct {
	File string
	// Name is the test's own title or function name as a runner prints it,
	// without its suite's. It is "" when the whole file stands for one test.
	Name string
}

func (t Test) String() string {
	if t.Name == "" {
		return t.File
	}
	return t.Name + " (" + t.File + ")"
}

// A Loss is a test that a change took away or kept from proving anything.
type Loss struct {
	Test        // as it was before
	How  string // what happened to it, as words that follow "the test was"
}

const (
	removed     = "removed"
	skipped     = "skipped"
	emptied     = "emptied"
	cutShort    = "cut short by an early return"
	notOnly     = "left out by .only"
	shadowed    = "shadowed by a second definition"
	uncollected = "put where no runner collects it"
	mustFail    = "marked as expected to fail"
	constrained = "left out by the build constraint "
	silenced    = "silenced by TestMain"
)

// Changes are what a change did to a project's tests.
type Changes struct {
	Lost  []Loss
	Added []Test // new and not skipped; not those that were renamed or moved
	// Edited are the existing tests, as they are now, that are no longer skipped or that changed: in their body, or
	// in a table or a helper of their file that they use.
	Edited []Test
	Moved  map[string]string // the new paths of test files, by their old ones
}

// In returns the tests of one file that are not skipped. One that is skipped
// only under some condition is among them.
func In(name, content string) []Test {
	var tests []Test
	for _, e := range read(name, content).tests {
		if e.off == "" {
			tests = append(tests, e.Test)
		}
	}
	return tests
}

// marks record what keeps a test from running, each in the words of Loss.How.
type marks struct {
	off    string   // what always keeps it from running
	guards []string // what does so under some condition, which may never arise
}

func (m marks) and(other marks) marks {
	if m.off == "" {
		m.off = other.off
	}
	m.guards = slices.Concat(m.guards, other.guards)
	return m
}

// when returns the marks for how, which happens under a condition. An empty condition always holds.
func when(condition tokens, how string) marks {
	value, constant := truth(condition)
	switch {
	case len(condition) == 0, constant && value:
		return marks{off: how}
	case constant:
		return marks{}
	}
	return marks{guards: []string{how}}
}

// unless returns the marks of a test that runs only under a condition.
func unless(condition tokens) marks {
	value, constant := truth(condition)
	switch {
	case !constant:
		return marks{guards: []string{skipped}}
	case !value:
		return marks{off: skipped}
	}
	return marks{}
}
