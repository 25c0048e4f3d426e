package verdict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// keptCheck finds out whether the work still passes the tests that it was given.
type keptCheck struct {
	*comparison
	lab *lab

	// lost are the tests that passed before and are now missing, and gained those that pass under a new name.
	lost, gained suite.Tests
	oldTests     experiment
	// changedTitles are those of the tests that have a changed expectation.
	changedTitles map[string]bool
	// onOldCode are the runs of the new tests on the old code so far: as it was, and with the added declarations.
	onOldCode []suite.Run

	problems  []string // for which the work goes back
	listed    []string // changes to tests that are acceptable
	questions []string // what running cannot tell
}

// checkKeptTests returns the problems of the work's tests, and adds all else that it finds to the verdict.
func (e *evaluation) checkKeptTests(c *comparison, l *lab) (problems []string, err error) {
	if len(testGatesOf(c.pinned)) == 0 {
		return nil, nil
	}
	k := &keptCheck{comparison: c, lab: l, changedTitles: map[string]bool{}}
	err = e.withinTime(k.run(), "the old tests could be run on the new code")
	e.verdict.Changes = append(e.verdict.Changes, k.listed...)
	e.verdict.Questions = append(e.verdict.Questions, k.questions...)
	return k.problems, err
}

func (k *keptCheck) run() error {
	k.findLostAndGained()
	failing, err := k.runOldTests()
	if err == nil {
		err = k.judgeFailing(failing.Filter(func(t suite.Test) bool { return !k.isExcused(t) }))
	}
	// These need no run, so they are done even when the time is up.
	k.findDisarmed()
	k.findHiddenRedTests()
	k.judgeLost()
	return err
}

func (k *keptCheck) refusef(format string, args ...any) {
	k.problems = append(k.problems, fmt.Sprintf(format, args...))
}

func (k *keptCheck) listf(format string, args ...any) {
	k.listed = append(k.listed, fmt.Sprintf(format, args...))
}

func (k *keptCheck) askf(format string, args ...any) {
	k.questions = append(k.questions, fmt.Sprintf(format, args...))
}

// runOldTests runs the tests and the test gates as they were on the new code, and returns the tests that this fails.
func (k *keptCheck) runOldTests() (suite.Tests, error) {
	x, isNeeded := k.oldTestsExperiment()
	if !isNeeded {
		return nil, nil
	}
	k.oldTests = x
	run, err := k.lab.runOrWiden(x)
	if err != nil || !run.Fails() {
		return nil, err
	}
	if run.FailsUnexplained() && !k.lab.before.Fails() {
		return nil, k.judgeFailingScript(run)
	}
	failing := k.newlyFailing(run)
	if len(k.gone.Declared)+len(k.gone.Namesakes) > 0 {
		return k.runWithRemovedCode(run, failing)
	}
	// With only the old tests, a gate may well miss its threshold for coverage.
	if run.Incomplete && !k.lab.before.Incomplete || len(run.Failed) == 0 && k.redefinesTests() {
		k.askOfUnrunTests(run)
	}
	return failing, nil
}

// newlyFailing returns the failures of a run of the old tests, without those that were there before the work.
func (k *keptCheck) newlyFailing(run suite.Run) suite.Tests {
	before := k.lab.before
	return run.Failed.Filter(func(t suite.Test) bool {
		return !before.Failed.Has(t) && (before.Passed.Has(t) || !before.NamesTests())
	})
}

func (k *keptCheck) askOfUnrunTests(run suite.Run) {
	files := filter(k.testFiles, k.diff.Before.Has)
	what := "the gate " + text.List(run.FailedGates) + ", as it was, no longer works"
	if files != nil && run.Incomplete {
		what = "the old tests in " + text.List(files) + " no longer build or load"
	}
	k.askf("%s on the new code, so running cannot tell whether the tests were weakened", what)
}

