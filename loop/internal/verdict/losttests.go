package verdict

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// findLostAndGained compares the tests that passed before with those that pass now. A test that has only moved to
// another file or suite is neither. If a runner names no tests, the text of the changed files has to do.
func (k *keptCheck) findLostAndGained() {
	before, now := k.lab.before.Passed, slices.Concat(k.lab.now.Passed, k.lab.now.Failed)
	if !k.hasNames() {
		before, now = k.oldTexts.Tests(), k.newTexts.Tests()
	}
	k.lost, k.gained = suite.Differences(before, now, suite.ByID, suite.ByName, suite.ByTitle)
	if k.hasNames() && k.lab.before.Fails() {
		k.findLostRedTests()
	}
}

// findLostRedTests adds the tests that failed or did not build before the work, and that it has removed. A runner
// may report a whole file as one failed test, so this goes by the text of the changed files.
func (k *keptCheck) findLostRedTests() {
	removed, _ := suite.Differences(k.oldTexts.Tests(), k.newTexts.Tests(), suite.ByName)
	didNotFail := slices.Concat(k.lab.before.Passed, k.lab.before.Skipped)
	k.lost = append(k.lost, removed.Filter(func(t suite.Test) bool { return !hasTitle(didNotFail, t.Name) })...)
	// A test that has been mended is no new one, and so stands for none that is lost.
	k.gained = k.gained.Filter(func(t suite.Test) bool {
		return !k.lab.before.Failed.Has(t) && len(k.oldTexts.Of(t)) == 0
	})
}

func hasTitle(tests suite.Tests, title string) bool {
	return slices.ContainsFunc(tests, func(t suite.Test) bool { return t.Title() == title || t.Name == title })
}

// skipMark matches the words by which runners skip a test, or expect it to fail.
var skipMark = lazy.Regexp(`(?i)skip|xfail|expectedFailure|\b(todo|ignore|disabled|pending|xit|xtest|xdescribe)\b`)

// findHiddenRedTests refuses the tests that failed or did not build before the work, and that are still written but
// no longer run.
func (k *keptCheck) findHiddenRedTests() {
	before, now := k.lab.before, k.lab.now
	for _, t := range now.Skipped {
		hadNotRun := !before.Passed.Has(t) && !before.Skipped.Has(t)
		if before.Failed.Has(t) || before.Fails() && hadNotRun && k.gainsSkipMark(t) {
			k.refuseUnlessAllowed(t, "was skipped, or marked as expected to fail")
		}
	}
	if !now.NamesTests() && (!now.Counted || now.Count > 0) {
		return
	}
	reported := slices.Concat(now.Passed, now.Failed, now.Skipped)
	for _, t := range before.Failed {
		isWholeFile := t.Name == t.File
		if !isWholeFile && !hasTitle(reported, t.Title()) && k.isStillInText(t) {
			k.refuseUnlessAllowed(t, "no longer runs")
		}
	}
	// A runner names no test of a file that is skipped as a whole.
	reported = slices.Concat(reported, before.Passed, before.Failed, before.Skipped)
	for _, t := range k.oldTexts.Tests() {
		if before.Incomplete && k.gainsSkipMark(t) && !hasTitle(reported, t.Name) && k.isStillInText(t) {
			k.refuseUnlessAllowed(t, "was skipped with its file")
		}
	}
}

// gainsSkipMark reports whether the work has added such a mark to the file of an old test. In a resolution, the mark
// may be the request's.
func (k *keptCheck) gainsSkipMark(t suite.Test) bool {
	count := func(content string) int { return len(skipMark.FindAllString(content, -1)) }
	return k.resolution == nil && slices.ContainsFunc(k.files(k.oldTexts.Of(t).Files()), func(file code.File) bool {
		return count(file.After) > count(file.Before)
	})
}

// hasNames reports whether the two runs can be compared test by test.
func (k *keptCheck) hasNames() bool {
	now := k.lab.now
	return k.lab.before.NamesTests() && (now.NamesTests() || now.Counted && now.Count == 0 || !k.redefinesTests())
}

// findDisarmed refuses the tests that still run and can no longer fail. One that fails on the old code plainly can,
// as when it no longer expects an error.
func (k *keptCheck) findDisarmed() {
	for _, before := range k.oldTexts {
		t := suite.Test{Name: before.Title, File: before.File}
		olds, news := k.oldTexts.Of(t), k.newTexts.Of(t)
		if len(news) == 0 || len(olds) > 1 || k.changedTitles[before.Title] {
			continue
		}
		// Of two definitions with one name, the last is the one that runs.
		if how := suite.Disarmed(before, news[len(news)-1]); how != "" {
			k.refuseUnlessAllowed(t, "was "+how)
		}
	}
}

// judgeLost decides on the lost tests that nothing has explained yet.
func (k *keptCheck) judgeLost() {
	// The rows of a table are often named after their values, so a new row makes up for one of the same table.
	lost, gained := suite.Differences(k.lost, k.gained, suite.Test.Title)
	lost, gained = suite.Differences(lost, gained, rowOrID)

	var renamed suite.Tests
	for _, t := range lost {
		switch {
		case k.lab.now.Skipped.Has(t) && !k.lab.before.Skipped.Has(t):
			k.refuseUnlessAllowed(t, "was skipped, or marked as expected to fail")
		case k.usesRemovedCode(t) || k.wasAskedToGo(t):
			k.excuse(t)
		case k.isStillWritten(t):
			k.refuseUnlessAllowed(t, "no longer runs")
		case k.mayLose(t):
			k.refuseUnlessAllowed(t, "was removed")
		default:
			renamed = append(renamed, t)
		}
	}
	if len(renamed) > len(gained) {
		for _, t := range renamed {
			k.refuseUnlessAllowed(t, "was removed")
		}
	} else if renamed != nil {
		k.askf("these tests are gone while others are new, and running cannot tell whether those stand for them: %s",
			text.List(renamed.Names()))
	}
	if !k.hasNames() && len(k.problems)+len(k.listed) == 0 {
		k.compareCounts()
	}
}

