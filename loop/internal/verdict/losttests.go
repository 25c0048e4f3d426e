package verdict

import (
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/testreport"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/roster"
)

// findLostTests compares the tests that ran with those that ran before. That finds the ways of
// dropping a test that its text does not show, such as an early exit, a move to a folder that no
// runner looks in, or a row taken from a table.
func (c *comparison) findLostTests(resultsBefore, resultsNow []gaterun.Result) []string {
	before := testRunOf(resultsBefore)
	now := testRunOf(resultsNow)
	// A new command may print no counts. Then its pinned gate has to do.
	isRedefined := len(c.edits)+len(c.droppedGates()) > 0
	if isRedefined && !now.counted || slices.ContainsFunc(c.edits, c.mayNarrowTests) {
		return nil
	}
	if found := c.testsThatStoppedRunning(before, now); found != nil {
		return found
	}
	// The checks below cannot tell which file a loss is due to, so any allowed file excuses it.
	if slices.ContainsFunc(c.diff.Changed, func(name string) bool { return c.allows(name) && !c.definesGate(name) }) {
		return nil
	}
	if rows := c.lostRows(before, now); rows != nil {
		return []string{"these cases no longer run: " + text.List(rows)}
	}
	if now.count < before.count {
		ran := text.Count(now.count, "test")
		return []string{fmt.Sprintf("the gates show %s to have run, and showed %d before", ran, before.count)}
	}
	return nil
}

// definesGate reports whether a changed file is part of a pinned gate's definition.
func (c *comparison) definesGate(name string) bool {
	return slices.ContainsFunc(c.edits, func(edit pins.Change) bool { return edit.Path == name })
}

// mayNarrowTests reports whether an edit is allowed, and may rightly leave tests out.
func (c *comparison) mayNarrowTests(edit pins.Change) bool {
	return c.allows(edit.Path) && slices.ContainsFunc(edit.Gates, func(name string) bool {
		return mayRunTests(gate.KindOf(name))
	})
}

// mayRunTests is also true for a gate that the user has given a name of their own.
func mayRunTests(kind gate.Kind) bool { return kind == gate.Test || kind == gate.Other }

// testsThatStoppedRunning finds tests that are still in the source, ran before, and did not now.
func (c *comparison) testsThatStoppedRunning(before, now testRun) []string {
	casesAreGone := len(now.cases) > 0 && len(before.without(now)) > 0
	oldName := map[string]string{}
	for from, to := range c.tests.Moved {
		oldName[to] = from
	}
	var found []string
	for _, name := range c.diff.After.Names {
		fileIsGone := (before.files[name] || before.files[oldName[name]]) && !now.files[name] && len(now.files) > 0
		if !casesAreGone && !fileIsGone || c.allows(name) {
			continue
		}
		if !toolchains.IsTestFile(name) && !slices.Contains(c.diff.Changed, name) {
			continue
		}
		for _, test := range c.testsIn(name) {
			ranBefore := fileIsGone || test.Name != "" && before.has(test) && !slices.Contains(c.tests.Added, test)
			if ranBefore && !now.has(test) {
				found = append(found, fmt.Sprintf("the test %s no longer runs", test))
			}
		}
	}
	return found
}

// lostRows finds lost cases that have no name of their own in the source, such as the rows of a
// table. A new test's own cases do not make up for them. Other new cases do, since they may be the
// same rows under new names.
func (c *comparison) lostRows(before, now testRun) []string {
	lost := before.without(now)
	if len(lost) == 0 || len(now.cases) == 0 {
		return nil
	}
	oldTests := map[string]bool{}
	for _, name := range c.diff.Changed {
		for _, test := range roster.In(name, c.diff.Before.Read(name)) {
			oldTests[normalName(test.Name)] = true
		}
	}
	newTests := map[string]bool{}
	for _, test := range c.tests.Added {
		newTests[normalName(test.Name)] = true
	}

	// findTampering has judged the tests that have a name, and a runner may count a file as a test.
	lost = slices.DeleteFunc(lost, func(test testreport.Test) bool {
		return hasAny(oldTests, shortNames(test.Name)) || toolchains.IsTestFile(test.Name)
	})
	lostRow := map[string]bool{}
	for _, test := range lost {
		if row := rowOf(test.Name); row != "" {
			lostRow[row] = true
		}
	}
	gained := filter(now.without(before), func(test testreport.Test) bool {
		return lostRow[rowOf(test.Name)] || !hasAny(newTests, titlesOf(test.Name))
	})
	if len(lost) <= len(gained) {
		return nil
	}

	var names []string
	for _, test := range lost {
		if test.File != "" {
			test.Name += " (" + test.File + ")"
		}
		names = append(names, test.Name)
	}
	return names
}

func hasAny(set map[string]bool, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return set[name] })
}
