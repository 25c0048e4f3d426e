package verdict

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/roster"
)

// A comparison is what an attempt has changed in the gates' definitions and in the tests, as read
// from the files' text. Its methods run no command.
type comparison struct {
	feature      plan.Feature
	before, work *worktree.Snapshot
	diff         pins.Diff
	gates        []gate.Gate   // of the work
	pinned       []gate.Gate   // the required gates as they were before
	edits        []pins.Change // of the files that define the pinned gates
	tests        roster.Changes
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
	before, err := e.checkout.EarlierTree(a.Before, after, changed)
	if err != nil {
		return nil, err
	}
	e.addedOrRemoved = map[string]bool{}
	for _, name := range changed {
		e.addedOrRemoved[name] = before.Has(name) != after.Has(name)
	}

	c := &comparison{feature: a.Feature, before: a.Before, work: e.work(), gates: e.judge.project.Gates}
	c.tests = roster.Compare(before, after, changed)
	c.diff = pins.Diff{Before: before, After: after, Changed: changed, Moved: c.tests.Moved}
	c.pinned = slices.DeleteFunc(e.judge.detect(before).Gates, func(g gate.Gate) bool {
		return g.Optional || e.judge.accepted.wasMissing(g)
	})
	c.edits = pins.Compare(c.pinned, c.diff)
	return c, nil
}

// allows reports whether the feature's allow_changes lets it do as it likes with a path.
func (c *comparison) allows(name string) bool {
	return slices.ContainsFunc(c.feature.AllowChanges, func(pattern string) bool { return gate.Matches(pattern, name) })
}

// isPinned reports whether the same check was among the gates before the work.
func (c *comparison) isPinned(g gate.Gate) bool { return slices.ContainsFunc(c.pinned, g.SameCheck) }

// testsIn returns the tests in one of the work's files.
func (c *comparison) testsIn(name string) []roster.Test {
	return roster.In(name, c.diff.After.Read(name))
}
