package verdict

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// coverageSetting returns what the user has set for the coverage check.
func coverageSetting(settings []gate.Setting) gate.Setting {
	for _, s := range slices.Backward(settings) {
		if s.Name == gate.Coverage {
			return s
		}
	}
	return gate.Setting{}
}

// checkCoverage checks that the feature has the test files that the plan names, and that a bug's
// new tests fail on oldCode.
func (e *evaluation) checkCoverage(c *comparison, oldCode worktree.Overlay) error {
	setting := coverageSetting(e.judge.Checks.Gates)
	if !e.judge.Checks.RequireTests || setting.Off || setting.IsGate() || !c.feature.NeedsTests() {
		return nil
	}
	var problems, shown []string
	planned := c.plannedTests()
	for _, description := range planned.descriptions {
		e.warnf("%q is not the name of a test file, so nothing checked it", text.Line(description, 100))
	}
	for _, name := range planned.missing {
		problems = append(problems, "the plan's test file "+name+" is missing, empty or ignored")
	}
	if len(planned.files) > 0 {
		shown = append(shown, text.Count(len(planned.files), "test file")+" present")
	}
	if !e.isFailing() {
		if notRun := c.filesNotRun(planned.files, e.verdict.results); len(notRun) > 0 {
			e.warnf("no gate was seen to run %s", text.List(notRun))
		}
	}

	testGates := c.testGates()
	switch {
	case !c.feature.NeedsProof():
		if len(c.feature.TestFiles) == 0 {
			e.warnf("the plan names no test file for it")
		}
	case len(testGates) == 0:
		e.warnf("no test gate could prove that the bug is fixed")
	case !c.hasNewTests(planned.files):
		problems = append(problems, "a bug's fix needs a new test, which fails without the fix")
	case problems == nil && !e.isFailing():
		fails, err := e.failsOnOldCode(testGates, oldCode)
		if err != nil {
			return err
		}
		if fails {
			shown = append(shown, "the new tests fail on the old code")
		} else {
			problems = append(problems, "the new tests pass on the old code too, so they do not show the bug")
		}
	}

	result := event.GateFinished{Gate: gate.Coverage, Optional: setting.Optional}
	if problems == nil {
		result.Summary = strings.Join(shown, "; ")
	} else if c.feature.NeedsProof() && planned.missing == nil {
		result.Fix = `if no test can show this bug, set "regression_test": false on it in the plan`
	}
	if problems != nil || shown != nil {
		e.addCheck(result, problems)
	}
	return nil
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
func (c *comparison) filesNotRun(files []string, results []gaterun.Result) []string {
	var outputs, commandWords []string
	for _, r := range results {
		if !mayRunTests(r.Def.Kind()) {
			continue
		}
		outputs = append(outputs, r.Excerpt)
		for word := range strings.FieldsSeq(r.Command) {
			script := c.diff.After.Read(path.Clean(word)) // empty unless the word is a file
			commandWords = append(commandWords, word)
			commandWords = append(commandWords, strings.Fields(script)...)
		}
	}
	output := strings.Join(outputs, "\n")
	ran := testRunOf(results)
	return filter(files, func(name string) bool {
		tests := c.testsIn(name)
		if len(tests) == 0 && ran.counted {
			// Its tests are all skipped, or it is only a helper in a folder that the plan names.
			return slices.Contains(c.feature.TestFiles, name)
		}
		return !ran.hasFile(name, tests) && !strings.Contains(output, name) && !namesFile(commandWords, name)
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