// runWithRemovedCode runs the old tests once more, with what the work has removed put back. A test that then passes
// has gone with that code, and one that still fails has met a change of behaviour.
func (k *keptCheck) runWithRemovedCode(first suite.Run, failing suite.Tests) (suite.Tests, error) {
	x := k.oldTests
	x.files = k.withRemovedCode(x.files)
	run, err := k.lab.run(x)
	if err != nil {
		return nil, err
	}
	if run.Incomplete {
		if first.Incomplete {
			k.askOfUnrunTests(first)
		}
		return failing, nil
	}
	stillFailing := k.newlyFailing(run)
	var rewritten suite.Tests
	for _, t := range run.Passed.Filter(func(t suite.Test) bool { return !first.Passed.Has(t) }) {
		before, after := k.oldTexts.Of(t).Body(), k.newTexts.Of(t).Body()
		switch {
		case k.lost.Has(t):
			if failing.Has(t) {
				k.excuse(t)
			}
		case !suite.SameButFor(before, after, k.gone.Declared):
			rewritten = append(rewritten, t)
		case k.usesRemovedCode(t):
			k.listf("the test %s follows code that was renamed", t)
		}
	}
	if rewritten != nil {
		k.askf("the old versions of these tests need code that is gone, "+
			"so running cannot tell whether the new ones check as much: %s", text.List(rewritten.Names()))
	}
	return stillFailing, nil
}

// oldTestsExperiment describes the run of the old tests. None is needed if the work has only added tests.
func (k *keptCheck) oldTestsExperiment() (x experiment, isNeeded bool) {
	x = experiment{stage: event.StagePinned, files: k.oldTestsOnNewCode(), gates: testGatesOf(k.pinned)}
	changed := filter(k.testFiles, func(name string) bool { return !k.allows(name) })
	if k.redefinesTests() || len(k.inlineTests()) > 0 || slices.ContainsFunc(changed, k.mayAffectOtherTests) {
		return x, true
	}
	x.only = filter(changed, k.diff.Before.Has)
	return x, x.only != nil
}

// redefinesTests reports whether the work has changed what defines a test gate, in a way that has to be tried.
func (k *keptCheck) redefinesTests() bool {
	_, names := k.workWithOldDefinitions()
	return slices.ContainsFunc(testGatesOf(k.pinned), func(g gate.Gate) bool { return slices.Contains(names, g.Name) })
}

// globalEffect matches the ways in which one file of tests can change what the others see.
var globalEffect = lazy.Regexp(`^\s*([\w.]+|require\(.*\))\.\w+\s*=[^=]|^\w[\w.]*\(.*\)\.start\(|^\s*(func )?` +
	`(setattr|Object\.(assign|defineProperty)|init|TestMain)\(|sys\.modules|require\.cache|pytest_plugins|` +
	`^(before|beforeEach)\(`)

// mayAffectOtherTests reports whether a changed file is more than some tests, so that all the old tests must run.
func (k *keptCheck) mayAffectOtherTests(name string) bool {
	if !slices.Contains(k.oldTexts.Files(), name) && !slices.Contains(k.newTexts.Files(), name) {
		return true
	}
	for _, line := range code.Added([]code.File{k.file(name)}) {
		isOwnField := strings.Contains(line.Text, "self.") || strings.Contains(line.Text, "this.")
		isGoVariable := path.Ext(name) == ".go" && strings.HasPrefix(line.Text, "var _ =")
		if globalEffect.MatchString(line.Text) && !isOwnField || isGoVariable {
			return true
		}
	}
	// Another test may import this one.
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	if !k.diff.Before.Has(name) || stem == "test" {
		return false
	}
	return slices.ContainsFunc(k.diff.After.Names, func(other string) bool {
		isTest := other != name && path.Ext(other) == path.Ext(name) && toolchains.IsTestFile(other)
		return isTest && importsName(k.diff.After.Read(other), stem)
	})
}

func importsName(content, stem string) bool {
	for line := range strings.Lines(content) {
		if strings.Contains(line, stem) && (strings.Contains(line, "import") || strings.Contains(line, "require")) {
			return true
		}
	}
	return false
}
