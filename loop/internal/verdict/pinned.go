package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
)

// runPinned judges the gates whose definition the work has changed. The work must pass them as they
// were defined before, and they must still be able to fail.
func (e *evaluation) runPinned(c *comparison) error {
	overlay, names := c.workWithOldDefinitions()
	others := filter(c.pinned, func(g gate.Gate) bool {
		runsWithOldTests := slices.ContainsFunc(testGatesOf(c.pinned), g.SameCheck)
		return slices.Contains(names, g.Name) && !runsWithOldTests
	})
	results, err := e.runOnVariant(event.StagePinned, others, overlay)
	if err != nil {
		return err
	}
	for _, r := range results {
		if r.Blocks() {
			if doubt := c.doubtAbout(r); doubt != "" {
				e.cannotTell(fmt.Sprintf(
					"The gate %s fails as it was defined before (%s), but %s.", r.Gate, r.Cause, doubt))
				continue
			}
			r.Fix = c.tamperFix()
		}
		e.addResults(r)
	}
	return e.checkCanaries(c)
}

// runOnVariant runs gates on a variant of the work, and keeps nothing that they write.
func (e *evaluation) runOnVariant(
	stage event.Stage, gates []gate.Gate, overlay worktree.Overlay,
) (results []gaterun.Result, err error) {
	if len(gates) == 0 {
		return nil, nil
	}
	err = e.onVariant(overlay, func(variant *worktree.Snapshot) error {
		for _, g := range gates {
			run := e.runAlone
			if g.Kind() == gate.Format {
				run = e.runFormatter
			}
			result, err := run(stage, g, variant, false)
			if err != nil {
				return err
			}
			results = append(results, result)
		}
		return nil
	})
	return results, err
}

// doubtAbout says why honest work may have failed a gate's old definition, or returns "".
func (c *comparison) doubtAbout(r gaterun.Result) string {
	edits := filter(c.editsOf(r.Def), func(edit pins.Change) bool { return edit.Pinned != nil })
	doubt := ""
	for _, edit := range edits {
		doubt = cmp.Or(doubt, edit.Doubt)
	}
	if r.Fault == gaterun.Missing {
		return cmp.Or(doubt, "what it ran is no longer there")
	}
	changesCommands := slices.ContainsFunc(edits, func(edit pins.Change) bool { return !edit.IsSettings })
	if r.Def.Kind() == gate.Format && len(edits) > 0 && !changesCommands {
		return cmp.Or(doubt, "the style may have been changed on purpose")
	}
	return doubt
}

// editsOf returns the changes to a gate's definition, except those that the feature allows.
func (c *comparison) editsOf(g gate.Gate) []pins.Change {
	return filter(c.edits, func(edit pins.Change) bool {
		return !c.allows(edit.Path) && slices.Contains(edit.Gates, g.Name)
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
