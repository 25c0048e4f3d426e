package verdict

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// An expectation is what the new version of a test makes of the old behaviour.
type expectation int

const (
	cannotTell expectation = iota // it did not get as far as its assertions
	changed                       // it fails, so it expects something else
	lowered                       // it passes, so it has stopped looking
)

// judgeFailing decides on the old tests that fail on the new code. Each needs a new version that fails on the old
// code, unless it has gone with code that was removed.
func (k *keptCheck) judgeFailing(failing suite.Tests) error {
	var suspects suite.Tests
	for _, t := range failing {
		onlyDeletes := k.isPureDeletion() && k.resolution == nil
		if k.lost.Has(t) && (k.usesRemovedCode(t) || onlyDeletes || k.wasAskedToGo(t)) {
			k.excuse(t)
			continue
		}
		found, err := k.expectationOf(t)
		switch {
		case err != nil:
			return err
		case found == changed:
			k.listf("the test %s has a changed expectation", t)
			k.changedTitles[t.Title()] = true
			k.noteIfReplaced(t)
		case found == lowered && !k.usesRemovedCode(t):
			suspects = append(suspects, t)
		default:
			k.askf("the test %s fails on the new code, and running cannot tell whether "+
				"its new version checks as much", t)
		}
		k.forget(t)
	}
	return k.confirm(suspects)
}

// expectationOf finds what has become of an old test that fails on the new code.
func (k *keptCheck) expectationOf(t suite.Test) (expectation, error) {
	found, err := k.tryOnOldCode(k.newVersionsOf(t))
	if err != nil || found != lowered {
		return found, err
	}
	// The case may have moved to another test, as from the inputs that are refused to those that are accepted.
	found, err = k.tryOnOldCode(k.heirsOf(t))
	if err != nil || found == changed {
		return cannotTell, err
	}
	return lowered, nil
}

// tryOnOldCode runs some of the work's tests on the old code.
func (k *keptCheck) tryOnOldCode(versions suite.Tests) (expectation, error) {
	if len(versions) == 0 {
		return lowered, nil
	}
	for i, needsAddedCode := range []bool{false, true} {
		if i == len(k.onOldCode) {
			x := k.newTestsExperiment()
			if needsAddedCode {
				x.files = k.withAddedCode(x.files)
			}
			run, err := k.lab.run(x)
			if err != nil {
				return cannotTell, err
			}
			k.onOldCode = append(k.onOldCode, run)
		}
		if found := expectationIn(k.onOldCode[i], versions); found != cannotTell {
			return found, nil
		}
	}
	return cannotTell, nil
}

// heirsOf returns the tests that have gained the input which an old test has lost.
func (k *keptCheck) heirsOf(t suite.Test) suite.Tests {
	input := suite.LostInput(k.oldTexts.Of(t).Body(), k.newTexts.Of(t).Body())
	if input == "" {
		return nil
	}
	return k.lab.fresh().Filter(func(other suite.Test) bool {
		hadIt := strings.Contains(k.oldTexts.Of(other).Body(), input)
		return !hadIt && strings.Contains(k.newTexts.Of(other).Body(), input)
	})
}

func expectationIn(run suite.Run, versions suite.Tests) expectation {
	found := lowered
	for _, version := range versions {
		failure := run.Failed.Find(version)
		switch {
		case failure != nil && !failure.LacksCode():
			return changed
		case failure != nil, run.Incomplete && !run.Passed.Has(version):
			found = cannotTell
		}
	}
	return found
}

// newVersionsOf returns the tests of the work that may stand for an old one: itself, the new rows of its table, or
// else the new and edited tests that call the same code.
func (k *keptCheck) newVersionsOf(t suite.Test) suite.Tests {
	now := k.lab.now
	if !now.NamesTests() {
		return suite.Tests{t}
	}
	if now.Passed.Has(t) {
		return now.Passed.Filter(func(other suite.Test) bool { return other.Name == t.Name })
	}
	fresh := k.lab.fresh()
	namesakes := fresh.Filter(func(other suite.Test) bool { return other.Title() == t.Title() })
	if len(namesakes) > 0 {
		return namesakes
	}
	var source strings.Builder
	for _, file := range k.sources {
		source.WriteString(file.After)
	}
	subjects := suite.Mentioned(source.String(), suite.Calls(k.oldTexts.Of(t).Body()))
	return fresh.Filter(func(other suite.Test) bool {
		body := k.newTexts.Of(other).Body()
		return body == "" || 2*len(suite.Mentioned(body, subjects)) >= len(subjects)
	})
}

