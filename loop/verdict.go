package loop

import (
	"context"
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/internal/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gates"
)

// chooseGates is called before the agent runs, so that it cannot remove a gate,
// and after, so that a gate it adds counts at once.
func (it *iteration) chooseGates() {
	switch {
	case it.SkipGates:
		return
	case len(it.Gates) > 0:
		it.checks = it.Gates
	default:
		it.checks = gates.Detect(folder.Dir(it.Dir), it.checks)
	}
	level, words := event.Warning, "No gates, so work is committed unchecked; add one with --gate test=CMD or under gates: in .ralph/config.yaml"
	if len(it.checks) > 0 {
		var each []string
		for _, gate := range it.checks {
			each = append(each, fmt.Sprintf("%s (%s)", gate.Name, text.Line(gate.Command, 80)))
		}
		level, words = event.Info, "Gates: "+strings.Join(each, ", ")
	}
	if words != it.announced {
		it.announced = words
		it.noticef(level, "%s", words)
	}
}

// runGates runs every gate, so that one fix attempt hears of all failures. Each
// starts from work itself: after a linter that fixes files, the tests would
// otherwise pass on a tree that is never committed.
func (it *iteration) runGates(ctx context.Context, work *worktree.Snapshot) ([]event.GateFinished, error) {
	it.chooseGates()
	var results []event.GateFinished
	for _, gate := range it.checks {
		if err := it.lend(work); err != nil {
			return nil, err
		}
		result, err := it.gates.Run(ctx, gate)
		if err != nil {
			return nil, err
		}
		if err := it.undoWrites(gate, work); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// undoWrites saves what it undoes, since that may be an edit by the user.
func (it *iteration) undoWrites(gate link.Gate, work *worktree.Snapshot) error {
	if _, err := it.propose(true); err != nil {
		return err
	}
	return it.workspace.PutBack(it.linked, it.base, work, func(found *worktree.Snapshot) error {
		names, err := it.workspace.Diff(it.linked, work, found)
		if err != nil {
			return err
		}
		it.noticef(event.Warning, "Written while the gate %s ran, and put back: %s", gate.Name, text.List(names))
		return it.keeper(event.WhyGateWrites)(found)
	})
}

// gateSetback returns nil if every gate has passed.
func gateSetback(results []event.GateFinished) *setback {
	var failed []event.GateFinished
	var causes []string
	for _, r := range results {
		if !r.Passed {
			failed, causes = append(failed, r), append(causes, fmt.Sprintf("gate %s failed (%s)", r.Gate, r.Cause))
		}
	}
	if failed == nil {
		return nil
	}
	return &setback{Rejection: link.Rejection{Cause: text.List(causes), Failed: failed}}
}
