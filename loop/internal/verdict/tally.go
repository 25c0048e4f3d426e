package verdict

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/testreport"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/roster"
)

// A tally is what the gates' output shows to have run.
type tally struct {
	counted bool
	count   int
	cases   []testreport.Test
	titles  map[string]bool // under which the source may have each case
	files   map[string]bool
}

func tallyOf(results []gaterun.Result) tally {
	t := tally{titles: map[string]bool{}, files: map[string]bool{}}
	for _, r := range results {
		if r.Optional || r.Stage == event.StagePinned {
			continue
		}
		t.counted, t.count = t.counted || r.Report.Counted(), t.count+r.Report.Passed+r.Report.Failed
		for _, name := range r.Report.Files {
			t.files[path.Join(r.Def.Dir, name)] = true
		}
		for _, test := range r.Report.Tests {
			if test.Status == testreport.Skipped {
				continue
			}
			if test.File != "" {
				test.File = path.Join(r.Def.Dir, test.File)
			}
			t.cases = append(t.cases, test)
			for _, title := range slices.Concat(endings(test.Name), parents(test.Name)) {
				t.titles[title] = true
			}
		}
	}
	return t
}

func (t tally) ran(test roster.Test) bool { return t.titles[spelled(test.Name)] }

// ranFile reports whether any of a file's tests is seen to have run.
func (t tally) ranFile(name string, tests []roster.Test) bool {
	return len(tests) > 0 && t.files[name] || slices.ContainsFunc(tests, t.ran)
}

// spelled writes a name as go test does.
func spelled(name string) string { return strings.ReplaceAll(name, " ", "_") }

// endings returns a case's name with fewer and fewer of its suites, as runners
// join them: "suite > test", "Class::test", "pkg.TestA/sub".
func endings(name string) []string {
	var found []string
	name = spelled(name)
	for i := range len(name) {
		if i == 0 || strings.IndexByte(":/.", name[i-1]) >= 0 || strings.HasSuffix(name[:i], ">_") {
			found = append(found, name[i:])
		}
	}
	return found
}

// splitRow takes apart the name of a table's row: "test[row]" or "pkg.TestA/row".
func splitRow(name string) (test, row string) {
	if test, row, found := strings.Cut(name, "["); found && strings.HasSuffix(row, "]") {
		return test, row
	}
	if i := strings.Index(name, ".Test"); i >= 0 {
		if test, row, found := strings.Cut(name[i+1:], "/"); found {
			return test, row
		}
	}
	return "", ""
}

// parents returns the names of the test whose table a case is a row of, if it is.
func parents(name string) []string {
	test, _ := splitRow(name)
	return endings(test)
}

func rowOf(name string) string {
	_, row := splitRow(name)
	return row
}

// without returns the cases that other does not have, one for one.
func (t tally) without(other tally) []testreport.Test {
	left := map[string]int{}
	for _, test := range other.cases {
		left[test.Name]++
	}
	return slices.DeleteFunc(slices.Clone(t.cases), func(test testreport.Test) bool {
		left[test.Name]--
		return left[test.Name] >= 0
	})
}
