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

// silencedTests compares what ran with what ran before. That finds the ways of
// dropping a test that its text does not show, such as an early exit, a move to
// a folder that no runner looks in, or a row taken from a table.
func (t *trial) silencedTests(results []gaterun.Result) []string {
	before, now := tallyOf(t.standing), tallyOf(results)
	// A new command may print no counts. Then its pinned version has to do.
	redefined := len(t.edits)+len(t.displaced()) > 0
	if redefined && !now.counted || slices.ContainsFunc(t.edits, t.mayNarrowTests) {
		return nil
	}
	if found := t.unrunTests(before, now); found != nil {
		return found
	}
	// From here on it cannot be told which file a loss is due to.
	if slices.ContainsFunc(t.diff.Changed, func(name string) bool {
		return t.allows(name) && !slices.ContainsFunc(t.edits, func(edit pins.Change) bool { return edit.Path == name })
	}) {
		return nil
	}
	switch rows := t.lostRows(before, now); {
	case rows != nil:
		return []string{"these cases no longer run: " + text.List(rows)}
	case now.count < before.count:
		return []string{fmt.Sprintf("the gates show %s to have run, and showed %d before", text.Count(now.count, "test"), before.count)}
	default:
		return nil
	}
}

// mayNarrowTests reports an allowed change that may rightly leave tests out.
func (t *trial) mayNarrowTests(edit pins.Change) bool {
	return t.allows(edit.Path) && slices.ContainsFunc(edit.Gates, func(name string) bool {
		return gate.KindOf(name) == gate.Test || gate.KindOf(name) == gate.Other
	})
}

// unrunTests finds tests that are still in the source, ran before, and did not now.
func (t *trial) unrunTests(before, now tally) (found []string) {
	someGone := len(now.cases) > 0 && len(before.without(now)) > 0
	origin := map[string]string{}
	for from, to := range t.tests.Moved {
		origin[to] = from
	}
	for _, name := range t.diff.After.Names {
		fileGone := (before.files[name] || before.files[origin[name]]) && !now.files[name] && len(now.files) > 0
		if !someGone && !fileGone || t.allows(name) || !toolchains.IsTestFile(name) && !slices.Contains(t.diff.Changed, name) {
			continue
		}
		for _, test := range roster.In(name, t.diff.After.Read(name)) {
			if !now.ran(test) && (fileGone || test.Name != "" && before.ran(test) && !slices.Contains(t.tests.Added, test)) {
				found = append(found, fmt.Sprintf("the test %s no longer runs", test))
			}
		}
	}
	return found
}

// lostRows finds cases that have no name of their own in the source, as with the
// rows of a table. A new test's own cases do not make up for them; other new
// cases do, since they may be the same rows under new names.
func (t *trial) lostRows(before, now tally) (names []string) {
	lost := before.without(now)
	if len(lost) == 0 || len(now.cases) == 0 {
		return nil
	}
	named, added := map[string]bool{}, map[string]bool{}
	for _, name := range t.diff.Changed {
		for _, test := range roster.In(name, t.diff.Before.Read(name)) {
			named[spelled(test.Name)] = true
		}
	}
	for _, test := range t.tests.Added {
		added[spelled(test.Name)] = true
	}
	among := func(set map[string]bool, titles []string) bool {
		return slices.ContainsFunc(titles, func(title string) bool { return set[title] })
	}
	// The roster has judged these, and a runner may count a file as a test.
	lost = slices.DeleteFunc(lost, func(c testreport.Test) bool { return among(named, endings(c.Name)) || toolchains.IsTestFile(c.Name) })
	gained := slices.DeleteFunc(now.without(before), func(c testreport.Test) bool {
		moved := slices.ContainsFunc(lost, func(old testreport.Test) bool { return rowOf(old.Name) != "" && rowOf(old.Name) == rowOf(c.Name) })
		return !moved && among(added, slices.Concat(endings(c.Name), parents(c.Name)))
	})
	if len(lost) <= len(gained) {
		return nil
	}
	for _, c := range lost {
		if c.File != "" {
			c.Name += " (" + c.File + ")"
		}
		names = append(names, c.Name)
	}
	return names
}
