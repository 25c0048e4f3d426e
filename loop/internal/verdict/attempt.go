package verdict

import (
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/roster"
)

// An Attempt is an agent's work on a feature.
type Attempt struct {
	Feature plan.Feature
	// Before is what the agent was given, and so what gates are pinned to. Work
	// is what it left, and what the files are now.
	Before, Work *worktree.Snapshot
	// Failed names the gates that sent the last attempt back. They run first.
	Failed []string
}

// A trial is the hearing of an attempt.
type trial struct {
	*hearing
	Attempt
	diff   pins.Diff
	pinned []gate.Gate // those of Before
	edits  []pins.Change
	tests  roster.Changes
}

// Try judges an attempt.
func (j *Judge) Try(ctx context.Context, a Attempt) (Verdict, error) {
	t := &trial{hearing: j.hear(ctx, event.StageAttempt, a.Work), Attempt: a}
	return t.conclude(t.run())
}

// work hides the attempt's own snapshot, which formatters may have outdated.
func (t *trial) work() *worktree.Snapshot { return t.Verdict.Work }

// run goes on after a failure as far as that costs little, so that one fix
// attempt hears of all that is wrong.
func (t *trial) run() error {
	if err := t.prepare(); err != nil || t.failing() || t.Skip {
		return err
	}
	t.announce()
	if err := t.format(); err != nil {
		return err
	}
	if err := t.compare(); err != nil {
		return err
	}
	objections, oldCode := t.objections(), t.planOldCode()
	earlier := len(t.results)
	if err := t.runGates(t.Failed); err != nil {
		return err
	}
	if !t.failing() {
		if objections == nil {
			objections = t.silencedTests(t.results[earlier:])
		}
		if err := t.runPinned(); err != nil {
			return err
		}
	}
	if objections != nil {
		t.ownCheck(event.GateFinished{Gate: tamper, Fix: t.tamperFix()}, objections)
	}
	return t.coverage(oldCode)
}

// compare finds what the work did to the gates and the tests.
func (t *trial) compare() (err error) {
	d := &t.diff
	if d.After, err = t.look(t.work()); err != nil {
		return err
	}
	if d.Changed = t.work().Changed; t.Before != t.Box.Base() {
		if d.Changed, err = t.Workspace.Diff(t.Lasting, t.Before, t.work()); err != nil {
			return err
		}
	}
	if d.Before, err = t.Workspace.Earlier(t.Lasting, t.Before, d.After, d.Changed); err != nil {
		return err
	}
	t.comeAndGone = map[string]bool{}
	for _, name := range d.Changed {
		t.comeAndGone[name] = d.Before.Has(name) != d.After.Has(name)
	}
	t.tests = roster.Compare(d.Before, d.After, d.Changed)
	d.Moved = t.tests.Moved
	t.pinned = slices.DeleteFunc(t.detect(d.Before).Gates, func(g gate.Gate) bool { return g.Optional || t.wasMissing(g) })
	t.edits = pins.Compare(t.pinned, *d)
	return nil
}

// allows reports whether the feature may do as it likes with a path.
func (t *trial) allows(name string) bool {
	return slices.ContainsFunc(t.Feature.AllowChanges, func(pattern string) bool { return gate.Matches(pattern, name) })
}
