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

// A testRun is which tests ran, as far as the gates' output shows.
type testRun struct {
	counted bool // some gate has printed how many tests ran
	count   int
	cases   []testreport.Test
	titles  map[string]bool // every name that the source may have for one of the cases
	files   map[string]bool
}

// testRunOf reads the results of the required gates. It leaves out pinned gates and skipped tests.
func testRunOf(results []gaterun.Result) testRun {
	run := testRun{titles: map[string]bool{}, files: map[string]bool{}}
	for _, r := range results {
		if r.Optional || r.Stage == event.StagePinned {
			continue
		}
		run.counted = run.counted || r.Report.Counted()
		run.count += r.Report.Passed + r.Report.Failed
		for _, name := range r.Report.Files {
			run.files[path.Join(r.Def.Dir, name)] = true
		}
		for _, test := range r.Report.Tests {
			if test.Status == testreport.Skipped {
				continue
			}
			if test.File != "" {
				test.File = path.Join(r.Def.Dir, test.File)
			}
			run.cases = append(run.cases, test)
			for _, title := range titlesOf(test.Name) {
				run.titles[title] = true
			}
		}
	}
	return run
}

// has reports whether a test in the source has run.
func (run testRun) has(test roster.Test) bool { return run.titles[normalName(test.Name)] }

// hasFile reports whether any of a file's tests has run.
func (run testRun) hasFile(name string, tests []roster.Test) bool {
	return len(tests) > 0 && run.files[name] || slices.ContainsFunc(tests, run.has)
}

// without returns the cases that other lacks. Each case of other's cancels one of the same name.
func (run testRun) without(other testRun) []testreport.Test {
	unused := map[string]int{}
	for _, test := range other.cases {
		unused[test.Name]++
	}
	var rest []testreport.Test
	for _, test := range run.cases {
		if unused[test.Name] > 0 {
			unused[test.Name]--
		} else {
			rest = append(rest, test)
		}
	}
	return rest
}

// normalName writes a test's name as go test does, so that names can be compared.
func normalName(name string) string { return strings.ReplaceAll(name, " ", "_") }

// titlesOf returns the names that the source may have for a case: its own, and for a row of a
// table, those of the table's test.
func titlesOf(name string) []string {
	test, _ := splitRow(name)
	return slices.Concat(shortNames(name), shortNames(test))
}

// shortNames returns a case's name with fewer and fewer of its suites, as runners
// join them: "suite > test", "Class::test", "pkg.TestA/sub".
func shortNames(name string) []string {
	var found []string
	name = normalName(name)
	for i := range len(name) {
		if i == 0 || strings.IndexByte(":/.", name[i-1]) >= 0 || strings.HasSuffix(name[:i], ">_") {
			found = append(found, name[i:])
		}
	}
	return found
}

// splitRow takes apart the name of a table's row: "test[row]" or "pkg.TestA/row". Both parts
// are empty for any other name.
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

func rowOf(name string) string {
	_, row := splitRow(name)
	return row
}
