package verdict

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// runPinned runs the gates whose definition the work has changed once more, as they were before.
func (e *evaluation) runPinned(c *comparison) error {
	overlay, names := c.workWithOldDefinitions()
	if names == nil {
		return nil
	}
	add := func(results ...gaterun.Result) {
		for _, r := range results {
			if r.Blocks() {
				r.Fix = c.tamperFix()
			}
			e.addResults(r)
		}
	}
	return e.onVariant(overlay, func(variant *worktree.Snapshot) error {
		var others []gate.Gate
		for _, g := range c.pinned {
			if !slices.Contains(names, g.Name) || slices.ContainsFunc(testGatesOf(c.pinned), g.SameCheck) {
				continue
			}
			if g.Kind() != gate.Format {
				others = append(others, g)
				continue
			}
			result, err := e.runFormatter(event.StagePinned, g, variant, false)
			if err != nil {
				return err
			}
			add(result)
		}
		results, err := e.runGroup(event.StagePinned, others, variant)
		add(results...)
		return err
	})
}

// workWithOldDefinitions describes the work with the gates' definitions as they were before, and
// names the gates that have to be run on it.
func (c *comparison) workWithOldDefinitions() (overlay worktree.Overlay, gates []string) {
	overlay = worktree.Overlay{Onto: c.work, From: c.before, Write: map[string]string{}}
	for _, edit := range c.edits {
		switch {
		case edit.Pinned == nil || c.allows(edit.Path):
			continue
		case edit.Pinned.Absent:
			overlay.Remove = append(overlay.Remove, edit.Path)
		case edit.Pinned.Content == c.diff.Before.Read(edit.Path):
			overlay.Copy = append(overlay.Copy, edit.Path)
		default:
			overlay.Write[edit.Path] = edit.Pinned.Content
		}
		gates = append(gates, edit.Gates...)
	}
	for _, g := range c.droppedGates() {
		if !c.mayDrop(g) {
			gates = append(gates, g.Name)
		}
	}
	return overlay, gates
}
