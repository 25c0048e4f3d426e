package verdict

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// A comparison sorts what an attempt has changed into gates' definitions, tests and source. Its methods run no
// command, and may be called only while the work is on disk.
type comparison struct {
	feature      plan.Feature
	before, work *worktree.Snapshot
	diff         pins.Diff

	gates  []gate.Gate   // of the work
	pinned []gate.Gate   // the required gates as they were before
	edits  []pins.Change // of the files that define the pinned gates

	manifests []string // all that the install steps read and write
	testFiles []string // the changed tests, with their helpers and fixtures
	// oldTexts and newTexts are the tests in the changed files.
	oldTexts, newTexts suite.Texts
	// excusedTests may change or go. They are those that a dropped feature has written, or those that a request had
	// changed or removed before its merge.
	excusedTests suite.Texts
	ownTests     []string // as in Attempt

	resolution *resolution // nil unless the work resolves a request's conflicts

	sources []code.File // the changed files of the product
	gone    code.Gone   // the names that those have lost
}

// compare reads the work against what the agent was given.
func (e *evaluation) compare(a Attempt) (*comparison, error) {
	after, err := e.detectProject() // again, since a formatter may have changed the work
	if err != nil {
		return nil, err
	}
	changed := e.work().Changed
	if a.Before != e.checkout.Base() {
		if changed, err = e.checkout.Diff(a.Before, e.work()); err != nil {
			return nil, err
		}
	}
	changed = slices.DeleteFunc(slices.Clone(changed), e.checkout.Workspace.Rules.IsReserved)
	before, err := e.checkout.EarlierTree(a.Before, after, changed)
	if err != nil {
		return nil, err
	}
	e.addedOrRemoved = map[string]bool{}
	for _, name := range changed {
		e.addedOrRemoved[name] = before.Has(name) != after.Has(name)
	}

	c := &comparison{feature: a.Feature, before: a.Before, work: e.work(), gates: e.judge.project.Gates}
	c.diff = pins.Diff{Before: before, After: after, Changed: changed}
	c.diff.NewGates = filter(c.gates, func(g gate.Gate) bool { return !g.Optional })
	c.pinned = slices.DeleteFunc(e.judge.detect(before).Gates, func(g gate.Gate) bool {
		return g.Optional || e.judge.accepted.wasMissing(g)
	})
	c.edits = pins.Compare(c.pinned, c.diff)
	for _, step := range e.judge.project.Installs {
		c.manifests = slices.Concat(c.manifests, step.Inputs, step.Locks)
	}
	c.ownTests = a.OwnTests
	c.testFiles = filter(changed, c.isTest)
	c.oldTexts = suite.TextsIn(before, changed)
	c.newTexts = suite.TextsIn(after, changed)
	c.sources = c.files(filter(changed, c.isSource))
	c.gone = code.GoneNames(c.sources)
	if a.Revert != nil {
		return c, e.limitToRevert(c, *a.Revert)
	}
	if a.Resolves != nil {
		return c, e.compareResolution(c, *a.Resolves)
	}
	return c, nil
}

// isTest reports whether a file is a test or is there for tests, by its name or by the plan's word.
func (c *comparison) isTest(name string) bool {
	if toolchains.IsTestFile(name) {
		return true
	}
	if !slices.Contains(c.feature.TestFiles, name) {
		return false
	}
	_, inlineTests := code.SplitTests(name, c.diff.After.Read(name))
	return inlineTests == ""
}

func (c *comparison) isSource(name string) bool {
	isCode := toolchains.IsSource(c.diff.After, name) || toolchains.IsSource(c.diff.Before, name)
	return isCode && !c.isTest(name) && !slices.Contains(c.definitionFiles(), name)
}

// definitionFiles names the changed files that define gates.
func (c *comparison) definitionFiles() []string {
	var names []string
	for _, edit := range c.edits {
		names = append(names, edit.Path)
	}
	return names
}

// file returns both versions of a file.
func (c *comparison) file(name string) code.File {
	return code.File{Name: name, Before: c.diff.Before.Read(name), After: c.diff.After.Read(name)}
}

func (c *comparison) files(names []string) []code.File {
	var files []code.File
	for _, name := range names {
		files = append(files, c.file(name))
	}
	return files
}

// isPureDeletion reports whether the source has lost code, and gained none.
func (c *comparison) isPureDeletion() bool {
	return len(code.Added(c.sources)) == 0 && len(code.Removed(c.sources)) > 0
}

// freshTests returns the tests that pass on the work, and are new or edited.
func (c *comparison) freshTests(l *lab) suite.Tests {
	_, added := suite.Differences(l.before.Passed, l.now.Passed, suite.ByID, suite.ByName)
	return l.now.Passed.Filter(func(t suite.Test) bool {
		isEdited := !suite.SameButFor(c.oldTexts.Of(t).Body(), c.newTexts.Of(t).Body(), nil)
		isAdded := (l.before.NamesTests() || l.before.Count == 0) && added.Has(t)
		return isEdited || isAdded
	})
}

// task returns the user's words for what the feature is to do.
func (c *comparison) task() string { return c.feature.Description + "\n" + c.feature.Details }

// allows reports whether the feature's allow_changes lets it do as it likes with a path.
func (c *comparison) allows(name string) bool {
	return slices.ContainsFunc(c.feature.AllowChanges, func(pattern string) bool { return gate.Matches(pattern, name) })
}

// isPinned reports whether the same check was among the gates before the work.
func (c *comparison) isPinned(g gate.Gate) bool { return slices.ContainsFunc(c.pinned, g.SameCheck) }

func (c *comparison) isNew(g gate.Gate) bool { return !c.isPinned(g) }

// testGates returns those of the work's gates that run its tests.
func (c *comparison) testGates() []gate.Gate { return testGatesOf(c.gates) }

// testGatesOf returns the required gates that run tests. If no gate is named for tests, those with names of the
// user's own may run them.
func testGatesOf(gates []gate.Gate) []gate.Gate {
	required := filter(gates, func(g gate.Gate) bool { return !g.Optional })
	if tests := gatesOfKind(required, gate.Test); len(tests) > 0 {
		return tests
	}
	return gatesOfKind(required, gate.Other)
}
