package verdict

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// checkPlannedTests returns a problem for each test file that the plan names and the work lacks.
func (e *evaluation) checkPlannedTests(c *comparison) (problems []string) {
	if !e.wantsTests() || !c.feature.NeedsTests() {
		return nil
	}
	planned := c.plannedTests()
	for _, description := range planned.descriptions {
		e.warnf("%q is not the name of a test file, so nothing checked it", text.Line(description, 100))
	}
	for _, name := range planned.missing {
		problems = append(problems, "the plan's test file "+name+" is missing, empty or ignored")
	}
	if notRun := c.filesNotRun(planned.files, e.verdict.results); len(notRun) > 0 && !e.isFailing() {
		e.warnf("no gate was seen to run %s", text.List(notRun))
	}
	return problems
}

// plannedTests is what the work has of the test files that the plan names for a feature.
type plannedTests struct {
	files        []string // that exist and are not empty
	missing      []string // the plan's entries that match no such file
	descriptions []string // the entries that are a sentence and not a name
}

// plannedTests looks up the plan's entries, which may also be folders or patterns.
func (c *comparison) plannedTests() plannedTests {
	tree := c.diff.After
	var planned plannedTests
	for _, entry := range c.feature.TestFiles {
		pattern, _, _ := strings.Cut(entry, "::") // pytest's way to name one test
		found := []string{path.Clean(pattern)}
		if !tree.Has(found[0]) {
			found = filter(tree.Names, func(name string) bool { return gate.Matches(pattern, name) })
		}
		found = filter(found, func(name string) bool { return strings.TrimSpace(tree.Read(name)) != "" })
		switch {
		case len(found) > 0:
			planned.files = append(planned.files, found...)
		case strings.Contains(entry, " ") && !toolchains.IsTestFile(entry):
			planned.descriptions = append(planned.descriptions, entry)
		default:
			planned.missing = append(planned.missing, entry)
		}
	}
	return planned
}

// filesNotRun returns the test files that no gate was seen to run. A file has run if the gates'
// output names it or a test in it, or if a gate's command or script names it or a pattern for it.
func (c *comparison) filesNotRun(files []string, all []gaterun.Result) []string {
	results, _ := testResults(all)
	var shown, commandWords []string
	for _, r := range results {
		shown = slices.Concat(shown, []string{r.Excerpt}, r.Report.Files)
		for word := range strings.FieldsSeq(r.Command) {
			script := c.diff.After.Read(path.Clean(word)) // empty unless the word is a file
			commandWords = append(commandWords, word)
			commandWords = append(commandWords, strings.Fields(script)...)
		}
	}
	output := strings.Join(shown, "\n")
	ran := suite.RunOf(results)
	return filter(files, func(name string) bool {
		texts := suite.TextsIn(c.diff.After, []string{name})
		isHelper := len(texts) == 0 && !slices.Contains(c.feature.TestFiles, name) // in a folder that the plan names
		hasRun := slices.ContainsFunc(ran.Passed, func(t suite.Test) bool {
			return t.File == name || texts.Of(t) != nil
		})
		return !isHelper && !hasRun && !strings.Contains(output, name) && !namesFile(commandWords, name)
	})
}

// namesFile reports whether one of a script's words is a file's name, or a pattern for it.
func namesFile(words []string, name string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		word = path.Clean(strings.Trim(word, `'";`))
		isPattern := len(word) > 2 && strings.Contains(word, "*")
		return word == name || isPattern && gate.Matches(word, name)
	})
}
