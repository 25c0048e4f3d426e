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
	"github.com/ralph-box/ralph-box/loop/internal/verdict/roster"
)

// coverageRule returns what the user has set for the coverage gate, and whether
// it applies to the feature.
func (t *trial) coverageRule() (rule gate.Setting, applies bool) {
	for _, s := range t.Gates {
		if s.Name == gate.Coverage {
			rule = s
		}
	}
	return rule, t.RequireTests && !rule.Off && !rule.IsGate() && t.Feature.NeedsTests()
}

// coverage checks that the feature has the tests that the plan asks of it.
func (t *trial) coverage(oldCode worktree.Graft) error {
	rule, applies := t.coverageRule()
	if !applies {
		return nil
	}
	var problems, proven []string
	files, missing, words := t.declaredFiles()
	for _, declared := range words {
		t.warnf("%q is not the name of a test file, so nothing checked it", text.Line(declared, 100))
	}
	for _, name := range missing {
		problems = append(problems, "the plan's test file "+name+" is missing, empty or ignored")
	}
	if len(files) > 0 {
		proven = append(proven, text.Count(len(files), "test file")+" present")
	}
	if !t.failing() {
		t.reportUnrun(files)
	}

	switch testGates := t.testGates(); {
	case !t.Feature.NeedsProof():
		if len(t.Feature.TestFiles) == 0 {
			t.warnf("the plan names no test file for it")
		}
	case len(testGates) == 0:
		t.warnf("no test gate could prove that the bug is fixed")
	case !t.hasNewTests(files):
		problems = append(problems, "a bug's fix needs a new test, which fails without the fix")
	case problems == nil && !t.failing():
		red, err := t.failsOnOldCode(testGates, oldCode)
		if err != nil {
			return err
		}
		if proven = append(proven, "the new tests fail on the old code"); !red {
			problems = append(problems, "the new tests pass on the old code too, so they do not show the bug")
		}
	}

	result := event.GateFinished{Gate: gate.Coverage, Optional: rule.Optional}
	if problems == nil {
		result.Summary = strings.Join(proven, "; ")
	} else if t.Feature.NeedsProof() && missing == nil {
		result.Fix = `if no test can show this bug, set "regression_test": false on it in the plan`
	}
	if problems != nil || proven != nil {
		t.ownCheck(result, problems)
	}
	return nil
}

// declaredFiles looks up the plan's test files, which may be folders or patterns.
// Some plans have words in their place.
func (t *trial) declaredFiles() (files, missing, words []string) {
	tree := t.diff.After
	for _, declared := range t.Feature.TestFiles {
		pattern, _, _ := strings.Cut(declared, "::") // pytest's way to name one test
		found := []string{path.Clean(pattern)}
		if !tree.Has(found[0]) {
			found = slices.DeleteFunc(slices.Clone(tree.Names), func(name string) bool { return !gate.Matches(pattern, name) })
		}
		found = slices.DeleteFunc(found, func(name string) bool { return strings.TrimSpace(tree.Read(name)) == "" })
		switch {
		case len(found) > 0:
			files = append(files, found...)
		case strings.Contains(declared, " ") && !toolchains.IsTestFile(declared):
			words = append(words, declared)
		default:
			missing = append(missing, declared)
		}
	}
	return files, missing, words
}

// reportUnrun goes by the gates' output, which names a file or a test in it, and
// by their commands and scripts, which name it or a pattern for it.
func (t *trial) reportUnrun(files []string) {
	var said, words []string
	for _, r := range t.results {
		if kind := r.Def.Kind(); kind == gate.Test || kind == gate.Other {
			said = append(said, r.Excerpt)
			for word := range strings.FieldsSeq(r.Command) {
				words = append(append(words, word), strings.Fields(t.diff.After.Read(path.Clean(word)))...)
			}
		}
	}
	ran := tallyOf(t.results)
	unrun := slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		tests := roster.In(name, t.diff.After.Read(name))
		if len(tests) == 0 && ran.counted { // they are all skipped, or it is a helper in a folder that the plan names
			return !slices.Contains(t.Feature.TestFiles, name)
		}
		return ran.ranFile(name, tests) ||
			strings.Contains(strings.Join(said, "\n"), name) || slices.ContainsFunc(words, func(word string) bool {
			word = path.Clean(strings.Trim(word, `'";`))
			return word == name || len(word) > 2 && strings.Contains(word, "*") && gate.Matches(word, name)
		})
	})
	if len(unrun) > 0 {
		t.warnf("no gate was seen to run %s", text.List(unrun))
	}
}

// testGates are those that can show a bug. Where no gate is named for tests,
// the user's own may run them.
func (t *trial) testGates() []gate.Gate {
	for _, kind := range []gate.Kind{gate.Test, gate.Other} {
		list := slices.DeleteFunc(slices.Clone(t.project.Gates), func(g gate.Gate) bool { return g.Kind() != kind || g.Optional })
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

// hasNewTests is generous, since only failing on the old code proves anything.
// A new case may be no more than a fixture.
func (t *trial) hasNewTests(declared []string) bool {
	return len(t.tests.Added)+len(t.tests.Edited) > 0 || slices.ContainsFunc(t.diff.Changed, func(name string) bool {
		return t.diff.After.Has(name) && (toolchains.IsTestFile(name) || slices.Contains(declared, name))
	})
}

// planOldCode describes the code before a bug's fix, with the work's tests and
// with what it takes to run them.
func (t *trial) planOldCode() worktree.Graft {
	graft := worktree.Graft{Onto: t.Before, From: t.work()}
	if !t.Feature.NeedsProof() {
		return graft
	}
	graft.Take, graft.Write = roster.OnOldCode(t.diff.Before, t.diff.After, t.diff.Changed)
	declared, _, _ := t.declaredFiles()
	newGate := slices.ContainsFunc(t.testGates(), func(g gate.Gate) bool { return !slices.ContainsFunc(t.pinned, g.SameCheck) })
	for _, name := range t.diff.Changed {
		base := path.Base(name)
		_, spliced := graft.Write[name]
		if !spliced && (base == ".gitignore" || slices.Contains(declared, name) || newGate && (base == "package.json" || base == "Makefile")) {
			graft.Take = append(graft.Take, name)
		}
	}
	for _, edit := range t.edits {
		// A gate that runs the product itself is defined by the very code that was fixed.
		if edit.What != "" || edit.Pinned == nil {
			graft.Take = append(graft.Take, edit.Path)
		}
	}
	return graft
}

func (t *trial) failsOnOldCode(list []gate.Gate, graft worktree.Graft) (red bool, err error) {
	err = t.onVariant(graft, func(variant *worktree.Snapshot) error {
		// The fix may be a newer dependency.
		failed, err := t.install(event.StageOldCode, t.project.Installs, variant)
		if err != nil {
			return err
		}
		for _, g := range list {
			result, err := t.runAlone(event.StageOldCode, g, variant, false)
			unloaded := result.Report.Partial || len(result.Report.Failures()) > 0 && result.Report.Failed == 0 || len(result.Report.Findings) > 0
			if red = result.Blocks(); red && (failed != nil || result.Fault != gaterun.NoFault || unloaded) {
				// That may be the bug itself, as with a hang or a crash.
				t.warnf("on the old code the tests did not load or did not finish (%s), which may not be due to the bug", result.Cause)
			}
			if red || err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	failed, err := t.install(event.StageOldCode, t.project.Installs, t.work())
	t.results = append(t.results, failed...)
	return red, err
}