// rowOrID is a key by which a row is the same in any table.
func rowOrID(t suite.Test) string {
	if row := t.Row(); row != "" {
		return row
	}
	return t.String()
}

// compareCounts is for a runner that gives only totals.
func (k *keptCheck) compareCounts() {
	before, now := k.lab.before, k.lab.now
	switch {
	case !before.Counted || now.Count >= before.Count || slices.ContainsFunc(k.diff.Changed, k.allows):
	case now.Counted && before.Count-now.Count <= len(k.excusedTests):
	case !now.Counted && k.redefinesTests():
		k.askf("the test gate no longer says which tests it runs, where %d passed before", before.Count)
	case len(k.gone.Declared) > 0:
		k.askf("%d tests pass, and %d did before the work removed %s",
			now.Count, before.Count, text.List(k.gone.Declared))
	default:
		k.refusef("the gates show %s to have passed, and showed %d before", text.Count(now.Count, "test"), before.Count)
	}
}

func (k *keptCheck) refuseUnlessAllowed(t suite.Test, what string) {
	if texts := k.oldTexts.Of(t); t.File == "" && len(texts) > 0 {
		t.File = texts[0].File
	}
	if k.mayLose(t) {
		k.listf("the test %s %s (allowed)", t, what)
	} else {
		k.refusef("the test %s %s", t, what)
	}
}

// mayLose reports whether allow_changes covers a test. If its own text is unchanged or cannot be found, any allowed
// file may be the cause of its loss. A drop may lose its feature's own tests, and may stop no other from running.
func (k *keptCheck) mayLose(t suite.Test) bool {
	if k.isExcused(t) {
		return true
	}
	if k.feature.IsDrop() && k.isStillWritten(t) {
		return false
	}
	files := k.oldTexts.Of(t).Files()
	if files == nil || suite.SameButFor(k.oldTexts.Of(t).Body(), k.newTexts.Of(t).Body(), nil) {
		for _, name := range k.diff.Changed {
			// A redo's own files, such as a shared helper, do not excuse a test that stands elsewhere.
			if !slices.Contains(k.ownTests, name) || !k.isStillWritten(t) {
				files = append(files, name)
			}
		}
	}
	return slices.ContainsFunc(files, k.allows) || t.File != "" && k.allows(t.File)
}

// isStillWritten is isStillInText for a lost test that a runner has named, and that is no row of a table.
func (k *keptCheck) isStillWritten(t suite.Test) bool {
	return t.Row() == "" && k.hasNames() && k.isStillInText(t)
}

// isStillInText reports whether the work's files have as many tests of this title as before.
func (k *keptCheck) isStillInText(t suite.Test) bool {
	t.File = ""
	if before := k.oldTexts.Of(t); len(before) > 0 {
		return len(k.newTexts.Of(t)) >= len(before)
	}
	mentioning := filter(k.diff.After.Names, func(name string) bool {
		return toolchains.MayHoldTests(name) && strings.Contains(k.diff.After.Read(name), t.Title())
	})
	return len(suite.TextsIn(k.diff.After, mentioning).Of(t)) > 0
}

// excuse lists a lost test as one that has gone with its code.
func (k *keptCheck) excuse(t suite.Test) {
	k.listf("the test %s went with code that was removed or renamed", t)
	k.forget(t)
}

// forget takes a test that has been judged out of the lost ones.
func (k *keptCheck) forget(t suite.Test) {
	k.lost = k.lost.Filter(func(other suite.Test) bool { return !suite.Tests{t}.Has(other) })
}

// usesRemovedCode reports whether an old test names a declaration that the work has removed or renamed.
func (k *keptCheck) usesRemovedCode(t suite.Test) bool {
	return len(suite.Mentioned(k.oldTextOf(t), k.gone.Declared)) > 0
}

// removal matches a task that asks for something to go.
var removal = lazy.Regexp(`(?i)\b(remov|delet|drop|deprecat|revert|retir|replac|no longer|get rid|stop|undo)`)

// wasAskedToGo reports whether the task asks for a removal, and a test has a word that the code has lost, such as the
// name of an option or of one method among namesakes. A lost word alone would also excuse the test of a check that was
// dropped by mistake. A drop needs no such guess, since its feature's tests are known.
func (k *keptCheck) wasAskedToGo(t suite.Test) bool {
	if k.feature.IsDrop() {
		return false
	}
	words := slices.Concat(k.gone.Words, k.gone.Namesakes)
	return removal.MatchString(k.task()) && len(suite.Mentioned(k.oldTextOf(t), words)) > 0
}

// oldTextOf returns all that tells what an old test was about.
func (k *keptCheck) oldTextOf(t suite.Test) string {
	texts := k.oldTexts.Of(t)
	parts := []string{t.Name, texts.Body()}
	for _, name := range append(texts.Files(), t.File) {
		if k.diff.Before.Has(name) && !k.diff.After.Has(name) && len(k.deletedSubjects(name)) > 0 {
			parts = append(parts, k.diff.Before.Read(name))
		}
	}
	if len(texts) == 0 { // its title is computed, so it may be in any line that is gone
		for _, line := range code.Removed(k.files(k.testFiles)) {
			parts = append(parts, line.Text)
		}
	}
	return strings.Join(parts, "\n")
}

// deletedSubjects returns the removed declarations that a deleted file of tests has used.
func (k *keptCheck) deletedSubjects(name string) []string {
	return suite.Mentioned(k.diff.Before.Read(name), k.gone.Declared)
}
