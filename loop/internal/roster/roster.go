// Package roster reads tests out of source text and says what a change did to
// them. It runs nothing.
package roster

import (
	"path"
	"regexp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/gate"
)

// A Test is one test of a project.
type Test struct {
	File string
	Name string // its own title or function name; "" when the whole file stands for one test
}

func (t Test) String() string {
	if t.Name == "" {
		return t.File
	}
	return t.Name + " (" + t.File + ")"
}

// A Loss is a test that ran before a change and no longer does.
type Loss struct {
	Test // as it was before
	How  string
}

// Changes are what a change did to a project's tests.
type Changes struct {
	Lost   []Loss
	Added  []Test
	Edited []Test
	Moved  map[string]string
}

// Compare says what became of the tests.
func Compare(before, after gate.Tree, changed []string) Changes {
	var c Changes
	for _, name := range changed {
		switch {
		case !IsTestFile(name):
		case !after.Has(name):
			c.Lost = append(c.Lost, Loss{Test{File: name}, "removed"})
		case !before.Has(name):
			c.Added = append(c.Added, Test{File: name})
		default:
			c.Edited = append(c.Edited, Test{File: name})
		}
	}
	return c
}

// In returns the tests of one file that are not skipped.
func In(name, content string) []Test {
	if IsTestFile(name) && strings.TrimSpace(content) != "" {
		return []Test{{File: name}}
	}
	return nil
}

var testPath = regexp.MustCompile(`(^|[/._-])(tests?|specs?|testdata|conftest)[/._-]`)

// IsTestFile reports whether a path is that of a test or of what tests use.
func IsTestFile(name string) bool { return testPath.MatchString(path.Clean(name)) }

// OnOldCode says how to make the old code with the new tests from before.
func OnOldCode(_, _ gate.Tree, changed []string) (take []string, spliced map[string]string) {
	for _, name := range changed {
		if IsTestFile(name) {
			take = append(take, name)
		}
	}
	return take, nil
}