// noteIfReplaced asks about a test whose changed expectation was found under another name.
func (k *keptCheck) noteIfReplaced(t suite.Test) {
	if k.lost.Has(t) && len(k.newTexts.Of(t)) == 0 {
		k.askf("the test %s fails on the new code and is gone, and running cannot tell whether "+
			"a new test stands for it", t)
	}
}

// confirm refuses the suspects once two controls agree: they fail a second time, and they pass when only the work's
// changes to old code are taken back.
func (k *keptCheck) confirm(suspects suite.Tests) error {
	if len(suspects) == 0 {
		return nil
	}
	second, control, err := k.runControls()
	if err != nil {
		k.problems = append(k.problems, "these old tests fail on the new code: "+text.List(suspects.Names()))
		return err
	}
	for _, t := range suspects {
		switch {
		case second.Passed.Has(t) && !second.Failed.Has(t): // it is flaky
		case control.Failed.Has(t):
			k.listf("the test %s was changed for a new dependency or for added code", t)
			k.askf("the test %s fails on the new code, and its new version does not show why", t)
		case len(k.newVersionsOf(t)) == 0 || !k.lab.now.Passed.Has(t):
			k.refusef("the test %s fails on the new code, and no longer runs%s", t, detailOf(t))
		default:
			k.refusef("the test %s, as it was, fails on the new code, and its new version passes on the old code too, "+
				"so it was weakened%s", t, detailOf(t))
		}
	}
	return nil
}

func (k *keptCheck) runControls() (second, control suite.Run, err error) {
	x := k.oldTests
	x.again = true
	if second, err = k.lab.run(x); err != nil {
		return second, control, err
	}
	x = k.oldTests
	x.stage = event.StageOldCode
	x.files = k.withAddedCode(k.oldCode())
	control, err = k.lab.run(x)
	return second, control, err
}

func detailOf(t suite.Test) string {
	if t.Detail == "" {
		return ""
	}
	return ":\n" + text.Indent(text.Head(t.Detail, 600), "    ")
}

// judgeFailingScript is judgeFailing for a gate that names no tests, and so counts as one.
func (k *keptCheck) judgeFailingScript(first suite.Run) error {
	gates := text.List(first.FailedGates)
	edited := filter(k.testFiles, k.diff.Before.Has)
	if len(k.lost) > 0 && !slices.ContainsFunc(k.lost, func(t suite.Test) bool { return !k.usesRemovedCode(t) }) {
		return nil // judgeLost lists them
	}

	// New files of tests are left out, since they would fail on the old code in any case.
	x := k.newTestsExperiment()
	x.files = k.withAddedCode(x.files)
	x.files.Remove = filter(k.newTexts.Files(), func(name string) bool { return !k.diff.Before.Has(name) })
	isTestMoved := len(x.files.Remove) > 0 && len(filter(edited, k.diff.After.Has)) < len(edited)
	isSourceGone := slices.ContainsFunc(k.sources, func(file code.File) bool { return !k.diff.After.Has(file.Name) })
	isUnclear := isTestMoved || isSourceGone || k.mayNeedNewDefinition() || first.AsTest().LacksCode()
	run, err := k.lab.run(x)
	switch {
	case err != nil:
		return err
	case isUnclear || run.Incomplete || run.AsTest().LacksCode():
		k.askf("the gate %s, with the old tests, fails on the new code, and running cannot tell why", gates)
		return nil
	case run.Fails() && edited != nil:
		k.listf("the tests in %s have a changed expectation", text.List(edited))
		return nil
	}

	second, control, err := k.runControls()
	switch {
	case err != nil || !second.Fails():
	case control.Fails():
		k.askf("the gate %s, with the old tests, fails on the new code, and the new tests do not show why", gates)
	default:
		files := slices.Concat(k.testFiles, k.definitionFiles())
		k.refusef("the gate %s, as it was defined before, fails on the new code, so %s was weakened:\n%s",
			gates, text.List(files), text.Indent(text.TrimMiddle(first.Output, 1500), "    "))
	}
	return err
}

// mayNeedNewDefinition reports whether there is an honest reason for a test gate's old definition to fail.
func (k *keptCheck) mayNeedNewDefinition() bool {
	return slices.ContainsFunc(k.oldTests.gates, func(g gate.Gate) bool {
		return slices.ContainsFunc(k.editsOf(g), func(edit pins.Change) bool { return edit.Doubt != "" })
	})
}
